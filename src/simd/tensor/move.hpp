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

/// Fills each vector from `depth` windows. The windows repeat, `advance` further each time.
struct Shuffle {
  std::span<const Window> windows;
  std::size_t depth;
  std::size_t advance;
  std::size_t count;     ///< Of elements.
  std::size_t furthest;  ///< The largest offset of any of them.
  std::size_t ahead;     ///< How many bytes past each window to prefetch.
  const void* next =
      nullptr;  ///< As many vectors to prefetch, in place of what follows the windows.
};

inline constexpr std::size_t spare_per_column = 64;

struct Movers {
  std::size_t lanes;
  std::size_t index_bytes;  ///< Of each number in `Window::lanes`.

  /// to[i] = from[offsets[i]], and the other way.
  void (*gather)(void* to, const void* from, Offsets offsets);
  void (*scatter)(void* to, const void* from, Offsets offsets);
  /// to[i] = from[i * stride].
  void (*stride)(void* to, const void* from, std::size_t count, std::size_t stride);
  void (*shuffle)(void* to, const void* from, const Shuffle& plan);
  /// Rows of at least a vector, which are copied, or with `repeats` filled with their first
  /// element.
  void (*rows)(void* to, Offsets there, const void* from, Offsets here, std::size_t length,
               bool repeats);
  /// to[columns[j] + i] = from[rows[i] + j].
  void (*transpose)(void* to, const void* from, Offsets rows, Offsets columns);
  /// The same with stores that bypass the caches. `spare` has `spare_per_column` bytes for each
  /// column.
  void (*transpose_past_cache)(void* to, const void* from, Offsets rows, Offsets columns,
                               void* spare);
};

Movers movers(std::size_t element_bytes);

}  // namespace kiln::tensor
