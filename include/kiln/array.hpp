#pragma once

#include <complex>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include "kiln/half.hpp"
#include "kiln/kernel.hpp"

namespace kiln {

/// An array's logical shape, which `--save-arrays` keeps.
struct Shape {
  Shape(std::size_t length) : sides{length} {}
  Shape(std::vector<std::size_t> all_sides, bool stored_by_columns)
      : sides(std::move(all_sides)), by_columns(stored_by_columns) {}

  /// Laid out by `all_strides` in a buffer of `elements`, where an array's indices then count.
  Shape(std::vector<std::size_t> all_sides, std::vector<std::size_t> all_strides,
        std::size_t elements)
      : sides(std::move(all_sides)), strides(std::move(all_strides)), stored(elements) {}

  std::vector<std::size_t> sides;
  bool by_columns = false;  ///< The first axis is the innermost.
  std::vector<std::size_t> strides{};
  std::size_t stored = 0;  ///< Zero, if it is dense.
};

/// What an element is, in NumPy's terms: `f`, `c`, `i` or `u`, and its size.
struct Element {
  char kind;
  std::size_t bytes;

  template <class T>
  static constexpr Element of() {
    if constexpr (std::is_arithmetic_v<T>) {
      return {std::is_floating_point_v<T> ? 'f' : (std::is_signed_v<T> ? 'i' : 'u'), sizeof(T)};
    } else if constexpr (std::is_same_v<T, Half>) {
      return {'f', sizeof(T)};
    } else {
      static_assert(std::is_same_v<T, std::complex<typename T::value_type>>,
                    "an element is a number");
      return {'c', sizeof(T)};
    }
  }
};

/// Elements in the device's memory. The `State` that gave it owns them.
template <class T>
class Array {
 public:
  explicit Array(Buffer& buffer) : m_buffer(&buffer) {}

  [[nodiscard]] std::size_t size() const { return m_buffer->bytes() / sizeof(T); }
  [[nodiscard]] Buffer& buffer() const { return *m_buffer; }
  /// Null unless the device is the CPU.
  [[nodiscard]] T* host() const { return m_buffer->template host<T>(); }
  operator Arg() const { return *m_buffer; }

 private:
  Buffer* m_buffer;
};

}  // namespace kiln
