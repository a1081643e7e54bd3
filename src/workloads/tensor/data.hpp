// The inputs of tensor operations. Each follows from a key and its place in memory.
#pragma once

#include <bit>

#include "simd/data.hpp"
#include "simd/tensor/operation.hpp"

namespace kiln::tensor {

/// Every value is exact in `S`.
template <class S>
class Data {
 public:
  /// `inputs` is how many go into one output of a reduction. A `lone` value is never zero.
  Data(Domain domain, u64 key, std::size_t inputs = 1, bool lone = false)
      : m_domain(lone && domain == Domain::any_or_zero ? Domain::any : domain),
        m_key(key),
        m_rare(6 * (u64{1} << 32) / inputs) {}

  Real<S> operator()(std::size_t index) const {
    const u64 word = derive(m_key, index);
    // The lowest bits decide on the exponent, the sign and special values.
    const u64 sign = word >> 3 << 63;
    const u64 kind = word >> 4 & 7;
    const u64 fraction = word >> (64 - fraction_bits) << (52 - fraction_bits);
    const auto number = [](u64 sign_bit, u64 power, u64 mantissa) {
      return static_cast<Real<S>>(
          std::bit_cast<double>(sign_bit | (1023 + power) << 52 | mantissa));
    };
    // From 1/32 to 8. One in eight is ±1 or ±2, which gives ties and whole quotients.
    const u64 power = kind == 0 ? word & 1 : (word & 7) - 5;
    const u64 mantissa = fraction & (kind == 0 ? 0 : ~u64{0});
    switch (m_domain) {
      case Domain::any_or_zero:
        return number(sign, power, mantissa) * static_cast<Real<S>>(kind < 6);
      case Domain::positive:
        return number(0, (word & 7) - 3, mantissa);
      case Domain::above_minus_one:
        return number(sign & power, power, mantissa);
      case Domain::base:
        return number(0, (word & 3) - 2, mantissa);
      case Domain::exponent:
        return number(sign, (word & 3) - 2, mantissa);
      case Domain::gamma_shape:
        return number(0, (word & 3) - 1, mantissa);
      case Domain::whole:
        // Sums of ±1/16 and ±1/8 are exact in any order, and fit f16.
        return number(sign, (word & 1) - 4, 0);
      case Domain::factors:
        // ±1, but for about six halvings and doublings in each product.
        return number(sign, word >> 32 < m_rare ? 2 * (word & 1) - 1 : 0, 0);
      case Domain::long_tailed:
        // However many there are, few come near the largest.
        return number(sign, static_cast<u64>(std::countr_zero(derive(word, 0) | 1U << 28)) - 13,
                      fraction);
      default:
        return number(sign, power, mantissa);
    }
  }

 private:
  static constexpr int fraction_bits = sizeof(S) == 2 ? 10 : (sizeof(S) == 4 ? 23 : 52);

  Domain m_domain;
  u64 m_key;
  u64 m_rare;
};

}  // namespace kiln::tensor
