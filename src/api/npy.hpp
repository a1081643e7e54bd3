#pragma once

#include <string>

#include "kiln/array.hpp"

namespace kiln {

/// What comes before the elements in a NumPy file, version 1.0.
std::string npy_header(const Shape& shape, Element element);

}  // namespace kiln
