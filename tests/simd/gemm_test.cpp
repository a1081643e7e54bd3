#include "simd/gemm.hpp"

#include <sys/mman.h>

#include <cmath>
#include <cstring>

#include "backends/cpu/pages.hpp"
#include "simd/rows.hpp"
#include "support/each_isa.hpp"
#include "support/property.hpp"

namespace kiln::simd {
namespace {

using test::pick;

KILN_ON_EACH_ISA(GemmKernel);

// By rows, by columns or with gaps both ways, and random between its elements too.
template <class T>
Matrix<T> any_layout(std::vector<T>& storage, std::size_t rows, std::size_t columns) {
  const std::size_t step = pick(0, 3) == 0 ? pick(2, 3) : 1;
  const std::size_t gap = pick(0, 5);
  const bool by_rows = pick(0, 2) > 0;
  storage.resize((rows + gap + 1) * (columns + gap + 1) * step);
  fill_row({pick(0, 1 << 30)}, std::span(storage));
  return by_rows ? Matrix<T>{storage.data(), rows, columns, columns * step + gap, step}
                 : Matrix<T>{storage.data(), rows, columns, step, rows * step + gap};
}

template <class T>
void textbook(Matrix<T> a, Matrix<T> b, Matrix<T> c, const GemmBlocking& blocking) {
  for (std::size_t i = 0; i < c.rows; ++i) {
    for (std::size_t j = 0; j < c.columns; ++j) {
      c(i, j) = 0;
      for (std::size_t first = 0; first < a.columns; first += blocking.depth) {
        T sum = 0;
        for (std::size_t k = first; k < std::min(first + blocking.depth, a.columns); ++k) {
          sum = blocking.fused ? std::fma(a(i, k), b(k, j), sum) : a(i, k) * b(k, j) + sum;
        }
        c(i, j) += sum;
      }
    }
  }
}

template <class T>
void matches_the_textbook() {
  const std::size_t m = pick(1, 30);
  const std::size_t n = pick(1, 110);
  const std::size_t k = pick(0, 70);
  std::vector<T> a_storage;
  std::vector<T> b_storage;
  std::vector<T> c_storage;
  const auto a = any_layout(a_storage, m, k);
  const auto b = any_layout(b_storage, k, n);
  const auto c = any_layout(c_storage, m, n);
  // Small blocks, so that small matrices have several.
  GemmBlocking blocking = gemm_blocking<T>(n, k, 0);
  blocking.depth = 16 * pick(1, 3);
  blocking.columns = blocking.tile_columns * pick(1, 3);
  std::vector<T> expected = c_storage;
  textbook<T>(a, b, {expected.data(), m, n, c.row_stride, c.column_stride}, blocking);
  const cpu::Pages scratch(blocking.scratch_elements() * sizeof(T));
  RC_ASSERT(gemm<T>({a, b, c, blocking, scratch.host<T>()}));
  const bool same_bits =
      std::memcmp(expected.data(), c_storage.data(), expected.size() * sizeof(T)) == 0;
  RC_ASSERT(same_bits);
}

TEST_P(GemmKernel, MatchesTheTextbookBitForBitAndWritesOnlyC) {
  test::for_all(60, matches_the_textbook<double>);
  test::for_all(60, matches_the_textbook<float>);
}

TEST_P(GemmKernel, ReachesElementsPastTwoToThe32) {
  constexpr std::size_t rows = 9;
  constexpr std::size_t stride = std::size_t{1} << 30;
  constexpr std::size_t bytes = rows * stride * sizeof(float);
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  const Matrix<float> wide{static_cast<float*>(mapping), rows, 256, stride};
  const auto a = wide.part(0, 0, rows, rows);
  const auto b = wide.part(0, 64, rows, 48);
  const auto c = wide.part(0, 128, rows, 48);
  for (std::size_t i = 0; i < rows; ++i) {
    a(i, rows - 1 - i) = 2;
    b(i, 47) = static_cast<float>(i + 1);
  }
  const GemmBlocking blocking = gemm_blocking<float>(48, rows, 0);
  const cpu::Pages scratch(blocking.scratch_elements() * sizeof(float));
  gemm<float>({a, b, c, blocking, scratch.host<float>()});
  for (std::size_t i = 0; i < rows; ++i) EXPECT_EQ(c(i, 47), static_cast<float>(2 * (rows - i)));
  munmap(mapping, bytes);
}

TEST_P(GemmKernel, StopsWhenToldTo) {
  const std::vector<double> ones(1000, 1);
  double sum = 0;
  const GemmBlocking blocking = gemm_blocking<double>(1, 1000, 0);
  const cpu::Pages scratch(blocking.scratch_elements() * sizeof(double));
  EXPECT_FALSE(gemm<double>({{ones.data(), 1, 1000, 1000},
                             {ones.data(), 1000, 1, 1},
                             {&sum, 1, 1, 1},
                             blocking,
                             scratch.host<double>()},
                            [] { return false; }));
  EXPECT_EQ(sum, static_cast<double>(blocking.depth));
}

}  // namespace
}  // namespace kiln::simd
