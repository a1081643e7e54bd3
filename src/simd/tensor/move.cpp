#include "simd/tensor/move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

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

template <class W>
void stride(void* to, const void* from, std::size_t count, std::size_t stride) {
  const W* next = static_cast<const W*>(from);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i, next += stride)
    std::memcpy(static_cast<W*>(to) + i, next, sizeof(W));
}

template <class W>
void rows(void* to, Offsets there, const void* from, Offsets here, std::size_t length,
          bool repeats) {
  const Narrow<W> d;
  const std::size_t last = length - hn::Lanes(d);
  for (std::size_t row = 0; row < there.size(); ++row) {
    W* out = static_cast<W*>(to) + there[row];
    const W* in = static_cast<const W*>(from) + here[row];
    const auto end = repeats ? hn::Set(d, *in) : hn::LoadU(d, in + last);
    for (std::size_t i = 0; i < last; i += hn::Lanes(d))
      hn::StoreU(repeats ? end : hn::LoadU(d, in + i), d, out + i);
    hn::StoreU(end, d, out + last);
  }
}

// With `same`, all vectors have the same windows, which then stay in registers.
template <class W, std::size_t depth, bool same>
void shuffle_by(W* to, const W* from, Shuffle plan) {
  const Tag<Wide<W>> d;
  const auto last = hn::Set(d, lanes_of<Wide<W>> - 1);
  const Window* window = plan.windows.data();
  const W* next = static_cast<const W*>(plan.next);
  const auto lanes_in = [&](const Window& one) HWY_ATTR {
    return hn::LoadU(d, static_cast<const Wide<W>*>(one.lanes));
  };
  Vec<Wide<W>> held[depth];
  std::size_t starts[depth];
  KILN_UNROLL
  for (std::size_t k = 0; k < depth; ++k) {
    held[k] = lanes_in(window[k]);
    starts[k] = window[k].from;
  }
  const auto shuffled = [&](std::size_t reach) HWY_ATTR __attribute__((always_inline)) {
    if (next != nullptr) __builtin_prefetch(next += hn::Lanes(d));
    auto result = hn::Zero(d);
    KILN_UNROLL
    for (std::size_t k = 0; k < depth; ++k) {
      const W* start = from + std::min(same ? starts[k] : window[k].from, reach);
      if (next == nullptr) __builtin_prefetch(start + plan.ahead / sizeof(W));
      const auto lanes = same ? held[k] : lanes_in(window[k]);
      const auto taken =
          hn::TableLookupLanes(fetch(start), hn::IndicesFromVec(d, hn::And(lanes, last)));
      result = k == 0 ? taken : hn::IfThenElse(hn::Lt(lanes, hn::Zero(d)), result, taken);
    }
    return packed<W>(result);
  };
  const W* const furthest = from + plan.furthest;
  std::size_t left = plan.count;
  for (; left >= hn::Lanes(d); left -= hn::Lanes(d), to += hn::Lanes(d)) {
    hn::StoreU(shuffled(SIZE_MAX), Narrow<W>(), to);
    window += depth;
    if (!same && window != plan.windows.data() + plan.windows.size()) continue;
    window = plan.windows.data();
    from += plan.advance;
  }
  // The windows of lanes that are left over may lie far past the source.
  if (left > 0)
    store_first(shuffled(static_cast<std::size_t>(furthest - from)), Narrow<W>(), to, left);
}

// A plan has at most half as many windows as lanes.
template <class W, bool same, std::size_t... depths>
constexpr auto shuffles_of(std::index_sequence<depths...> /*all*/) {
  return std::array{shuffle_by<W, depths + 1, same>...};
}
template <class W, bool same>
constexpr auto shuffles =
    shuffles_of<W, same>(std::make_index_sequence<(lanes_of<Wide<W>> + 1) / 2>());

template <class W>
void shuffle(void* to, const void* from, const Shuffle& plan) {
  const auto& by_depth = plan.windows.size() == plan.depth ? shuffles<W, true> : shuffles<W, false>;
  by_depth[plan.depth - 1](static_cast<W*>(to), static_cast<const W*>(from), plan);
}

// Loads a vector at each of the offsets, and transposes them. Taking apart the even and the odd
// lanes, once for each bit of a lane's number, does that.
template <class W, std::size_t lanes>
HWY_INLINE void fetch_square(const W* from, const std::size_t* offsets,
                             Vec<Wide<W>> (&square)[lanes]) {
  KILN_UNROLL
  for (std::size_t i = 0; i < lanes; ++i) square[i] = fetch(from + offsets[i]);
  KILN_UNROLL
  for (std::size_t bit = 1; bit < lanes; bit *= 2) {
    Vec<Wide<W>> before[lanes];
    KILN_UNROLL
    for (std::size_t i = 0; i < lanes; ++i) before[i] = square[i];
    KILN_UNROLL
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      square[i] = hn::ConcatEven(Tag<Wide<W>>(), before[2 * i + 1], before[2 * i]);
      square[lanes / 2 + i] = hn::ConcatOdd(Tag<Wide<W>>(), before[2 * i + 1], before[2 * i]);
    }
  }
}

// How far along their rows squares are prefetched.
constexpr std::size_t bytes_along = 256;

template <class W>
HWY_INLINE void prefetch_square(const W* from, const std::size_t* offsets) {
  KILN_UNROLL
  for (std::size_t i = 0; i < lanes_of<Wide<W>>; ++i) __builtin_prefetch(from + offsets[i], 0, 2);
}

// The offsets of `count` rows from `first`. Past the last row, they repeat it.
template <std::size_t count>
HWY_INLINE std::array<std::size_t, count> band_of(Offsets rows, std::size_t first) {
  std::array<std::size_t, count> band;
  if (first + count <= rows.size()) {
    std::memcpy(band.data(), &rows[first], sizeof band);
  } else {
    for (std::size_t i = 0; i < count; ++i) band[i] = rows[std::min(first + i, rows.size() - 1)];
  }
  return band;
}

template <class W>
HWY_INLINE void move_square(W* to, Offsets columns, const W* from, const std::size_t* rows,
                            std::size_t height) {
  constexpr std::size_t lanes = lanes_of<Wide<W>>;
  Vec<Wide<W>> square[lanes];
  fetch_square(from, rows, square);
  KILN_UNROLL
  for (std::size_t j = 0; j < lanes; ++j) {
    if (j >= columns.size()) break;
    if (height == lanes) {
      hn::StoreU(packed<W>(square[j]), Narrow<W>(), to + columns[j]);
    } else {
      store_first(packed<W>(square[j]), Narrow<W>(), to + columns[j], height);
    }
  }
}

// With few rows, each column is finished at once, so that the destination is written in order.
template <class W>
void transpose_downwards(W* to, const W* from, Offsets rows, Offsets columns) {
  constexpr std::size_t lanes = lanes_of<Wide<W>>;
  for (std::size_t column = 0; column < columns.size(); column += lanes) {
    for (std::size_t next_row = 0; next_row < rows.size(); next_row += lanes) {
      const std::size_t row = std::min(next_row, rows.size() - lanes);
      prefetch_square(from + column + bytes_along / sizeof(W), &rows[row]);
      move_square(to + row, columns.subspan(column), from + column, &rows[row], lanes);
    }
  }
}

// The last squares overlap those before them.
template <class W>
void transpose(void* to, const void* from, Offsets rows, Offsets columns) {
  constexpr std::size_t lanes = lanes_of<Wide<W>>;
  constexpr std::size_t line = 64 / sizeof(W);
  const auto* source = static_cast<const W*>(from);
  if (rows.size() > lanes && rows.size() <= 3 * lanes)
    return transpose_downwards(static_cast<W*>(to), source, rows, columns);
  const std::size_t height = std::min(lanes, rows.size());
  for (std::size_t next_row = 0; next_row < rows.size(); next_row += lanes) {
    const std::size_t row = std::min(next_row, rows.size() - height);
    const auto band = band_of<lanes>(rows, row);
    // The next band is prefetched row by row, since memory is fastest when read in order.
    std::size_t ahead_row = next_row + std::max(lanes, 64 * line / columns.size());
    std::size_t ahead = 0;
    for (std::size_t column = 0; column < columns.size(); column += lanes) {
      for (std::size_t left = lanes * lanes + line; ahead_row < rows.size() && left >= line;
           left -= line) {
        __builtin_prefetch(source + rows[ahead_row] + ahead, 0, 2);
        ahead += line;
        if (ahead < columns.size() + line - 1) continue;
        ahead = 0;
        ++ahead_row;
      }
      move_square(static_cast<W*>(to) + row, columns.subspan(column), source + column, band.data(),
                  height);
    }
  }
}

// Writes the line of `run` in which element `place` lies, whose value is at `value`.
template <class W>
HWY_INLINE void stream_line(W* run, std::size_t length, std::size_t place, const W* value) {
  constexpr std::size_t line = 64 / sizeof(W);
  const std::size_t back = reinterpret_cast<std::uintptr_t>(run) / sizeof(W) % line;
  if (HWY_LIKELY(place >= back && place - back + line <= length)) {
    for (std::size_t i = 0; i < line; i += lanes_of<W>)
      hn::Stream(hn::LoadU(Tag<W>(), value - back + i), Tag<W>(), run + (place - back) + i);
    return;
  }
  // The rest of the line may be another thread's.
  const std::size_t first = std::max(place, back) - back;
  const std::size_t end = std::min(place + line - back, length);
  if (first < end) std::memcpy(run + first, value - (place - first), (end - first) * sizeof(W));
}

// Reads and writes memory at once, which a buffer of whole runs would keep apart. Each band of rows
// gives each column two lines. Those start anywhere, so `spare` keeps the end of the band before.
template <class W>
void transpose_past_cache(void* to, const void* from, Offsets rows, Offsets columns, void* spare) {
  constexpr std::size_t lanes = lanes_of<Wide<W>>;
  constexpr std::size_t line = spare_per_column / sizeof(W);
  constexpr std::size_t band = 2 * line;
  const auto* source = static_cast<const W*>(from);
  const std::size_t width = (columns.size() + lanes - 1) / lanes * lanes;
  std::size_t ahead_row = bytes_along / sizeof(W) / width * band;
  std::size_t ahead = bytes_along / sizeof(W) % width;
  for (std::size_t row = 0; row < rows.size() + line - 1; row += band) {
    const auto starts = band_of<band>(rows, row);
    for (std::size_t column = 0; column < width; column += lanes) {
      const std::size_t count = std::min(lanes, columns.size() - column);
      W* before = static_cast<W*>(spare) + column * line;
      HWY_ALIGN_MAX W joined[lanes][line + band];
      for (std::size_t j = 0; j < count; ++j)
        std::memcpy(joined[j], before + j * line, spare_per_column);
      for (std::size_t part = 0; part < band && row + part < rows.size(); part += lanes) {
        if (ahead_row + band <= rows.size())
          prefetch_square(source + ahead, &rows[ahead_row + part]);
        Vec<Wide<W>> square[lanes];
        fetch_square(source + column, &starts[part], square);
        KILN_UNROLL
        for (std::size_t j = 0; j < lanes; ++j)
          hn::StoreU(packed<W>(square[j]), Narrow<W>(), joined[j] + line + part);
      }
      for (std::size_t j = 0; j < count; ++j) {
        W* run = static_cast<W*>(to) + columns[column + j];
        stream_line(run, rows.size(), row, joined[j] + line);
        stream_line(run, rows.size(), row + line, joined[j] + 2 * line);
        std::memcpy(before + j * line, joined[j] + band, spare_per_column);
      }
      ahead += lanes;
      if (ahead < width) continue;
      ahead = 0;
      ahead_row += band;
    }
  }
}

template <class W>
Movers movers_for() {
  return {lanes_of<Wide<W>>, sizeof(Wide<W>), gather<W>,
          scatter<W>,        stride<W>,       shuffle<W>,
          rows<W>,           transpose<W>,    transpose_past_cache<W>};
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
