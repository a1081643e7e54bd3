#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::simd {

/// The instruction sets that are compiled in and that this processor runs, the best first.
std::vector<std::string> instruction_sets();

/// The one that kernels use.
std::string instruction_set();

/// Makes kernels use `name`. Call it while none is running. Throws if it is not available.
void use_instruction_set(std::string_view name);

}  // namespace kiln::simd
