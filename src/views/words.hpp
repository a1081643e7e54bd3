// Phrases that several views share.
#pragma once

#include <string>

#include "record/record.hpp"

namespace kiln {

/// `251 GFLOP/s`, or empty text.
std::string rate_text(const Rates& rates);

/// The model, and what tells this one from another of it.
std::string device_text(const DeviceInfo& device);

/// One line that names the device, the core and what went wrong.
std::string fault_text(const Fault& fault, const DeviceInfo* device);

}  // namespace kiln
