#pragma once

#include <cstddef>
#include <functional>

#include "simd/matrix.hpp"

namespace kiln::simd {

/// How a product is cut up for the current instruction set.
struct GemmBlocking {
  std::size_t tile_rows = 0;  ///< The tile of C that registers hold.
  std::size_t tile_columns = 0;
  std::size_t depth = 0;  ///< The block of B that the L2 cache holds.
  std::size_t columns = 0;
  bool fused = false;  ///< Whether a multiply-add rounds once.

  [[nodiscard]] std::size_t scratch_elements() const { return depth * (columns + tile_rows); }
};

template <class T>
GemmBlocking gemm_blocking(std::size_t columns, std::size_t depth, std::size_t l2_bytes);

template <class T>
struct Gemm {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
  GemmBlocking blocking;
  T* scratch = nullptr;  ///< `blocking.scratch_elements()` long, aligned to 64 bytes.
  /// The elements are complex, and each view shows their parts side by side in contiguous rows. So
  /// B has half as many rows as A has columns.
  bool complex = false;
};

/// C = A·B on this thread. Each element is summed from zero in order of k over each block of
/// `blocking.depth`, and the blocks' sums are added in order, whatever the shape and strides.
/// `go_on` is asked after each block of B, and the product is left unfinished if it says no.
template <class T>
bool gemm(const Gemm<T>& product, const std::function<bool()>& go_on = {});

}  // namespace kiln::simd
