// A result in higher precision, with how far from it a correct device may be.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "simd/data.hpp"
#include "simd/tensor/operation.hpp"

namespace kiln::tensor {

/// What a backend promises of each function, in ULP. Zero is correctly rounded, as +, - and * are.
struct Accuracy {
  double divide, sqrt, exp, log, log1p, tanh, erf, pow, atan2;
};

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

/// With no `error`, `value` is a `T`, and the only right result.
template <class T>
struct Bounded {
  explicit Bounded(double constant) : value(static_cast<T>(constant)) {}
  Bounded(Wide<T> exact, double bound, const Accuracy* of_device)
      : value(exact), error(bound), accuracy(of_device) {}

  [[nodiscard]] double size() const { return std::fabs(static_cast<double>(value)); }

  template <class S>
  [[nodiscard]] bool allows(S got) const {
    const auto given = static_cast<T>(got);
    if (std::isnan(value)) return std::isnan(given);
    const auto stored = [](Wide<T> wide) { return static_cast<T>(S(static_cast<T>(wide))); };
    if (error == 0) return bits_of(given) == bits_of(stored(value));
    if constexpr (std::is_same_v<S, Half>)
      return stored(value - error) <= given && given <= stored(value + error);
    return std::fabs(given - value) <= error;
  }

  Wide<T> value;
  double error = 0;
  const Accuracy* accuracy = nullptr;
};

namespace bounded {

// `carried` is what the arguments' errors can add.
template <class T>
Bounded<T> within(Wide<T> value, double carried, double ulps, const Accuracy* accuracy) {
  using Limits = std::numeric_limits<T>;
  if (!std::isfinite(static_cast<T>(value))) return {static_cast<T>(value), 0, accuracy};
  if (std::isnan(carried)) carried = 0;
  const auto largest = static_cast<T>(std::fabs(static_cast<double>(value)) + carried);
  const T octave = std::bit_cast<T>(bits_of(largest) & bits_of(Limits::infinity()));
  // A device may flush what is below the normal numbers.
  return {value, carried + std::max<double>(ulps * Limits::epsilon() * octave, Limits::min()),
          accuracy};
}

template <class T, class Operator>
[[gnu::always_inline]] inline Bounded<T> arithmetic(const Bounded<T>& a, const Bounded<T>& b,
                                                    Operator apply, double carried,
                                                    double ulps = 0) {
  const Accuracy* accuracy = a.accuracy != nullptr ? a.accuracy : b.accuracy;
  const Wide<T> wide = apply(a.value, b.value);
  if (a.error + b.error + ulps > 0) return within<T>(wide, carried, std::max(ulps, 0.5), accuracy);
  // Rounding twice can go wrong only where the first lands midway between two doubles.
  T rounded = static_cast<T>(wide);
  if constexpr (std::is_same_v<T, double>) {
    const Wide<T> mirrored = 2 * wide - rounded;
    const T once = apply(static_cast<T>(a.value), static_cast<T>(b.value));
    if (once != rounded && static_cast<T>(mirrored) == mirrored) rounded = once;
  }
  return {rounded, 0, accuracy};
}

template <class T, class Round>
Bounded<T> stepped(const Bounded<T>& x, Round round) {
  if (x.error == 0) return {round(static_cast<T>(x.value)), 0, x.accuracy};
  const Wide<T> low = round(x.value - x.error);
  const Wide<T> high = round(x.value + x.error);
  return {(low + high) / 2, static_cast<double>(high - low) / 2, x.accuracy};
}

}  // namespace bounded

#define KILN_BOUNDED \
  template <class T> \
  [[gnu::always_inline]] inline

KILN_BOUNDED Bounded<T> operator+(Bounded<T> a, Bounded<T> b) {
  return bounded::arithmetic(a, b, std::plus(), a.error + b.error);
}
KILN_BOUNDED Bounded<T> operator-(Bounded<T> a, Bounded<T> b) {
  return bounded::arithmetic(a, b, std::minus(), a.error + b.error);
}
KILN_BOUNDED Bounded<T> operator*(Bounded<T> a, Bounded<T> b) {
  return bounded::arithmetic(a, b, std::multiplies(),
                             a.error * (b.size() + b.error) + b.error * a.size());
}
KILN_BOUNDED Bounded<T> operator/(Bounded<T> a, Bounded<T> b) {
  const double carried = a.error + b.error > 0
                             ? (a.error + b.error * (a.size() / b.size())) / (b.size() - b.error)
                             : 0;
  return bounded::arithmetic(a, b, std::divides(), carried,
                             (a.accuracy != nullptr ? a : b).accuracy->divide);
}

// Formulas branch on exact values alone.
KILN_BOUNDED std::partial_ordering operator<=>(Bounded<T> a, Bounded<T> b) {
  return a.value <=> b.value;
}
KILN_BOUNDED bool operator==(Bounded<T> a, Bounded<T> b) { return a.value == b.value; }
KILN_BOUNDED bool isnan(Bounded<T> x) { return std::isnan(x.value); }

KILN_BOUNDED Bounded<T> fabs(Bounded<T> x) { return {std::fabs(x.value), x.error, x.accuracy}; }
KILN_BOUNDED Bounded<T> copysign(Bounded<T> x, Bounded<T> sign) {
  return {std::copysign(x.value, sign.value), x.error, x.accuracy};
}
KILN_BOUNDED Bounded<T> floor(Bounded<T> x) {
  return bounded::stepped(x, [](auto value) { return std::floor(value); });
}
KILN_BOUNDED Bounded<T> trunc(Bounded<T> x) {
  return bounded::stepped(x, [](auto value) { return std::trunc(value); });
}

// Their slopes are at most 2 and the result.
KILN_BOUNDED Bounded<T> erf(Bounded<T> x) {
  return bounded::within<T>(std::erf(x.value), 2 * x.error, x.accuracy->erf, x.accuracy);
}
KILN_BOUNDED Bounded<T> exp(Bounded<T> x) {
  const Wide<T> value = std::exp(x.value);
  const double carried = x.error > 0 ? static_cast<double>(value) * std::expm1(x.error) : 0;
  return bounded::within<T>(value, carried, x.accuracy->exp, x.accuracy);
}

// The rest carry no error of their arguments, so a formula gives them exact ones.
KILN_BOUNDED Bounded<T> fmod(Bounded<T> x, Bounded<T> y) {
  return {std::fmod(x.value, y.value), 0, x.accuracy};
}
KILN_BOUNDED Bounded<T> sqrt(Bounded<T> x) {
  return bounded::arithmetic(
      x, x, [](auto value, auto) { return std::sqrt(value); }, 0, x.accuracy->sqrt);
}
KILN_BOUNDED Bounded<T> log(Bounded<T> x) {
  return bounded::within<T>(std::log(x.value), 0, x.accuracy->log, x.accuracy);
}
KILN_BOUNDED Bounded<T> log1p(Bounded<T> x) {
  return bounded::within<T>(std::log1p(x.value), 0, x.accuracy->log1p, x.accuracy);
}
KILN_BOUNDED Bounded<T> tanh(Bounded<T> x) {
  return bounded::within<T>(std::tanh(x.value), 0, x.accuracy->tanh, x.accuracy);
}
KILN_BOUNDED Bounded<T> pow(Bounded<T> x, Bounded<T> y) {
  return bounded::within<T>(std::pow(x.value, y.value), 0, x.accuracy->pow, x.accuracy);
}
KILN_BOUNDED Bounded<T> atan2(Bounded<T> x, Bounded<T> y) {
  return bounded::within<T>(std::atan2(x.value, y.value), 0, x.accuracy->atan2, x.accuracy);
}

#undef KILN_BOUNDED

}  // namespace kiln::tensor
