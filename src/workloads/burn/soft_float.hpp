#pragma once

#include <bit>
#include <limits>
#include <utility>

#include "simd/data.hpp"

namespace kiln::burn {
namespace detail {

__extension__ using u128 = unsigned __int128;

// ±mantissa · 2^exponent.
struct Unpacked {
  bool negative;
  u128 mantissa;
  int exponent;

  [[nodiscard]] int width() const {
    const auto high = static_cast<u64>(mantissa >> 64);
    return high != 0 ? 128 - std::countl_zero(high)
                     : 64 - std::countl_zero(static_cast<u64>(mantissa));
  }
  // Leaves room for a carry above, and at least 20 bits below a product.
  [[nodiscard]] Unpacked widened() const {
    const int shift = 126 - width();
    return {negative, mantissa << shift, exponent - shift};
  }
};

template <class T>
struct Format {
  static constexpr int fraction = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1 + fraction;
  static constexpr int sign = sizeof(T) * 8 - 1;
  static constexpr u64 hidden = u64{1} << fraction;

  static Unpacked unpack(T value) {
    const u64 bits = bits_of(value);
    const auto field = static_cast<int>((bits & ~(u64{1} << sign)) >> fraction);
    return {(bits >> sign) != 0, field == 0 ? 0 : (bits & (hidden - 1)) | hidden, field - bias};
  }

  // To nearest, ties to even.
  static T round(Unpacked value) {
    u64 bits = 0;
    if (value.mantissa != 0) {
      const int up = 127 - value.width();
      constexpr int down = 126 - fraction;
      const u128 wide = value.mantissa << up;
      const u128 nudge = (u128{1} << (down - 1)) - 1 + ((wide >> down) & 1);
      const int field = value.exponent - up + down + bias;
      // The hidden bit, and a carry out of it, add to the exponent's field.
      bits = (static_cast<u64>(field - 1) << fraction) + static_cast<u64>((wide + nudge) >> down);
    }
    return std::bit_cast<T>(static_cast<Bits<T>>(bits | (value.negative ? u64{1} << sign : 0)));
  }
};

}  // namespace detail

/// a·b + c rounded once, without the floating-point unit. For zeros and normal numbers whose
/// result is one too.
template <class T>
T soft_fma(T a, T b, T c) {
  using Format = detail::Format<T>;
  const auto x = Format::unpack(a);
  const auto y = Format::unpack(b);
  detail::Unpacked large{x.negative != y.negative, x.mantissa * y.mantissa,
                         x.exponent + y.exponent};
  detail::Unpacked small = Format::unpack(c);
  if (large.mantissa == 0) {
    return small.mantissa != 0 ? c : Format::round({large.negative && small.negative, 0, 0});
  }
  if (small.mantissa == 0) return Format::round(large);
  large = large.widened();
  small = small.widened();
  if (std::pair(large.exponent, large.mantissa) < std::pair(small.exponent, small.mantissa)) {
    std::swap(large, small);
  }
  const int gap = std::min(large.exponent - small.exponent, 127);
  detail::u128 aligned = small.mantissa >> gap;
  if (aligned << gap != small.mantissa) aligned |= 1;
  large.mantissa += large.negative == small.negative ? aligned : -aligned;
  if (large.mantissa == 0) large.negative = false;
  return Format::round(large);
}

}  // namespace kiln::burn
