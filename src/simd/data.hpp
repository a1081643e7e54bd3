#pragma once

#include <bit>
#include <span>
#include <type_traits>

#include "kiln/prelude.h"

namespace kiln {

#include "simd/data.kernel.h"

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
Bits<T> bits_of(T value) {
  return std::bit_cast<Bits<T>>(value);
}

inline u64 checksum(std::span<const u64> words) {
  u64 sum = 0;
  for (u32 i = 0; i < words.size(); ++i) sum += checksum_term(words[i], i);
  return sum;
}

}  // namespace kiln
