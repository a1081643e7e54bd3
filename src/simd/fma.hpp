#pragma once

#include <cstddef>

#include "kiln/type.hpp"

namespace kiln::simd {

struct FmaRun {
  double operations = 0;
  bool right = false;  ///< Whether every lane of every chain ended on the value that it should.
};

/// Runs enough independent chains of `steps` multiply-adds to fill the vector units.
/// `steps` is below 2^23, so that f32 stays exact.
FmaRun saturate_fma(Type type, std::size_t steps);

/// Runs one chain of integer operations, each waiting for the last. Its time follows the core's
/// clock, and hardly what another thread on the same core is doing.
void run_dependent_chain(std::size_t steps);

}  // namespace kiln::simd
