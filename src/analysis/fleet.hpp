#pragma once

#include <filesystem>

#include "record/findings.hpp"

namespace kiln {

struct FleetRequest {
  std::vector<std::string> nodes;  ///< Those that should have reported.
  std::optional<std::int64_t> since;
};

/// The result does not depend on the order of the files.
Fleet survey(const std::vector<std::filesystem::path>& files, const FleetRequest& request);

}  // namespace kiln
