// Reductions of a tile, whose inputs to one output lie in a row or in a column.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kiln/type.hpp"

namespace kiln::tensor {

/// Where an input is among those of its output: in the tile, and as argmax counts.
struct Place {
  std::size_t in_tile;
  std::int64_t counted;
};

struct Fold {
  void* values;          ///< So far, for each output, in the computing type. It has `slack`.
  std::int64_t* places;  ///< Of those values, for argmax.
  const void* x;
  std::size_t outputs;
  std::size_t inputs;     ///< To each output.
  std::size_t stride;     ///< From one row to the next.
  bool is_first;          ///< There are no values so far.
  std::size_t ahead = 0;  ///< How many bytes ahead x is prefetched.
  std::int64_t first_place = 0;
  const Place* order =
      nullptr;            ///< Of each input: as they lie in a row, or as they count in a column.
  std::size_t width = 0;  ///< The columns in each group.
  std::size_t next_group = 0;  ///< From one to the next.
};

struct FoldLoops {
  void (*rows)(const Fold&);
  void (*columns)(const Fold&);
  /// Columns of which only `width` lie side by side. Not for argmax.
  void (*groups)(const Fold&);
  /// Divides values, and stores them in the stored type.
  void (*finish)(void* z, const void* values, std::size_t count, double divisor);
};

FoldLoops fold_loops(std::size_t operation, Type type);

/// Keeps what argmax prefers: NaN, then the larger, then the earlier.
template <class T>
void offer(T value, std::int64_t place, T& best, std::int64_t& best_place) {
  const bool ties = value == best || (std::isnan(value) && std::isnan(best));
  if (ties ? place > best_place : !(value > best || std::isnan(value))) return;
  best = value;
  best_place = place;
}

}  // namespace kiln::tensor
