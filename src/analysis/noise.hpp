// Tells changes from noise. All figures are logarithms of ratios of times.
#pragma once

#include <span>

#include "record/findings.hpp"

namespace kiln {

/// One case on one side.
struct Estimate {
  double seconds = 0;
  double error = 0;  ///< About a 99% interval, either way.
  double drift = 0;  ///< How far its rounds, or its runs, lie apart.
};

/// From a case's results in one or more runs. Each has a time.
Estimate estimate_of(const std::vector<const Result*>& results);

struct Pair {
  Estimate before;
  Estimate after;
  Change* change;
};

/// Sets each change's ratio, interval and status. A machine's speed can shift for longer than a
/// case lasts, so each case is also held against what the others show of the machine.
void judge_changes(std::span<const Pair> pairs, double threshold);

}  // namespace kiln
