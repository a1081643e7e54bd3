// The lines of operations.h as a table.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "kiln/half.hpp"

namespace kiln::tensor {

/// What an input is drawn from. workloads/tensor/data.hpp has the ranges.
enum class Domain {
  none,
  any,
  any_or_zero,
  positive,
  above_minus_one,
  base,
  exponent,
  gamma_shape,
  whole,
  factors,
  long_tailed
};

enum class Kind { binary, unary, reduction };

struct Operation {
  Kind kind;
  std::string_view name;
  Domain x;
  Domain y;
  int cost;
  std::string_view formula;
  float start = 0;
};

inline constexpr std::array operations{
#define BINARY(name, x, y, cost, ...) \
  Operation{Kind::binary, #name, Domain::x, Domain::y, cost, #__VA_ARGS__},
#define UNARY(name, x, cost, ...) \
  Operation{Kind::unary, #name, Domain::x, Domain::none, cost, #__VA_ARGS__},
#define REDUCTION(name, x, start, ...) \
  Operation{Kind::reduction, #name, Domain::x, Domain::none, 1, #__VA_ARGS__, start},
#include "simd/tensor/operations.h"
#undef BINARY
#undef UNARY
#undef REDUCTION
};

/// Its place in the table.
constexpr std::size_t operation_index(Kind kind, std::string_view name) {
  std::size_t index = 0;
  while (operations.at(index).kind != kind || operations.at(index).name != name) ++index;
  return index;
}

/// The type that elements stored as `S` are computed in.
template <class S>
using Real = std::conditional_t<std::is_same_v<S, Half>, float, S>;

/// Kernels may read this many elements past the end of an input, and use none of them.
inline constexpr std::size_t slack = 16;

}  // namespace kiln::tensor
