// Sparse connected-component labelling of many modules at once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::simd {

inline constexpr std::size_t most_block_cells = 4096;

/// Neighbouring modules, with at most `most_block_cells` cells in all.
struct CellBlock {
  const std::uint32_t* starts;  ///< Where each module's cells start, and where the last's end.
  std::size_t modules;
  const std::uint32_t* cells;  ///< Column and row. These and the labels count from `starts[0]`.
  std::uint32_t* labels;
  std::uint32_t* clusters;  ///< How many each module has.
};

/// Gives up, and returns false, on columns past 65,532 and on rows of many dozens of cells.
bool label_block(const CellBlock& block);

}  // namespace kiln::simd
