// Between a worker's lanes, and the CPUs that the command line and the record name.
#pragma once

#include <memory>
#include <string_view>

#include "api/drill.hpp"
#include "record/record.hpp"

namespace kiln {

/// `inject` is as `Injection::text` gives it, or empty for no drill.
std::unique_ptr<Drill> make_drill(std::string_view inject, const DeviceInfo& device,
                                  std::uint64_t seed);

Fault wrong_result(const Mismatch& found, std::string_view title, const DeviceInfo& device);

}  // namespace kiln
