#pragma once

#include "kiln/device_info.hpp"
#include "simd/gemm.hpp"
#include "workloads/burn/burn.hpp"

namespace kiln::burn {

/// A piece of C that one core makes and checks by itself: a block of A times a strip of B.
struct Tile {
  std::size_t block = 0;
  std::size_t strip = 0;
  Range rows;
  Range columns;
};

/// The blocks and strips that one round works on.
struct Window {
  Range blocks;
  Range strips;
};

/// How the CPU's cores share a product. B is stored strip by strip and C tile by tile, so that a
/// round touches only the pages that it uses, and each core's tiles lie in its own NUMA node.
class GemmLayout {
 public:
  GemmLayout(std::size_t side, Type type, const DeviceInfo& cpu);

  [[nodiscard]] std::size_t side() const { return m_side; }
  [[nodiscard]] const simd::GemmBlocking& blocking() const { return m_blocking; }
  [[nodiscard]] std::size_t stride_of_a() const { return m_stride_of_a; }
  [[nodiscard]] std::size_t tile_elements() const { return m_block_rows * m_blocking.columns; }
  /// How many tiles a lane's share of C holds.
  [[nodiscard]] std::size_t slots_per_lane() const { return m_slots_per_lane; }

  [[nodiscard]] Range rows(Range blocks) const {
    return {blocks.first * m_block_rows, std::min(m_side, blocks.last * m_block_rows)};
  }
  [[nodiscard]] Range columns(std::size_t strip) const {
    return Range{0, m_side}.piece(strip, m_blocking.columns);
  }
  [[nodiscard]] Tile tile(std::size_t block, std::size_t strip) const {
    return {block, strip, rows({block, block + 1}), columns(strip)};
  }

  /// Up to about 5,600 a side in f64, the window is the whole product. Past that, this many
  /// windows in a row reach all of A and B, and later ones pair them differently.
  [[nodiscard]] std::size_t windows() const;
  [[nodiscard]] Window window(std::size_t index) const;

 private:
  std::size_t m_side;
  simd::GemmBlocking m_blocking;
  std::size_t m_stride_of_a;
  std::size_t m_block_rows;
  std::size_t m_slots_per_lane;
  Window m_whole;
  std::size_t m_window_blocks;
  std::size_t m_window_strips;
};

}  // namespace kiln::burn
