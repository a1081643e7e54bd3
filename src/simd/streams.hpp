// STREAM's loops, on any count of elements at any address.
#pragma once

#include <cstddef>

namespace kiln::simd {

enum class Stream { copy, scale, add, triad, dot };

template <class T>
struct StreamArgs {
  T* z;  ///< For `dot`, one element.
  const T* x;
  const T* y;
  std::size_t count;
  T scalar;
};

template <class T>
using StreamLoop = void (*)(const StreamArgs<T>&);

/// z = x, scalar·x, x + y, x + scalar·y, or x·y summed. `past_cache` is for arrays that no cache
/// holds, whose stores then bypass them.
template <class T>
StreamLoop<T> stream_loop(Stream which, bool past_cache);

}  // namespace kiln::simd
