#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/benchmark.hpp"
#include "record/record.hpp"

namespace kiln {

inline constexpr std::size_t most_cases = 100'000;

/// A benchmark with a value for each of its axes.
struct Case {
  std::string name;
  Params params;
  std::string refusal{};  ///< Why it cannot run anywhere, if that is so.
};

struct CaseRequest {
  std::vector<std::string> names;  ///< Dotted prefixes. None stands for all.
  std::vector<std::string> axes;   ///< The values of `-a`.
  bool light = false;
};

std::vector<std::string> given_axes(const CaseRequest& request);

/// Both throw `UsageError`, with the nearest valid names.
std::vector<const Benchmark*> select_benchmarks(const Suite& suite,
                                                const std::vector<std::string>& names);
std::vector<Case> expand_cases(const Suite& suite, const CaseRequest& request);

}  // namespace kiln
