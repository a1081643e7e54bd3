#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// `obstacles` are reasons, beyond skipped results, that something asked for was not tested.
Verdict judge(const Record& record, bool interrupted, const std::vector<std::string>& obstacles);

int exit_status(Outcome outcome, int signal);

}  // namespace kiln
