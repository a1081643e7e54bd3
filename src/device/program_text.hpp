#pragma once

#include <string>

#include "kiln/kernel.hpp"

namespace kiln {

/// What a backend's compiler gets: the defines, and its `native` text or else the prelude and the
/// portable one. Throws
/// `Untestable` if the program has no text.
std::string program_text(const Program& program,
                         std::string KernelSource::*native = &KernelSource::cuda);

}  // namespace kiln
