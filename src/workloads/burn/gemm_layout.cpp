#include "workloads/burn/gemm_layout.hpp"

namespace kiln::burn {

using simd::divide_up;
using simd::even_piece;

GemmLayout::GemmLayout(std::size_t side, Type type, const DeviceInfo& cpu) : m_side(side) {
  const std::size_t element = size_of(type);
  m_blocking = type == Type::f64 ? simd::gemm_blocking<double>(side, side, cpu.core_cache_bytes)
                                 : simd::gemm_blocking<float>(side, side, cpu.core_cache_bytes);
  // An odd number of cache lines, or rows at a power of two apart would share cache sets.
  m_stride_of_a = (divide_up(side * element, 64) | 1) * 64 / element;

  // A tile takes about a tenth of a second at most, since nothing counts until it is checked.
  const std::size_t operations = std::size_t{500'000'000} * m_blocking.tile_columns;
  const std::size_t share_of_c = side * side / cpu.lanes();
  const std::size_t most_rows = std::min({operations / (2 * side * m_blocking.columns),
                                          share_of_c / m_blocking.columns, std::size_t{2048}});
  m_block_rows = even_piece(side, most_rows, m_blocking.tile_rows);
  m_slots_per_lane = std::max<std::size_t>(share_of_c / tile_elements(), 1);

  // A window is generated in well under a second, at any size.
  m_whole = {{0, divide_up(side, m_block_rows)}, {0, divide_up(side, m_blocking.columns)}};
  const std::size_t vectors =
      (std::max<std::size_t>(256, 8 * cpu.lanes()) << 20) / (side * element);
  const auto pieces = [&](Range whole, std::size_t each) {
    return vectors >= side ? whole.size() : even_piece(whole.size(), vectors / each, 1);
  };
  m_window_blocks = pieces(m_whole.blocks, m_block_rows);
  m_window_strips = pieces(m_whole.strips, m_blocking.columns);
}

std::size_t GemmLayout::windows() const {
  return std::max(divide_up(m_whole.blocks.size(), m_window_blocks),
                  divide_up(m_whole.strips.size(), m_window_strips));
}

Window GemmLayout::window(std::size_t index) const {
  const std::size_t down = index % windows() % divide_up(m_whole.blocks.size(), m_window_blocks);
  const std::size_t across =
      (index % windows() + index / windows()) % divide_up(m_whole.strips.size(), m_window_strips);
  return {m_whole.blocks.piece(down, m_window_blocks),
          m_whole.strips.piece(across, m_window_strips)};
}

}  // namespace kiln::burn
