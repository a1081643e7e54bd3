// How operands lie in memory. Nothing here knows an operation.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace kiln::tensor {

inline constexpr std::size_t most_rank = 6;

/// A reduction has no y. There, `of_y` stands for an input's place as argmax counts it.
enum Operand : std::size_t { of_x, of_y, of_z };

/// For each operand, in elements.
using Strides = std::array<std::size_t, 3>;

/// One dimension that all operands walk together. One that lacks it has a stride of zero.
struct Dim {
  std::size_t size;
  Strides strides;
};

inline bool is_reduced(const Dim& dim) { return dim.strides[of_z] == 0; }

/// The first varies fastest.
using Dims = std::vector<Dim>;

std::size_t volume(const Dims& dims);

/// Without dimensions of size one, and with neighbours joined where every operand allows.
Dims merged(const Dims& dims);
/// Merged, in the order in which the operand is stored.
Dims in_order_of(Dims dims, Operand operand);

/// The operand's offset at each index.
std::vector<std::size_t> offsets_of(const Dims& dims, Operand operand);

/// How many leading dimensions the operand walks with `stride` between all of their elements.
std::size_t even_dims(const Dims& dims, Operand operand, std::size_t stride);

/// Gives the operand the strides of a dense array in this order.
void make_dense(Dims& dims, Operand operand);

/// Whether the operand is stored in another order than this.
bool is_transposed(const Dims& dims, Operand operand);

struct TileSize {
  std::size_t run;    ///< The elements side by side that each leading operand should get.
  std::size_t least;  ///< Elements in all, roughly.
  std::size_t most;
  std::size_t z_factor = 1;  ///< How much longer the runs of z should be.
};

/// A tile that takes long runs from each of the `leaders`, whatever their orders.
Dims tile_of(const Dims& dims, const std::vector<Operand>& leaders, TileSize size);

/// Dimensions cut into tiles. Those at the far edges may be smaller.
class Tiling {
 public:
  struct Cursor {
    std::array<std::size_t, most_rank> at{};
    Strides offsets{};
    unsigned edges = 0;  ///< A bit for each dimension in which the tile is cut short.
  };

  Tiling(const Dims& dims, const Dims& tile);
  /// Tiles of one element.
  explicit Tiling(const Dims& dims);

  /// The tiles' own dimensions, with the strides from one to the next.
  [[nodiscard]] const Dims& grid() const { return m_grid; }
  /// Every value that `Cursor::edges` takes, ascending.
  [[nodiscard]] std::vector<unsigned> edges() const;
  [[nodiscard]] Dims tile(unsigned edges) const;
  [[nodiscard]] Cursor at(std::size_t index) const;

  void advance(Cursor& cursor) const {
    for (std::size_t i = 0; i < m_grid.size(); ++i) {
      const Dim& dim = m_grid[i];
      if (++cursor.at[i] < dim.size) {
        for (std::size_t k = 0; k < 3; ++k) cursor.offsets[k] += dim.strides[k];
        if (cursor.at[i] + 1 == dim.size) cursor.edges |= m_ragged & 1U << i;
        return;
      }
      for (std::size_t k = 0; k < 3; ++k) cursor.offsets[k] -= (dim.size - 1) * dim.strides[k];
      cursor.at[i] = 0;
      cursor.edges &= ~(1U << i);
    }
  }

 private:
  Dims m_dims;
  Dims m_tile;
  Dims m_grid;
  unsigned m_ragged = 0;
};

}  // namespace kiln::tensor
