// Ways to bring elements that lie apart side by side. Offsets count elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln::tensor {

using Offsets = std::span<const std::size_t>;

/// One vector that is loaded, and where its lanes go.
struct Window {
  std::size_t from;
  const void* lanes;  ///< For each lane of the result: the one to take, or a negative number.
};

struct Movers {
  std::size_t lanes;
  std::size_t index_bytes;  ///< Of each number in `Window::lanes`.

  /// to[i] = from[offsets[i]], and the other way.
  void (*gather)(void* to, const void* from, Offsets offsets);
  void (*scatter)(void* to, const void* from, Offsets offsets);
  /// Fills whole vectors, each from `depth` windows.
  void (*shuffle)(void* to, const void* from, std::span<const Window> windows, std::size_t depth);
  /// to[columns[j] + i] = from[rows[i] + j].
  void (*transpose)(void* to, const void* from, Offsets rows, Offsets columns);
};

Movers movers(std::size_t element_bytes);

}  // namespace kiln::tensor
