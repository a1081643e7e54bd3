#include <fmt/format.h>

#include "views/text_table.hpp"
#include "views/views.hpp"
#include "views/words.hpp"

namespace kiln {

std::string devices_view(const Run& run) {
  TextTable table{{{"device", "types", "what it is"}}, {}};
  for (const DeviceInfo& device : run.devices) {
    std::string types;
    for (const Type type : device.types)
      types += fmt::format("{}{}", types.empty() ? "" : " ", name_of(type));
    table.rows.push_back({device.id, types, device_text(device)});
    for (const std::string& note : device.notes) table.rows.push_back({"", "", note});
  }
  for (const auto& [backend, reason] : run.unavailable)
    table.rows.push_back({backend, "", "unavailable: " + reason});
  return table.aligned();
}

}  // namespace kiln
