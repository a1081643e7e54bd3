#pragma once

#include <string>

#include "kiln/kernel.hpp"

namespace kiln::memory {

/// A kernel of sums.kernel.h or ccl.kernel.h, with its form for the CPU.
KernelSource kernel_named(const std::string& name);

}  // namespace kiln::memory
