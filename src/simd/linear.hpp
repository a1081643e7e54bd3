// Products of vectors and of small matrices, on one thread. A complex array is one of T with its
// parts in pairs. Lengths and strides count T, and only `count` counts whole elements.
#pragma once

#include <cstddef>

namespace kiln::simd {

/// `count` lines of `length`, which start `stride` apart.
template <class T>
struct Lines {
  T* data;
  std::size_t length;
  std::size_t count;
  std::size_t stride;
};

template <class T>
struct Linear {
  /// z = x + y.
  void (*add)(T* z, const T* x, const T* y, std::size_t length);
  /// z = x·y, with nothing conjugated.
  void (*dot)(T* z, const T* x, const T* y, std::size_t length);
  /// Element j of z = line j · y.
  void (*dots)(T* z, const Lines<const T>& lines, const T* y);
  /// z = the sum of line j times element j of y.
  void (*combine)(T* z, const Lines<const T>& lines, const T* y);
  /// Line j = x times element j of y. With `past_cache`, the stores bypass the caches.
  void (*spread)(const Lines<T>& lines, const T* x, const T* y, bool past_cache);
  /// C = A·B by rows, without packing. A has `c.count` rows, and `b.count` elements in each.
  void (*multiply)(const Lines<T>& c, const T* a, std::size_t a_stride, const Lines<const T>& b);
};

template <class T>
Linear<T> linear(bool complex);

}  // namespace kiln::simd
