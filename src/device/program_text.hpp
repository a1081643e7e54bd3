#pragma once

#include <string>

#include "kiln/kernel.hpp"

namespace kiln {

/// What a backend's compiler gets: the defines, the prelude and the kernel's text. Throws
/// `Untestable` if the program has no text.
std::string program_text(const Program& program);

}  // namespace kiln
