#include "simd/tensor/move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/tensor/move.cpp"
#include <hwy/foreach_target.h>

#include "simd/tensor/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {

// Elements of 16 bits travel in lanes of 32, which every vector unit can permute.
template <class W>
using Wide = std::conditional_t<sizeof(W) == 8, i64, i32>;
template <class W>
using Narrow = hn::Rebind<W, Tag<Wide<W>>>;

template <class W>
HWY_INLINE Vec<Wide<W>> fetch(const W* from) {
  if constexpr (sizeof(W) == 2) {
    return hn::PromoteTo(Tag<i32>(), hn::LoadU(Narrow<W>(), from));
  } else {
    return hn::BitCast(Tag<Wide<W>>(), hn::LoadU(Narrow<W>(), from));
  }
}

template <class W>
HWY_INLINE hn::Vec<Narrow<W>> packed(Vec<Wide<W>> wide) {
  if constexpr (sizeof(W) == 2) {
    return hn::TruncateTo(Narrow<W>(), hn::BitCast(Tag<u32>(), wide));
  } else {
    return hn::BitCast(Narrow<W>(), wide);
  }
}

template <class W>
void gather(void* to, const void* from, Offsets offsets) {
  const std::size_t count = offsets.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(static_cast<W*>(to) + i, static_cast<const W*>(from) + offsets[i], sizeof(W));
}

template <class W>
void scatter(void* to, const void* from, Offsets offsets) {
  const std::size_t count = offsets.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(static_cast<W*>(to) + offsets[i], static_cast<const W*>(from) + i, sizeof(W));
}

// A `known_depth` of zero stands for any.
template <class W, std::size_t known_depth>
void shuffle_by(W* to, const W* from, std::span<const Window> windows, std::size_t any_depth) {
  const Tag<Wide<W>> d;
  const std::size_t depth = known_depth > 0 ? known_depth : any_depth;
  const auto last = hn::Set(d, lanes_of<Wide<W>> - 1);
  for (std::size_t i = 0; i < windows.size(); i += depth, to += hn::Lanes(d)) {
    auto result = hn::Zero(d);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < depth; ++k) {
      const auto lanes = hn::LoadU(d, static_cast<const Wide<W>*>(windows[i + k].lanes));
      const auto taken = hn::TableLookupLanes(fetch(from + windows[i + k].from),
                                              hn::IndicesFromVec(d, hn::And(lanes, last)));
      result = k == 0 ? taken : hn::IfThenElse(hn::Lt(lanes, hn::Zero(d)), result, taken);
    }
    hn::StoreU(packed<W>(result), Narrow<W>(), to);
  }
}

template <class W>
void shuffle(void* to, const void* from, std::span<const Window> windows, std::size_t depth) {
  constexpr std::array by_depth{shuffle_by<W, 0>, shuffle_by<W, 1>, shuffle_by<W, 2>,
                                shuffle_by<W, 3>, shuffle_by<W, 4>};
  by_depth[depth < by_depth.size() ? depth : 0](static_cast<W*>(to), static_cast<const W*>(from),
                                                windows, depth);
}

// Taking apart the even and the odd lanes, once for each bit of a lane's number, transposes.
template <class T, std::size_t lanes = lanes_of<T>>
HWY_INLINE void transpose_square(Vec<T> (&rows)[lanes]) {
  KILN_UNROLL
  for (std::size_t bit = 1; bit < lanes; bit *= 2) {
    Vec<T> before[lanes];
    KILN_UNROLL
    for (std::size_t i = 0; i < lanes; ++i) before[i] = rows[i];
    KILN_UNROLL
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      rows[i] = hn::ConcatEven(Tag<T>(), before[2 * i + 1], before[2 * i]);
      rows[lanes / 2 + i] = hn::ConcatOdd(Tag<T>(), before[2 * i + 1], before[2 * i]);
    }
  }
}

template <class W>
void transpose(void* to, const void* from, Offsets rows, Offsets columns) {
  constexpr std::size_t lanes = lanes_of<Wide<W>>;
  const std::size_t height = std::min(lanes, rows.size());
  // The last squares overlap those before them.
  for (std::size_t next_row = 0; next_row < rows.size(); next_row += lanes) {
    const std::size_t row = std::min(next_row, rows.size() - height);
    const W* starts[lanes];
    const W* ahead[lanes];
    for (std::size_t i = 0; i < lanes; ++i) {
      starts[i] = static_cast<const W*>(from) + rows[row + std::min(i, height - 1)];
      ahead[i] = static_cast<const W*>(from) + rows[std::min(row + lanes + i, rows.size() - 1)];
    }
    for (std::size_t column = 0; column < columns.size(); column += lanes) {
      Vec<Wide<W>> square[lanes];
      KILN_UNROLL
      for (std::size_t i = 0; i < lanes; ++i) {
        square[i] = fetch(starts[i] + column);
        __builtin_prefetch(ahead[i] + column, 0, 2);
      }
      transpose_square<Wide<W>>(square);
      KILN_UNROLL
      for (std::size_t j = 0; j < lanes; ++j) {
        if (column + j >= columns.size()) break;
        W* place = static_cast<W*>(to) + columns[column + j] + row;
        if (height == lanes) {
          hn::StoreU(packed<W>(square[j]), Narrow<W>(), place);
        } else {
          store_first(packed<W>(square[j]), Narrow<W>(), place, height);
        }
      }
    }
  }
}

template <class W>
Movers movers_for() {
  return {lanes_of<Wide<W>>, sizeof(Wide<W>), gather<W>, scatter<W>, shuffle<W>, transpose<W>};
}

Movers movers_of(std::size_t bytes) {
  return bytes == 2 ? movers_for<u16>() : (bytes == 4 ? movers_for<u32>() : movers_for<u64>());
}

}  // namespace kiln::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::tensor {

HWY_EXPORT(movers_of);

Movers movers(std::size_t element_bytes) { return HWY_DYNAMIC_DISPATCH(movers_of)(element_bytes); }

}  // namespace kiln::tensor
#endif
