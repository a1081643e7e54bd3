#include "run/faults.hpp"

#include <fmt/format.h>

namespace kiln {

std::unique_ptr<Drill> make_drill(std::string_view inject, const DeviceInfo& device,
                                  std::uint64_t seed) {
  if (inject.empty()) return std::make_unique<Drill>();
  const Injection injection = Injection::parse(inject);
  std::optional<std::size_t> target;
  for (std::size_t lane = 0; lane < device.cores.size(); ++lane) {
    if (device.cores[lane].cpu == injection.cpu) target = lane;
  }
  return std::make_unique<Drill>(injection.damage, target, device.lanes(), seed);
}

Fault wrong_result(const Mismatch& found, std::string_view title, const DeviceInfo& device) {
  Fault fault{device.id, FaultKind::wrong, fmt::format("{}: {}", title, found.message)};
  if (found.lane && device.is_cpu()) fault.cpu = device.cores.at(*found.lane).cpu;
  if (found.bytes == 0) return fault;
  const auto hex = [&](std::uint64_t bits) {
    return fmt::format("0x{:0{}x}", bits, 2 * found.bytes);
  };
  fault.expected = hex(found.expected);
  fault.got = hex(found.got);
  fault.difference = hex(found.expected ^ found.got);
  return fault;
}

}  // namespace kiln
