// The same 30 cases, from about 10 ns to 10 ms, for both harnesses.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "simd/fma.hpp"

namespace kiln::peer {

inline std::vector<std::int64_t> spin_steps() {
  std::vector<std::int64_t> steps;
  for (int i = 0; i < 30; ++i) steps.push_back(std::llround(20 * std::pow(7e5, i / 29.0)));
  return steps;
}

}  // namespace kiln::peer
