#include "views/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/text.hpp"

namespace kiln {

std::string rate_text(const Rates& rates) {
  if (rates.flops_per_second) return with_prefix(*rates.flops_per_second, "FLOP/s");
  if (rates.bytes_per_second) return with_prefix(*rates.bytes_per_second, "B/s");
  return rates.items_per_second ? with_prefix(*rates.items_per_second, "/s") : "";
}

std::string device_text(const DeviceInfo& device) {
  std::vector<std::string> parts{device.name};
  if (!device.cpus.empty())
    parts.push_back(
        fmt::format("CPU{} {}", device.cpus.size() > 1 ? "s" : "", as_ranges(device.cpus)));
  if (device.memory_bytes > 0)
    parts.push_back(with_prefix(static_cast<double>(device.memory_bytes), "B"));
  for (const std::string& identity : {device.uuid, device.pci}) {
    if (!identity.empty()) parts.push_back(identity);
  }
  for (const auto& [what, version] : device.versions)
    parts.push_back(what == "isa" ? version : what + " " + version);
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string fault_text(const Fault& fault, const DeviceInfo* device) {
  std::string where = fault.device;
  if (fault.cpu) where += fmt::format(", CPU {}", *fault.cpu);
  if (device != nullptr && fault.kind != FaultKind::missing) {
    for (const std::string& identity : {device->uuid, device->pci}) {
      if (!identity.empty()) where += ", " + identity;
    }
  }
  return printable(fmt::format("FAULT ({}) on {}: {}", name_of(fault.kind), where, fault.message));
}

}  // namespace kiln
