#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/text.hpp"
#include "views/document.hpp"
#include "views/words.hpp"

namespace kiln {
namespace {

std::string counter_text(const Result& result, const char* name,
                         fmt::format_string<double> format) {
  const auto value = result.counter(name);
  return value ? fmt::format(format, double{*value}) : "";
}

}  // namespace

Section burn_section(const Record& record) {
  TextTable table{{{"device", "workload", "parameters", "rate", "of peak", "time", "power",
                    "per watt", "hottest", "status", "notes"}},
                  {false, false, false, true, true, true, true, true, true}};
  for (const DeviceInfo& device : record.run.devices) {
    for (const Result& result : record.results) {
      if (result.device != device.id || !result.name.starts_with("burn.")) continue;
      const auto peak = result.counter("peak_flops_per_second");
      const auto rate = result.rates.flops_per_second;
      const auto per_watt = result.counter("flops_per_watt");
      std::vector<std::string> notes = result.notes;
      if (const auto share = result.counter("covered_share")) {
        notes.push_back(fmt::format("covered {}, {:.{}f}% of its memory",
                                    with_prefix(result.counter("covered_bytes").value_or(0), "B"),
                                    100 * *share, *share < 0.1 ? 1 : 0));
      }
      table.rows.push_back({result.device, result.name.substr(result.name.find('.') + 1),
                            to_text(result.params), rate_text(result.rates),
                            peak && rate ? fmt::format("{:.0f}%", 100 * *rate / *peak) : "",
                            counter_text(result, "wall_seconds", "{:.1f} s"),
                            counter_text(result, "power_watts", "{:.0f} W"),
                            per_watt ? with_prefix(*per_watt, "FLOP/s") : "",
                            counter_text(result, "max_temperature_celsius", "{:.0f} °C"),
                            status_text(result), fmt::to_string(fmt::join(notes, "; "))});
    }
  }
  return {"", table};
}

}  // namespace kiln
