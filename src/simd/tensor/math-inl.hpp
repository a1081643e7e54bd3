// Elementary functions of `Lanes`, within 4 ULP. Each has a fast way for ordinary arguments, and
// leaves a vector with any other to the C library.
#if defined(KILN_TENSOR_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef KILN_TENSOR_MATH
#undef KILN_TENSOR_MATH
#else
#define KILN_TENSOR_MATH
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "kiln/prelude.h"
#include "simd/tensor/fits.hpp"
#include "simd/tensor/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {

template <class T>
constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
// Adding this rounds to a whole number, and leaves that number in the lowest bits.
template <class T>
constexpr double rounder = 1.5 * static_cast<double>(u64{1} << fraction_bits<T>);
template <class T>
using BitTag = hn::RebindToSigned<Tag<T>>;

template <class T>
HWY_INLINE auto bits_in(Lanes<T> x) {
  return hn::BitCast(BitTag<T>(), x.v);
}
template <class T>
HWY_INLINE Lanes<T> fma(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return hn::MulAdd(a.v, b.v, c.v);
}
/// c - ab.
template <class T>
HWY_INLINE Lanes<T> less_product(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return hn::NegMulAdd(a.v, b.v, c.v);
}

// Even and odd powers apart, which halves the chain of dependent operations.
template <class N, std::size_t terms>
HWY_INLINE N polynomial(N x, const std::array<double, terms>& factors) {
  constexpr std::size_t ways = terms > 6 ? 2 : 1;
  const N power = ways == 2 ? x * x : x;
  N sums[2] = {N(0.0), N(0.0)};
  KILN_UNROLL
  for (std::size_t done = 0; done < terms; ++done) {
    const std::size_t i = terms - 1 - done;
    sums[i % ways] = done < ways ? N(factors[i]) : fma(sums[i % ways], power, N(factors[i]));
  }
  return ways == 2 ? fma(sums[1], x, sums[0]) : sums[0];
}

template <class T>
HWY_NOINLINE void by_library(T (*function)(T, T), T* xs, const T* ys) {
  for (std::size_t i = 0; i < lanes_of<T>; ++i) xs[i] = function(xs[i], ys[i]);
}

template <class T>
HWY_INLINE Lanes<T> by_library(std::type_identity_t<T (*)(T, T)> function, Lanes<T> x, Lanes<T> y) {
  T xs[lanes_of<T>];
  T ys[lanes_of<T>];
  store(x, xs);
  store(y, ys);
  by_library(function, xs, ys);
  return load(xs);
}

template <class T, T (*function)(T)>
T of_first(T x, T /*unused*/) {
  return function(x);
}

/// An exponential as `scale` times 1 + `excess`, where `scale` is a power of two.
template <class T>
struct Exponential {
  Lanes<T> scale;
  Lanes<T> excess;
};

template <bool has_low = false, class T, class N = Lanes<T>>
HWY_INLINE Exponential<T> exponential(Lanes<T> x, N low = N(0.0)) {
  const N biased(rounder<T> + std::numeric_limits<T>::max_exponent - 1);
  const N shifted = fma(x, N(std::numbers::log2e), biased);
  const N k = shifted - biased;
  N r = less_product(k, N(Fits<T>::ln2_high), x);
  r = has_low ? r + less_product(k, N(Fits<T>::ln2_low), low)
              : less_product(k, N(Fits<T>::ln2_low), r);
  return {hn::BitCast(Tag<T>(), hn::ShiftLeft<fraction_bits<T>>(bits_in(shifted))),
          fma(r * r, polynomial(r, Fits<T>::exp), r)};
}

template <class T, class N = Lanes<T>>
HWY_INLINE N exp(Lanes<T> x) {
  if (HWY_UNLIKELY(!everywhere(fabs(x) < N(Fits<T>::exp_reach))))
    return by_library(of_first<T, std::exp>, x, x);
  const auto [scale, excess] = exponential(x);
  return fma(scale, excess, scale);
}

// For x within exp's reach.
template <class T, class N = Lanes<T>>
HWY_INLINE N expm1(Lanes<T> x) {
  const auto [scale, excess] = exponential(x);
  return fma(scale, excess, scale - N(1));
}

template <class T, class N = Lanes<T>>
HWY_INLINE N tanh(Lanes<T> x) {
  const N size = choose(fabs(x) > N(20), N(20), fabs(x));
  const N less = expm1(N(-2) * size);
  return copysign(less / (less + N(2)), x);
}

// Where one vector holds a factor of all the pieces, each lane takes its own piece's polynomial.
template <class T, class N = Lanes<T>>
HWY_INLINE N erf_in_pieces(Lanes<T> size) {
  constexpr auto& powers = Fits<T>::erf_pieces;
  const N shifted = fma(size, N(1 / Fits<T>::erf_width), N(rounder<T>));
  const N rest = less_product(shifted - N(rounder<T>), N(Fits<T>::erf_width), size);
  const auto piece =
      hn::IndicesFromVec(Tag<T>(), hn::And(bits_in(shifted), hn::Set(BitTag<T>(), 15)));
  N sum = hn::TableLookupLanes(load(powers[std::size(powers) - 1]).v, piece);
  KILN_UNROLL
  for (std::size_t i = 2; i <= std::size(powers); ++i)
    sum = fma(sum, rest, N(hn::TableLookupLanes(load(powers[std::size(powers) - i]).v, piece)));
  return sum;
}

// 1 - erf x is the exponential of a function that is nearly a parabola.
template <class T, class N = Lanes<T>>
HWY_INLINE N erf(Lanes<T> x) {
  const N size = choose(fabs(x) > N(Fits<T>::erf_reach), N(Fits<T>::erf_reach), fabs(x));
  if constexpr (std::is_same_v<T, float> && lanes_of<T> == 16)
    return copysign(erf_in_pieces(size), x);
  const N slope =
      less_product(size, polynomial(size, Fits<T>::erf), N(1 - 2 * std::numbers::inv_sqrtpi));
  return copysign(expm1(N(hn::MulSub(size.v, slope.v, size.v))), x);
}

/// A positive, normal number as 2^`exponent` times a `mantissa` from √½ to √2.
template <class T>
struct Parts {
  Lanes<T> exponent;
  Lanes<T> mantissa;
};

template <class T, class N = Lanes<T>>
HWY_INLINE Parts<T> parts_of(Lanes<T> x) {
  const auto exponent =
      hn::ShiftRight<fraction_bits<T>>(hn::Sub(bits_in(x), bits_in(N(std::numbers::sqrt2 / 2))));
  const N biased(rounder<T>);
  return {N(hn::BitCast(Tag<T>(), hn::Add(exponent, bits_in(biased)))) - biased,
          hn::BitCast(Tag<T>(), hn::Sub(bits_in(x), hn::ShiftLeft<fraction_bits<T>>(exponent)))};
}

template <class T, class N = Lanes<T>>
HWY_INLINE Which<T> is_ordinary(Lanes<T> x) {
  return N(std::numeric_limits<T>::min()) <= x && x < N(std::numeric_limits<T>::max() / 2);
}

// log(1 + f) is 2 atanh s, with s = f / (2 + f).
template <class T, class N = Lanes<T>>
HWY_INLINE N log_plus(Lanes<T> x, N small) {
  const auto [e, m] = parts_of(x);
  const N f = m - N(1);
  const N s = f / (m + N(1));
  const N z = s * s;
  const N rest = less_product(s, less_product(z, polynomial(z, Fits<T>::log), f), small);
  return fma(e, N(std::numbers::ln2), f + rest);
}

template <class T, class N = Lanes<T>>
HWY_INLINE N log(Lanes<T> x) {
  if (HWY_UNLIKELY(!everywhere(is_ordinary(x)))) return by_library(of_first<T, std::log>, x, x);
  return log_plus(x, N(0.0));
}

template <class T, class N = Lanes<T>>
HWY_INLINE N log1p(Lanes<T> x) {
  const N sum = x + N(1);
  if (HWY_UNLIKELY(!everywhere(is_ordinary(sum)))) return by_library(of_first<T, std::log1p>, x, x);
  return copysign(log_plus(sum, (x - (sum - N(1))) / sum), x);
}

// The logarithm is kept in two numbers, since y multiplies its error. That takes fused operations.
template <class T, class N = Lanes<T>>
HWY_INLINE N pow(Lanes<T> x, Lanes<T> y) {
  if constexpr (HWY_NATIVE_FMA == 0) return by_library(std::pow, x, y);
  const auto [e, m] = parts_of(x);
  const N f = m - N(1);
  const N inverse = N(2) / (m + N(1));
  const N s = f * inverse;  // Twice log's.
  const N s_low = less_product(s, f * N(0.5), f - s) * inverse;
  const N z = N(0.25) * s * s;
  const N whole = e * N(Fits<T>::ln2_high);
  const N rest = fma(N(0.5) * s * z, polynomial(z, Fits<T>::log),
                     fma(e, N(Fits<T>::ln2_low), fma(s_low, z, s_low)));
  const N high = whole + s;
  const N low = (whole - high) + s + rest;
  const N product = y * (high + low);
  const N product_low = fma(y, low, N(hn::MulSub(y.v, high.v, product.v)));
  if (HWY_UNLIKELY(
          !everywhere(is_ordinary(x) && fabs(y) <= N(64) && fabs(product) < N(Fits<T>::exp_reach))))
    return by_library(std::pow, x, y);
  const auto [scale, excess] = exponential<true>(product, product_low);
  return fma(scale, excess, scale);
}

template <class T, class N = Lanes<T>>
HWY_INLINE N atan2(Lanes<T> rise, Lanes<T> run) {
  if (HWY_UNLIKELY(!everywhere(is_ordinary(fabs(rise) + fabs(run)))))
    return by_library(std::atan2, rise, run);
  const auto steep = fabs(rise) > fabs(run);
  const N less = hn::Min(fabs(rise).v, fabs(run).v);
  const N more = hn::Max(fabs(rise).v, fabs(run).v);
  // Past an eighth of pi, the angle is measured from the diagonal.
  const auto wide = less > more * N(std::numbers::sqrt2 - 1);
  const N q = choose(wide, less - more, less) / choose(wide, less + more, more);
  const N z = q * q;
  N angle = fma(q * z, polynomial(z, Fits<T>::atan), q);
  angle = choose(wide, angle + N(std::numbers::pi / 4), angle);
  angle = choose(steep, N(std::numbers::pi / 2) - angle, angle);
  return copysign(choose(run < N(0.0), N(std::numbers::pi) - angle, angle), rise);
}

// Exact. The rounded quotient is at most one too large, and the fused product shows when it is.
template <class T, class N = Lanes<T>>
HWY_INLINE N fmod(Lanes<T> x, Lanes<T> y) {
  if constexpr (HWY_NATIVE_FMA == 0) return by_library(std::fmod, x, y);
  const N quotient = trunc(fabs(x) / fabs(y));
  const N rest = less_product(quotient, fabs(y), fabs(x));
  if (HWY_UNLIKELY(!everywhere(quotient < N(rounder<T>) && rest < fabs(y))))
    return by_library(std::fmod, x, y);
  return copysign(choose(rest < N(0.0), rest + fabs(y), rest), x);
}

}  // namespace kiln::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
