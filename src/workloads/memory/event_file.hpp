// Events in users' files. Each function throws `UsageError`, with the file and the line or offset.
#pragma once

#include <string>
#include <string_view>

#include "workloads/memory/event.hpp"

namespace kiln::memory {

/// In either form.
Detection read_event(const std::string& path);
Detection parse_event(std::string_view bytes, const std::string& path);

/// traccc's. Modules are in the order of their ids.
Detection parse_csv(std::string_view text, const std::string& path);

}  // namespace kiln::memory
