#include "workloads/tensor/layout.hpp"

#include <algorithm>
#include <optional>

#include "simd/matrix.hpp"

namespace kiln::tensor {
namespace {

Dims of_ones(Dims dims) {
  for (Dim& dim : dims) dim.size = 1;
  return dims;
}

struct Run {
  std::size_t length;
  std::size_t open_dim;  // The one that would lengthen it.
};

// Nothing, if the tile holds all of the operand.
std::optional<Run> run_in(const Dims& tile, const Dims& dims, Operand operand) {
  std::optional<std::size_t> open;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::size_t stride = dims[i].strides[operand];
    if (stride > 0 && tile[i].size < dims[i].size &&
        (!open || stride < dims[*open].strides[operand]))
      open = i;
  }
  if (!open) return std::nullopt;
  std::size_t length = 1;
  for (const Dim& dim : tile) {
    if (dim.strides[operand] > 0 && dim.strides[operand] <= dims[*open].strides[operand])
      length *= dim.size;
  }
  return Run{length, *open};
}

}  // namespace

std::size_t volume(const Dims& dims) {
  std::size_t product = 1;
  for (const Dim& dim : dims) product *= dim.size;
  return product;
}

Dims merged(const Dims& dims) {
  Dims fewer;
  for (const Dim& dim : dims) {
    if (dim.size == 1) continue;
    const auto continues = [&](Operand operand) {
      return dim.strides[operand] == fewer.back().strides[operand] * fewer.back().size;
    };
    if (!fewer.empty() && continues(of_x) && continues(of_y) && continues(of_z)) {
      fewer.back().size *= dim.size;
    } else {
      fewer.push_back(dim);
    }
  }
  if (fewer.empty()) fewer.push_back({1, {1, 1, 1}});
  return fewer;
}

Dims in_order_of(Dims dims, Operand operand) {
  // Less one, so that a stride of zero comes last.
  std::stable_sort(dims.begin(), dims.end(), [&](const Dim& a, const Dim& b) {
    return a.strides[operand] - 1 < b.strides[operand] - 1;
  });
  return merged(dims);
}

std::vector<std::size_t> offsets_of(const Dims& dims, Operand operand) {
  std::vector<std::size_t> offsets{0};
  offsets.reserve(volume(dims));
  for (const Dim& dim : dims) {
    const std::size_t inner = offsets.size();
    for (std::size_t i = inner; i < inner * dim.size; ++i)
      offsets.push_back(offsets[i - inner] + dim.strides[operand]);
  }
  return offsets;
}

std::size_t even_dims(const Dims& dims, Operand operand, std::size_t stride) {
  std::size_t count = 0;
  for (; count < dims.size() && (dims[count].size == 1 || dims[count].strides[operand] == stride);
       ++count)
    stride *= dims[count].size;
  return count;
}

void make_dense(Dims& dims, Operand operand) {
  for (std::size_t stride = 1; Dim & dim : dims) {
    dim.strides[operand] = stride;
    stride *= dim.size;
  }
}

bool is_transposed(const Dims& dims, Operand operand) {
  std::size_t last = 0;
  for (const Dim& dim : dims) {
    if (dim.strides[operand] == 0) continue;
    if (dim.strides[operand] < last) return true;
    last = dim.strides[operand];
  }
  return false;
}

Dims tile_of(const Dims& dims, const std::vector<Operand>& leaders, TileSize size) {
  Dims tile = of_ones(dims);
  while (volume(tile) < size.most) {
    std::optional<Run> shortest;
    for (const Operand operand : leaders) {
      auto run = run_in(tile, dims, operand);
      if (run && operand == of_z) run->length /= size.z_factor;
      if (run && (!shortest || run->length < shortest->length)) shortest = run;
    }
    if (!shortest || (shortest->length >= size.run && volume(tile) >= size.least)) break;
    // A sliver at the edge would cost as much to start as a whole tile.
    std::size_t& extent = tile[shortest->open_dim].size;
    const std::size_t whole = dims[shortest->open_dim].size;
    extent = 2 * extent + extent / 2 >= whole ? whole : 2 * extent;
  }
  return tile;
}

Tiling::Tiling(const Dims& dims, const Dims& tile) : m_dims(dims), m_tile(tile), m_grid(dims) {
  for (std::size_t i = 0; i < dims.size(); ++i) {
    m_grid[i].size = simd::divide_up(dims[i].size, tile[i].size);
    for (std::size_t& stride : m_grid[i].strides) stride *= tile[i].size;
    if (dims[i].size % tile[i].size != 0) m_ragged |= 1U << i;
  }
}

Tiling::Tiling(const Dims& dims) : Tiling(dims, of_ones(dims)) {}

std::vector<unsigned> Tiling::edges() const {
  std::vector<unsigned> all;
  for (unsigned edges = 0; edges <= m_ragged; ++edges) {
    if ((edges & ~m_ragged) == 0) all.push_back(edges);
  }
  return all;
}

Dims Tiling::tile(unsigned edges) const {
  Dims tile = m_tile;
  for (std::size_t i = 0; i < tile.size(); ++i) {
    if ((edges >> i & 1) != 0) tile[i].size = m_dims[i].size % tile[i].size;
  }
  return tile;
}

Tiling::Cursor Tiling::at(std::size_t index) const {
  Cursor cursor;
  for (std::size_t i = 0; index > 0 && i < m_grid.size(); index /= m_grid[i++].size) {
    cursor.at[i] = index % m_grid[i].size;
    for (std::size_t k = 0; k < 3; ++k) cursor.offsets[k] += cursor.at[i] * m_grid[i].strides[k];
    if (cursor.at[i] + 1 == m_grid[i].size) cursor.edges |= m_ragged & 1U << i;
  }
  return cursor;
}

}  // namespace kiln::tensor
