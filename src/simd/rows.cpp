// Plain loops over the formulas that devices share, which the compiler vectorizes per target.
#include "simd/rows.hpp"

#include <algorithm>

#include "simd/data.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {

template <class T>
HWY_INLINE void fill(RandomRow row, T* HWY_RESTRICT out, std::size_t count) {
  u32 index = row.first;
  if (row.integer_bits != 0) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = static_cast<T>(small_integer(random_word(row.key, index++), row.integer_bits));
    }
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const u32 word = random_word(row.key, index++);
    if constexpr (sizeof(T) == 8) {
      out[i] = __builtin_bit_cast(T, full_f64_bits(word));
    } else {
      out[i] = __builtin_bit_cast(T, full_f32_bits(word));
    }
  }
}

void fill_f64(RandomRow row, double* out, std::size_t count) { fill(row, out, count); }
void fill_f32(RandomRow row, float* out, std::size_t count) { fill(row, out, count); }

void add_row(RandomRow row, u64 plain_factor, u64 weighted_factor, u64* HWY_RESTRICT plain,
             u64* HWY_RESTRICT weighted, std::size_t count) {
  u32 index = row.first;
  for (std::size_t i = 0; i < count; ++i) {
    const auto value =
        static_cast<u64>(i64{small_integer(random_word(row.key, index++), row.integer_bits)});
    plain[i] += value * plain_factor;
    weighted[i] += value * weighted_factor;
  }
}

template <class T>
HWY_INLINE void sum(Matrix<const T> matrix, u64* HWY_RESTRICT plain, u64* HWY_RESTRICT weighted) {
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const u64 weight = row_weight(i);
    const T* HWY_RESTRICT row = matrix.data + i * matrix.row_stride;
    for (std::size_t j = 0; j < matrix.columns; ++j) {
      const u64 value = folded(__builtin_bit_cast(Bits<T>, row[j]));
      plain[j] += value;
      weighted[j] += value * weight;
    }
  }
}

void sum_f64(Matrix<const double> matrix, u64* HWY_RESTRICT plain, u64* HWY_RESTRICT weighted) {
  sum(matrix, plain, weighted);
}
void sum_f32(Matrix<const float> matrix, u64* HWY_RESTRICT plain, u64* HWY_RESTRICT weighted) {
  sum(matrix, plain, weighted);
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(fill_f64);
HWY_EXPORT(fill_f32);
HWY_EXPORT(add_row);
HWY_EXPORT(sum_f64);
HWY_EXPORT(sum_f32);

namespace {
void clear(ColumnSums sums) {
  std::fill(sums.plain.begin(), sums.plain.end(), 0);
  std::fill(sums.weighted.begin(), sums.weighted.end(), 0);
}
}  // namespace

void fill_row(const RandomRow& row, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(fill_f64)(row, out.data(), out.size());
}

void fill_row(const RandomRow& row, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(fill_f32)(row, out.data(), out.size());
}

void add_integers(const RandomRow& row, u64 plain_factor, u64 weighted_factor, ColumnSums sums) {
  const auto add = HWY_DYNAMIC_DISPATCH(add_row);
  add(row, plain_factor, weighted_factor, sums.plain.data(), sums.weighted.data(),
      sums.plain.size());
}

void sum_columns(Matrix<const double> matrix, ColumnSums sums) {
  clear(sums);
  HWY_DYNAMIC_DISPATCH(sum_f64)(matrix, sums.plain.data(), sums.weighted.data());
}

void sum_columns(Matrix<const float> matrix, ColumnSums sums) {
  clear(sums);
  HWY_DYNAMIC_DISPATCH(sum_f32)(matrix, sums.plain.data(), sums.weighted.data());
}

}  // namespace kiln::simd
#endif
