// `formula<i>(x, y)` is operation i on any kind of number. Include it inside the namespace of that
// kind, after simd/tensor/operation.hpp. It has no guard, since each instruction set has a
// namespace.

#define GENERIC      \
  template <class N> \
  [[gnu::always_inline]] inline
#include "simd/tensor/formulas.kernel.h"
#undef GENERIC

template <std::size_t which, class N>
[[gnu::always_inline]] inline N formula([[maybe_unused]] N x, [[maybe_unused]] N y) {
  [[maybe_unused]] const N& a = x;
  [[maybe_unused]] const N& b = y;
#define FORMULA(kind, name, ...) \
  if constexpr (which == operation_index(Kind::kind, name)) return __VA_ARGS__;
#define BINARY(name, x, y, cost, ...) FORMULA(binary, #name, __VA_ARGS__)
#define UNARY(name, x, cost, ...) FORMULA(unary, #name, __VA_ARGS__)
#define REDUCTION(name, x, start, ...) FORMULA(reduction, #name, __VA_ARGS__)
#include "simd/tensor/operations.h"
#undef FORMULA
#undef BINARY
#undef UNARY
#undef REDUCTION
}
