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

/// A library of linear algebra, whose calls join its queue's work.
class Blas {
 public:
  virtual ~Blas() = default;
  /// The library, its version and what it chose, as far as it says.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual void gemm(const Product& product) = 0;
};

}  // namespace kiln
