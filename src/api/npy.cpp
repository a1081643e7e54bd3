#include "api/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "simd/matrix.hpp"

namespace kiln {

std::string npy_header(const Shape& shape, Element element) {
  constexpr std::size_t preamble = 10;
  std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': {}, 'shape': ({}{})}}",
                                 element.kind, element.bytes, shape.by_columns ? "True" : "False",
                                 fmt::join(shape.sides, ", "), shape.sides.size() == 1 ? "," : "");
  text.resize(simd::round_up(preamble + text.size() + 1, 64) - preamble, ' ');
  text.back() = '\n';
  return fmt::format("\x93NUMPY\x01{}{}{}{}", '\0', static_cast<char>(text.size() % 256),
                     static_cast<char>(text.size() / 256), text);
}

}  // namespace kiln
