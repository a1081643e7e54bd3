// A detector's event: modules, each with its lit cells.
#pragma once

#include <compare>
#include <cstddef>
#include <span>
#include <vector>

#include "kiln/prelude.h"

namespace kiln::memory {

/// A label and an index of a cell have 32 bits.
inline constexpr std::size_t most_cells = std::size_t{1} << 31;

struct Cell {
  u32 channel0;
  u32 channel1;

  [[nodiscard]] u64 key() const { return u64{channel1} << 32 | channel0; }
  bool operator==(const Cell&) const = default;
};

struct CellRange {
  std::size_t least = 0;
  std::size_t most = most_cells;
  bool operator==(const CellRange&) const = default;
};

class Detection {
 public:
  /// Sorts the cells, and keeps one of each.
  void add_module(std::span<const Cell> lit);
  void reserve(std::size_t count) { m_cells.reserve(count); }

  [[nodiscard]] std::size_t modules() const { return m_starts.size() - 1; }
  [[nodiscard]] const std::vector<Cell>& cells() const { return m_cells; }
  /// Of each module's first cell, and one more.
  [[nodiscard]] const std::vector<u32>& starts() const { return m_starts; }
  [[nodiscard]] std::span<const Cell> module(std::size_t index) const {
    return std::span(m_cells).subspan(m_starts[index], m_starts[index + 1] - m_starts[index]);
  }
  /// The modules whose count of cells is in the range.
  [[nodiscard]] Detection within(CellRange range) const;
  bool operator==(const Detection&) const = default;

 private:
  std::vector<Cell> m_cells;
  std::vector<u32> m_starts{0};
};

/// Like the study's data, or with counts of cells spread evenly over a range that is given.
Detection generate(u64 seed, CellRange range, std::size_t most_modules);

/// Each cell's label, by flood fill.
std::vector<u32> flood_fill(const Detection& event);

}  // namespace kiln::memory
