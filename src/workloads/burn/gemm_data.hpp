// The operands of a round of products, and what their product must be. Nothing here reads the
// device's memory or uses floating-point arithmetic.
#pragma once

#include <span>
#include <vector>

#include "simd/data.hpp"
#include "simd/gemm.hpp"
#include "simd/rows.hpp"
#include "workloads/burn/burn.hpp"

namespace kiln::burn {

/// Owns `simd::ColumnSums`.
struct Sums {
  std::vector<u64> plain;
  std::vector<u64> weighted;

  explicit Sums(std::size_t columns = 0) : plain(columns), weighted(columns) {}
  simd::ColumnSums view() { return {plain, weighted}; }
  simd::ColumnSums view(Range columns) {
    return {std::span(plain).subspan(columns.first, columns.size()),
            std::span(weighted).subspan(columns.first, columns.size())};
  }
  bool operator==(const Sums&) const = default;
  /// The first column in which they differ. There is one.
  [[nodiscard]] std::size_t first_difference(const Sums& other) const;
};

/// A and B, which are square.
struct Operands {
  u64 key = 0;
  std::size_t side = 0;
  u32 integer_bits = 0;  ///< For an exact round. A full round has 0.
  /// A's first column and B's first row then add 1.5·2^52 (in f32, 2^23) to every sum. That
  /// brings the lowest mantissa bits into use, and makes a sum's bits linear in its value.
  bool anchored = false;

  /// The widest integers whose anchored sums stay exact in T.
  template <class T>
  static Operands exact(u64 key, std::size_t side);

  [[nodiscard]] bool is_exact() const { return integer_bits != 0; }
  [[nodiscard]] const char* round_name() const {
    return is_exact() ? "an exact round" : "a full-mantissa round";
  }
  [[nodiscard]] u64 key_of_a() const { return derive(key, 0); }
  [[nodiscard]] u64 key_of_b() const { return derive(key, 1); }
  [[nodiscard]] simd::RandomRow row_of_a(std::size_t row, std::size_t first) const {
    return {derive(key_of_a(), row), static_cast<u32>(first), integer_bits};
  }
  [[nodiscard]] simd::RandomRow row_of_b(std::size_t row, std::size_t first) const {
    return {derive(key_of_b(), row), static_cast<u32>(first), integer_bits};
  }

  template <class T>
  void fill_a(std::size_t row, std::span<T> out) const;
  template <class T>
  void fill_b(std::size_t row, std::size_t first, std::span<T> out) const;

  /// Adds the column sums of A's `rows` to `sums`, for the columns in `part`.
  void sum_a(Range rows, Range part, Sums& sums) const;
  /// From those, the column sums of the product's integers in the same rows, less any anchor.
  [[nodiscard]] Sums sum_product(const Sums& of_a, Range columns) const;
};

/// Turns the sums of a tile's integers into the sums of its anchored bits.
template <class T>
void add_anchor(Sums& sums, std::size_t rows);

/// Works out elements of the product in integer arithmetic, rounding as `simd::gemm` does.
template <class T>
class Reference {
 public:
  Reference(const Operands& operands, const simd::GemmBlocking& blocking, Range columns);

  /// The elements of one row in those columns.
  std::vector<T> row(std::size_t index);

 private:
  Operands m_operands;
  simd::GemmBlocking m_blocking;
  std::size_t m_width;
  std::vector<T> m_a;
  std::vector<T> m_b;
};

}  // namespace kiln::burn
