// A loop over cells spends its time on branches that no predictor can learn. Here a vector of cells
// is compared with the same cells shifted, modules are only flags, and the few joins come later.
#include "simd/clusters.hpp"

#include <algorithm>
#include <cstring>

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/clusters.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D = hn::ScalableTag<i32>;
using V = hn::Vec<D>;
constexpr std::size_t lanes = hn::MaxLanes(D());
// A cell's key is its column plus this times its row, with gaps between rows closed up to one.
constexpr i32 row = 1 << 16;
constexpr std::size_t most_shifts = 64;

HWY_INLINE V each(i32 value) { return hn::Set(D(), value); }
HWY_INLINE V taken(V from, V places) {
  return hn::TableLookupLanes(from, hn::IndicesFromVec(D(), hn::And(places, each(lanes - 1))));
}
HWY_INLINE V last_of(V all) { return taken(all, each(lanes - 1)); }
// With zeros shifted in.
HWY_INLINE V shifted(V all, i32 by) {
  const V places = hn::Iota(D(), -by);
  return hn::IfThenZeroElse(hn::Lt(places, hn::Zero(D())), taken(all, places));
}

template <class Combine>
HWY_INLINE V running(V all, Combine combine) {
  KILN_UNROLL
  for (i32 by = 1; by < static_cast<i32>(lanes); by *= 2) all = combine(all, shifted(all, by));
  return all;
}
HWY_INLINE V running_sum(V all) {
  return running(all, [](V a, V b) HWY_ATTR { return hn::Add(a, b); });
}

struct Scratch {
  static constexpr std::size_t size = most_block_cells + 2 * lanes;
  HWY_ALIGN i32 keys[most_shifts + size];
  HWY_ALIGN i32 opens[size];    // All ones at a module's first cell.
  HWY_ALIGN i32 parents[size];  // And in the end, each cell's cluster, counted through the block.
  HWY_ALIGN i32 joins[size];    // Two cells in each.
  HWY_ALIGN i32 ranks[lanes + size];
};

HWY_INLINE bool make_keys(const u32* cells, std::size_t count, Scratch& scratch) {
  const D d;
  std::fill_n(scratch.keys, most_shifts, -4 * row);
  V last_rows = hn::Zero(d);
  V base = hn::Zero(d);
  auto too_wide = hn::FirstN(d, 0);
  for (std::size_t i = 0; i < count; i += lanes) {
    HWY_ALIGN i32 tail[2 * lanes];
    const auto* from = reinterpret_cast<const i32*>(cells + 2 * i);
    if (i + lanes > count) {
      std::fill_n(tail, 2 * lanes, 0);
      from = static_cast<i32*>(std::memcpy(tail, from, 8 * (count - i)));
    }
    const V low = hn::LoadU(d, from);
    const V high = hn::LoadU(d, from + lanes);
    const V columns = hn::ConcatEven(d, high, low);
    const V rows = hn::ConcatOdd(d, high, low);
    const V before =
        taken(hn::IfThenElse(hn::FirstN(d, lanes - 1), rows, last_rows), hn::Iota(d, -1));
    last_rows = rows;
    const hn::RebindToUnsigned<D> du;
    const V step = hn::BitCast(
        d, hn::Min(hn::BitCast(du, hn::Or(hn::Sub(rows, before), hn::Load(d, scratch.opens + i))),
                   hn::Set(du, 2)));
    too_wide =
        hn::Or(too_wide, hn::RebindMask(d, hn::Gt(hn::BitCast(du, columns), hn::Set(du, row - 4))));
    const V closed = running_sum(step);
    hn::Store(hn::Add(hn::ShiftLeft<16>(hn::Add(closed, base)), columns), d,
              scratch.keys + most_shifts + i);
    base = hn::Add(base, last_of(closed));
  }
  return hn::AllFalse(d, too_wide);
}

// Gives each cell its first neighbour. Returns how many joins there are, or -1.
HWY_INLINE std::ptrdiff_t link(std::size_t count, Scratch& scratch) {
  const D d;
  std::size_t joins = 0;
  for (std::size_t i = 0; i < count; i += lanes) {
    const i32* keys = scratch.keys + most_shifts + i;
    const V own = hn::Load(d, keys);
    // Keys ascend, so the cells from the one above on the left onward are the last `back` ones.
    const V limit = hn::Sub(own, each(row + 2));
    V back = hn::Zero(d);
    V first = own;
    V second = own;
    const auto is_near = [&](std::size_t by)
                             HWY_ATTR { return hn::Gt(hn::LoadU(d, keys - by), limit); };
    std::size_t by = 1;
    do {
      if (by + 8 > most_shifts) return -1;
      KILN_UNROLL
      for (std::size_t k = 0; k < 8; ++k, ++by) {
        const auto near = is_near(by);
        back = hn::IfThenElse(near, hn::Add(back, each(1)), back);
        second = hn::IfThenElse(near, first, second);
        first = hn::IfThenElse(near, hn::LoadU(d, keys - by), first);
      }
    } while (!hn::AllFalse(d, hn::And(is_near(by), hn::FirstN(d, count - i))));

    const V index = hn::Iota(d, static_cast<i32>(i));
    const V above_right = hn::Sub(own, each(row - 1));
    const auto has_left = hn::Eq(hn::LoadU(d, keys - 1), hn::Sub(own, each(1)));
    const V left = hn::IfThenElse(has_left, hn::Sub(index, each(1)), index);
    const V parent = hn::IfThenElse(hn::Gt(first, above_right), left, hn::Sub(index, back));
    hn::Store(parent, d, scratch.parents + i);

    const auto joins_left = hn::And(has_left, hn::Eq(first, above_right));
    const auto joins_above =
        hn::And(hn::Eq(second, above_right), hn::Eq(first, hn::Sub(own, each(row + 1))));
    const V pair = hn::Or(hn::ShiftLeft<16>(parent),
                          hn::IfThenElse(joins_left, left, hn::Add(parent, each(1))));
    const auto wanted = hn::And(hn::Or(joins_left, joins_above), hn::FirstN(d, count - i));
    hn::StoreU(hn::Compress(pair, wanted), d, scratch.joins + joins);
    joins += hn::CountTrue(d, wanted);
  }
  return static_cast<std::ptrdiff_t>(joins);
}

HWY_INLINE i32 root_of(i32* parents, i32 i) {
  // Nearly every path is this short, and needs no branch.
  i = parents[parents[i]];
  while (HWY_UNLIKELY(parents[i] != i)) i = parents[i] = parents[parents[i]];
  return i;
}

HWY_INLINE void number(std::size_t count, u32* labels, Scratch& scratch) {
  const D d;
  V roots = hn::Zero(d);
  V base = hn::Zero(d);
  V earlier = hn::Zero(d);
  scratch.ranks[lanes - 1] = 0;
  for (std::size_t i = 0; i < count; i += lanes) {
    const V own = hn::Iota(d, 0);
    const V parents = hn::IfThenElse(hn::FirstN(d, count - i), hn::Load(d, scratch.parents + i),
                                     each(static_cast<i32>(i)));
    V places = hn::Sub(parents, each(static_cast<i32>(i)));
    const V new_roots = running_sum(hn::IfThenElseZero(hn::Eq(places, own), each(1)));
    const V rank = hn::Add(roots, new_roots);
    roots = hn::Add(roots, last_of(new_roots));
    hn::Store(rank, d, scratch.ranks + lanes + i);

    const auto is_outside = hn::Lt(places, hn::Zero(d));
    V outside = taken(earlier, places);
    if (HWY_UNLIKELY(!hn::AllFalse(d, hn::Lt(places, each(-static_cast<i32>(lanes))))))
      outside = hn::GatherIndex(d, scratch.parents, parents);
    places = hn::IfThenElse(is_outside, own, places);
    KILN_UNROLL
    for (std::size_t reach = 1; reach < lanes; reach *= 2) places = taken(places, places);
    earlier = taken(hn::IfThenElse(is_outside, outside, rank), places);
    hn::Store(earlier, d, scratch.parents + i);

    // A module's first cell starts a cluster, which is that module's number one.
    const V opened = hn::And(hn::Load(d, scratch.opens + i), hn::Sub(rank, each(1)));
    base = hn::Max(last_of(base), running(opened, [](V a, V b) HWY_ATTR { return hn::Max(a, b); }));
    HWY_ALIGN i32 tail[lanes];
    const bool is_whole = i + lanes <= count;
    hn::StoreU(hn::Sub(earlier, base), d, is_whole ? reinterpret_cast<i32*>(labels + i) : tail);
    if (!is_whole) std::memcpy(labels + i, tail, 4 * (count - i));
  }
}

bool label(const CellBlock& block) {
  Scratch scratch;
  const u32* starts = block.starts;
  const u32 first = starts[0];
  const std::size_t count = starts[block.modules] - first;
  std::fill_n(scratch.opens, count + lanes, 0);
  for (std::size_t m = 0; m < block.modules; ++m) scratch.opens[starts[m] - first] = -1;
  if (!make_keys(block.cells, count, scratch)) return false;
  const std::ptrdiff_t joins = link(count, scratch);
  if (joins < 0) return false;
  for (std::ptrdiff_t i = 0; i < joins; ++i) {
    const i32 a = root_of(scratch.parents, scratch.joins[i] >> 16);
    const i32 b = root_of(scratch.parents, scratch.joins[i] & 0xFFFF);
    scratch.parents[std::max(a, b)] = std::min(a, b);
  }
  number(count, block.labels, scratch);
  const i32* before = scratch.ranks + lanes - 1;
  for (std::size_t m = 0; m < block.modules; ++m)
    block.clusters[m] = static_cast<u32>(before[starts[m + 1] - first] - before[starts[m] - first]);
  return true;
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(label);

bool label_block(const CellBlock& block) { return HWY_DYNAMIC_DISPATCH(label)(block); }

}  // namespace kiln::simd
#endif
