// The operands of the linear-algebra benchmarks are integers, small enough that every result is
// exact in any order of summing. So each element is checked for equality, in integer arithmetic.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <complex>
#include <limits>

#include "workloads/blas/task.hpp"
#include "workloads/common.hpp"

namespace kiln::blas {

/// A complex integer, modulo 2^64.
struct Whole {
  u64 re = 0;
  u64 im = 0;

  Whole operator+(Whole other) const { return {re + other.re, im + other.im}; }
  Whole operator*(Whole other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  bool operator==(const Whole&) const = default;
};

/// T is real or complex. x and y are as a `Task` has them.
template <class T>
class Data {
  static constexpr bool is_real = std::is_floating_point_v<T>;
  using Real = decltype(std::real(T{}));

 public:
  Data(Operation operation, std::size_t n, bool by_rows, u64 seed)
      : m_operation(operation), m_n(n), m_by_rows(by_rows) {
    const std::size_t terms = operation == Operation::add || operation == Operation::outer ? 1 : n;
    // A longer dot product than this allows is exact too: its terms' signs are random, so its sums
    // grow as the root of the length, and stay dozens of deviations within range.
    const int bits = std::max(
        2, std::numeric_limits<Real>::digits - 1 - static_cast<int>(std::bit_width(terms)));
    // x gets most of them, so that a product in less precision than the type's goes wrong.
    const int of_y = std::max(1, bits / 3);
    m_x = {derive(seed, 0), static_cast<u32>(std::min(bits - of_y, 30))};
    m_y = {derive(seed, 1), static_cast<u32>(of_y)};
  }

  [[nodiscard]] Whole x(std::size_t index) const { return element(m_x, index); }
  [[nodiscard]] Whole y(std::size_t index) const { return element(m_y, index); }

  static T value_of(Whole whole) {
    const auto re = static_cast<Real>(static_cast<i64>(whole.re));
    if constexpr (is_real) {
      return re;
    } else {
      return {re, static_cast<Real>(static_cast<i64>(whole.im))};
    }
  }

  void check(State& state, const Array<T>& z) const {
    const std::size_t n = m_n;
    if (m_operation == Operation::add)
      return state.check(z, [&](std::size_t i) { return value_of(x(i) + y(i)); });
    if (m_operation == Operation::gemm) return check_product(state, z);
    if (m_operation == Operation::outer)
      return state.check(z, [&](std::size_t e) { return value_of(x(e % n) * y(e / n)); });
    state.check(z, [&](std::size_t i) {
      return value_of(m_operation == Operation::dot || m_by_rows ? line_times(i * n, 1, 0)
                                                                 : line_times(i, n, 0));
    });
  }

 private:
  static Whole element(const Integers& integers, std::size_t index) {
    if constexpr (is_real) return {static_cast<u64>(i64{integers(index)}), 0};
    return {static_cast<u64>(i64{integers(2 * index)}),
            static_cast<u64>(i64{integers(2 * index + 1)})};
  }

  [[nodiscard]] Whole line_times(std::size_t first_of_x, std::size_t step,
                                 std::size_t first_of_y) const {
    Whole sum;
    for (std::size_t k = 0; k < m_n; ++k) sum = sum + x(first_of_x + k * step) * y(first_of_y + k);
    return sum;
  }

  // Freivalds's check, r·z = (r·x)·y for odd random r, costs n² and sees any one wrong element.
  // Only a column that fails it is worked out in full.
  void check_product(State& state, const Array<T>& z) const {
    const std::size_t n = m_n;
    const std::vector<T> got = state.read(z);
    std::vector<Whole> r_times_x(n);
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t i = 0; i < n; ++i)
        r_times_x[k] = r_times_x[k] + Whole{row_weight(i), 0} * x(k * n + i);
    }
    const auto integer = [](Real value) {
      return std::abs(value) < Real{1e18F} ? static_cast<u64>(static_cast<i64>(value)) : 0;
    };
    for (std::size_t j = 0; j < n; ++j) {
      Whole left;
      Whole right;
      bool whole = true;
      for (std::size_t i = 0; i < n; ++i) {
        const Whole held{integer(std::real(got[j * n + i])), integer(std::imag(got[j * n + i]))};
        whole &= value_of(held) == got[j * n + i];
        left = left + Whole{row_weight(i), 0} * held;
        right = right + r_times_x[i] * y(j * n + i);
      }
      if (whole && left == right) continue;
      state.check(z, [&](std::size_t e) {
        return e / n == j ? value_of(line_times(e % n, n, j * n)) : got[e];
      });
      return state.verify(false, fmt::format("the checksum of line {} is wrong", j));
    }
    state.verify(true, "");
  }

  Operation m_operation;
  std::size_t m_n;
  bool m_by_rows;
  Integers m_x{};
  Integers m_y{};
};

}  // namespace kiln::blas
