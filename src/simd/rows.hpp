// Making and summing rows of a product's matrices, at the speed of memory.
#pragma once

#include <cstddef>
#include <span>

#include "kiln/prelude.h"
#include "simd/matrix.hpp"

namespace kiln::simd {

/// The random elements of one row, from column `first` on.
struct RandomRow {
  u64 key = 0;
  u32 first = 0;
  u32 integer_bits = 0;  ///< Integers up to 2^bits, or with 0, full mantissas.
};

void fill_row(const RandomRow& row, std::span<double> out);
void fill_row(const RandomRow& row, std::span<float> out);

/// Two sums per column, modulo 2^64. Together they locate one wrong element.
struct ColumnSums {
  std::span<u64> plain;
  std::span<u64> weighted;
};

/// Adds the row's integers to the sums, each times its factor.
void add_integers(const RandomRow& row, u64 plain_factor, u64 weighted_factor, ColumnSums sums);

/// Sets the sums to those of the matrix's `folded` bits, weighted by `row_weight`.
/// The matrix's rows are contiguous.
void sum_columns(Matrix<const double> matrix, ColumnSums sums);
void sum_columns(Matrix<const float> matrix, ColumnSums sums);

}  // namespace kiln::simd
