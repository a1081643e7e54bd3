// Element-wise operations on elements that lie side by side.
#pragma once

#include <cstddef>

#include "kiln/type.hpp"

namespace kiln::tensor {

/// z may be x or y. An operation of one operand does not read the other.
struct MapRun {
  void* z;
  const void* x;
  const void* y;
  std::size_t count;
  bool y_is_fixed;  ///< One element serves for all.
  bool past_cache;  ///< Stores bypass the caches, until `end_stores_past_cache`.
};

using MapLoop = void (*)(const MapRun&);

/// For a binary or unary operation, by its place in `operations`.
MapLoop map_loop(std::size_t operation, Type type);

void end_stores_past_cache();

}  // namespace kiln::tensor
