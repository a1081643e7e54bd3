#pragma once

#include <cstddef>
#include <string>

#include "kiln/buffer.hpp"
#include "kiln/type.hpp"

namespace kiln {

/// A column-major matrix in a buffer. The offset and the stride count elements.
struct MatrixIn {
  const Buffer& buffer;
  std::size_t offset = 0;
  std::size_t stride = 0;
};

/// C = A·B, where C is m × n. Types narrower than f32 give C in f32.
struct Product {
  Type type = Type::f64;
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
  MatrixIn a;
  MatrixIn b;
  MatrixIn c;
  bool a_transposed = false;  ///< A is stored by rows.
};

/// Vectors of n, or column-major matrices of n × n, in f32, f64, c64 or c128.
struct Vectors {
  Type type = Type::f64;
  std::size_t n = 0;
  const Buffer& x;
  const Buffer& y;
  const Buffer& z;
};

/// The place of a type among BLAS's S, D, C and Z.
constexpr std::size_t blas_index(Type type) {
  return (is_complex(type) ? 2 : 0) + (real_type_of(type) == Type::f64 ? 1 : 0);
}

/// A library of linear algebra, whose calls join its queue's work.
class Blas {
 public:
  virtual ~Blas() = default;
  /// The library, its version and what it chose, as far as it says.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Each of these overwrites z, and conjugates nothing.
  virtual void add(const Vectors& on) = 0;
  virtual void dot(const Vectors& on) = 0;
  virtual void outer(const Vectors& on) = 0;
  /// The matrix is x.
  virtual void gemv(const Vectors& on, bool by_rows) = 0;
  virtual void gemm(const Product& product) = 0;
};

}  // namespace kiln
