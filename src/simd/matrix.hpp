#pragma once

#include <cstddef>
#include <type_traits>

namespace kiln::simd {

/// A view of a matrix with any strides, which count elements.
template <class T>
struct Matrix {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = 0;
  std::size_t column_stride = 1;

  T& operator()(std::size_t row, std::size_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] Matrix part(std::size_t row, std::size_t column, std::size_t height,
                            std::size_t width) const {
    return {&(*this)(row, column), height, width, row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
  operator Matrix<const T>() const requires(!std::is_const_v<T>) {
    return {data, rows, columns, row_stride, column_stride};
  }
};

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) {
  return value / unit + (value % unit != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}

/// The size that cuts `total` into the fewest pieces of at most `most`, and as evenly as
/// multiples of `unit` allow.
constexpr std::size_t even_piece(std::size_t total, std::size_t most, std::size_t unit) {
  const std::size_t limit = most < unit ? unit : most / unit * unit;
  return total == 0 ? unit : round_up(divide_up(total, divide_up(total, limit)), unit);
}

}  // namespace kiln::simd
