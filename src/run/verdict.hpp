#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// `obstacles` are reasons that something asked for was not tested. So is a skipped burn. A skipped
/// case of a benchmark is not, as long as another ran.
Verdict judge(const Record& record, bool interrupted, const std::vector<std::string>& obstacles);

int exit_status(Outcome outcome, int signal);

}  // namespace kiln
