#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "workloads/burn/gemm_data.hpp"
#include "workloads/burn/gemm_layout.hpp"

namespace kiln::burn {

/// A and B in host memory: generating them, and finding bits of them that have changed.
template <class T>
class OperandStore {
 public:
  /// A contiguous piece of one row of A or B.
  struct Piece {
    std::span<T> elements;
    bool of_a;
    std::size_t row;
    std::size_t first_column;
  };

  OperandStore(const GemmLayout& layout, Queue& queue);

  [[nodiscard]] simd::Matrix<const T> a(const Tile& tile) const;
  [[nodiscard]] simd::Matrix<const T> b(const Tile& tile) const;

  /// One of `parts` shares of a window's A and B, as pieces that are counted from 0.
  class Share {
   public:
    Share(const OperandStore& store, Window window, std::size_t part, std::size_t parts);
    [[nodiscard]] std::size_t size() const { return m_rows_of_a.size() + m_rows_of_b.size(); }
    Piece operator[](std::size_t index) const;

   private:
    const OperandStore& m_store;
    Range m_rows_of_a;
    Range m_rows_of_b;  // Counted through all strips.
  };

  static void generate(const Operands& operands, const Piece& piece);
  /// Compares the piece with the generator's. `spare` is as long as a row.
  static std::optional<Mismatch> audit(const Operands& operands, const Piece& piece,
                                       std::vector<T>& spare);

 private:
  const GemmLayout& m_layout;
  std::unique_ptr<Buffer> m_a;
  std::unique_ptr<Buffer> m_b;
};

}  // namespace kiln::burn
