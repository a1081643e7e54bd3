#pragma once

#include <optional>
#include <vector>

#include "workloads/burn/gemm_data.hpp"
#include "workloads/burn/programs.hpp"

namespace kiln::burn {

/// One pair of operands of the pool that an accelerator's products are drawn from.
class OperandSet {
 public:
  OperandSet(Type type, u64 key, std::size_t side, bool exact);

  [[nodiscard]] const Operands& operands() const { return m_operands; }
  /// For an exact set: the sums of all of C's columns, worked out on the host.
  [[nodiscard]] Sums expected_sums(Lane& lane) const;
  /// The value of an element of A or B, and its bits as the device stores them.
  [[nodiscard]] double value(bool of_a, std::size_t row, std::size_t column) const;
  [[nodiscard]] u64 stored_bits(bool of_a, std::size_t row, std::size_t column) const;
  [[nodiscard]] i32 anchor(bool of_a) const;

  /// Compares `got`, which is C's column from `first_row` on, with the host's own products: to the
  /// bit in an exact set, and else within the bound that any order of summing keeps.
  template <class T>
  std::optional<Mismatch> check(std::span<const T> got, std::size_t first_row, std::size_t column,
                                Lane& lane) const;

 private:
  Type m_type;
  Operands m_operands;
};

/// Writes and audits operands in a device's memory, with zeros out to `stride` both ways.
class OperandWriter {
 public:
  OperandWriter(Lane& lane, const Setting& setting, std::size_t stride, bool a_by_rows);

  void write(const OperandSet& set, bool is_a, Buffer& matrix);
  /// Waits for the queue, and reports any element that has changed as a fault.
  void audit(const OperandSet& set, bool is_a, Buffer& matrix);

 private:
  void run(const OperandSet& set, bool is_a, Buffer& matrix, bool audits);
  Mismatch explain(const OperandSet& set, bool is_a, const Buffer& matrix, std::size_t line);

  Lane& m_lane;
  Type m_type;
  std::size_t m_stride;
  bool m_a_by_rows;
  std::size_t m_lines_at_once;
  BlockKernel m_kernel;
  std::unique_ptr<Buffer> m_found;
  u64 m_launches = 0;
};

}  // namespace kiln::burn
