#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// Results of one device that differ only in their memory strategy and feed, the fastest first.
using Ranking = std::vector<const Result*>;

/// Device by device. Results without a time come last in theirs.
std::vector<Ranking> rank_strategies(const std::vector<const Result*>& results);

/// One sentence for each device, on its largest ranking.
std::vector<std::string> strategy_advice(const std::vector<Ranking>& rankings,
                                         const Record& record);

}  // namespace kiln
