// Elementary functions of `Lanes`, within 4 ULP. Each has a fast way for ordinary arguments, and
// leaves a vector with any other to the C library. scripts/fit_polynomials.py fits the polynomials.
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
#include "simd/tensor/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {

template <class T>
struct Fits;

template <>
struct Fits<float> {
  static constexpr double ln2_high = 0.693359375;
  static constexpr double ln2_low = -2.1219444005469057e-4;
  static constexpr double exp_reach = 87;
  static constexpr double erf_reach = 3.93;
  static constexpr std::array exp{0.5000000061664107, 0.16666542785746766, 0.04166628350078757,
                                  0.00836660877085976, 0.0013946336152149846};
  static constexpr std::array log{0.6666677649671325, 0.3997752921830715, 0.2987203493382915};
  static constexpr std::array atan{-0.3333295444868897, 0.19977897720351379, -0.1387955792393721,
                                   0.08059391210629292};
  static constexpr std::array erf{
      0.6366175247197995,    0.10280744511241717,     -0.019302159427125477, 0.00017888682413507508,
      0.0012706443743764027, -0.00038752977217997476, 4.1579894257373565e-05};
};

template <>
struct Fits<double> {
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  static constexpr double exp_reach = 708;
  static constexpr double erf_reach = 5.93;
  static constexpr std::array exp{
      0.5000000000000006,    0.16666666666666682,    0.041666666666572906,   0.008333333333316782,
      0.0013888888932574617, 0.00019841269898174935, 2.4801504234920628e-05, 2.755723236054364e-06,
      2.762640464956926e-07, 2.511306278116427e-08};
  static constexpr std::array log{0.6666666666666734, 0.3999999999941393, 0.2857142874254628,
                                  0.2222219855722414, 0.1818356515183386, 0.15314029329840578,
                                  0.14796164218137456};
  static constexpr std::array atan{
      -0.33333333333330206,  0.19999999999102097, -0.14285714196321192, 0.11111106695354939,
      -0.0909078334179253,   0.07690080773101049, -0.06641224219569695, 0.056930514199102535,
      -0.043605027498675994, 0.021276245202014446};
  static constexpr std::array erf{
      0.6366197723676014,      0.10277260330042595,     -0.019128446969108745,
      -0.00020919517382537382, 0.0016962101953644317,   -0.0005901454632231294,
      2.5951315391565996e-05,  6.429830530596862e-05,   -2.933693222434029e-05,
      2.8125436127773835e-06,  3.5484605155076497e-06,  -2.417367108256911e-06,
      8.461798870285183e-07,   -1.7047624824602363e-07, 7.000076181400962e-09,
      8.189685822606234e-09,   -3.2466000773800327e-09, 6.973176087835424e-10,
      -9.75371116437149e-11,   8.900025680941077e-12,   -4.850568563424761e-13,
      1.2036668093357795e-14};
};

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

// 1 - erf x is the exponential of a function that is nearly a parabola.
template <class T, class N = Lanes<T>>
HWY_INLINE N erf(Lanes<T> x) {
  const N size = choose(fabs(x) > N(Fits<T>::erf_reach), N(Fits<T>::erf_reach), fabs(x));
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
