#include "simd/tensor/map.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/tensor/map.cpp"
#include <hwy/foreach_target.h>

#include "simd/tensor/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {

#include "simd/tensor/formulas-inl.hpp"

constexpr std::size_t line_bytes = 64;

// Whole vectors alone. A `y_mask` of zero stays on y's first vector.
template <class S>
using Vectors = void (*)(S* z, const S* x, const S* y, std::size_t count, std::size_t y_mask,
                         bool past_cache);

template <class S, std::size_t which>
void vectors(S* z, const S* x, const S* y, std::size_t count, std::size_t y_mask, bool past_cache) {
  auto* words = reinterpret_cast<Word<S>*>(z);
  for (std::size_t i = 0; i < count; i += lanes_of<Real<S>>) {
    const auto result = narrowed<S>(formula<which>(load(x + i), load(y + (i & y_mask))));
    // Highway streams 16 bytes even of a shorter vector.
    if (past_cache && sizeof(S) * lanes_of<Real<S>> >= 16) {
      hn::Stream(result, WordTag<S>(), words + i);
    } else {
      hn::StoreU(result, WordTag<S>(), words + i);
    }
  }
}

// The ends go through whole vectors of their own, so that each formula is compiled once.
template <class S>
HWY_NOINLINE void run_with(Vectors<S> loop, const MapRun& run) {
  constexpr std::size_t lanes = lanes_of<Real<S>>;
  constexpr std::size_t line = line_bytes / sizeof(S);
  auto* z = static_cast<S*>(run.z);
  const auto* x = static_cast<const S*>(run.x);
  const auto* y = static_cast<const S*>(run.y);
  const std::size_t y_mask = run.y_is_fixed ? 0 : SIZE_MAX;
  Word<S> fixed[lanes];
  if (run.y_is_fixed) {
    hn::StoreU(hn::Set(WordTag<S>(), std::bit_cast<Word<S>>(*y)), WordTag<S>(), fixed);
    y = reinterpret_cast<const S*>(fixed);
  }
  const auto piecemeal = [&](std::size_t first, std::size_t end) HWY_ATTR {
    for (std::size_t i = first; i < end; i += lanes) {
      const std::size_t count = std::min(lanes, end - i);
      S xs[lanes];
      S ys[lanes];
      store(load_first(x + i, count), xs);
      store(load_first(y + (i & y_mask), count), ys);
      loop(xs, xs, ys, lanes, 0, false);
      store_first(load_words(xs), WordTag<S>(), reinterpret_cast<Word<S>*>(z + i), count);
    }
  };
  std::size_t head = 0;
  if (run.past_cache || run.count >= 32 * lanes)
    head = std::min(run.count, -reinterpret_cast<std::uintptr_t>(z) % line_bytes / sizeof(S));
  const std::size_t unit = run.past_cache ? line : lanes;
  const std::size_t end = head + ((run.count - head) & ~(unit - 1));
  // A store that misses would hold up all that follow it.
  if (run.past_cache && end < run.count) hwy::Prefetch(z + end);
  // Where no input is overwritten, a vector may as well overlap its neighbour.
  const bool overlaps =
      !run.past_cache && run.count >= lanes && head <= lanes && run.z != run.x && run.z != run.y;
  const auto ragged = [&](std::size_t first, std::size_t last, std::size_t whole) HWY_ATTR {
    if (!overlaps) return piecemeal(first, last);
    if (first < last) loop(z + whole, x + whole, y + (whole & y_mask), lanes, 0, false);
  };
  ragged(0, head, 0);
  loop(z + head, x + head, y + (head & y_mask), end - head, y_mask, run.past_cache);
  ragged(end, run.count, run.count - lanes);
}

template <class W>
void fill(W* z, W value, std::size_t count) {
  const Tag<W> d;
  std::size_t i = std::min(count, -reinterpret_cast<std::uintptr_t>(z) / sizeof(W) % lanes_of<W>);
  store_first(hn::Set(d, value), d, z, i);
  for (; i + lanes_of<W> <= count; i += lanes_of<W>) hn::StoreU(hn::Set(d, value), d, z + i);
  store_first(hn::Set(d, value), d, z + i, count - i);
}

template <class S, std::size_t which>
void map(const MapRun& run) {
  // Halves need no conversion to be copied, and the C library knows the processor's best way.
  if (operations[which].formula == "x" && !run.past_cache) {
    std::memcpy(run.z, run.x, run.count * sizeof(S));
    return;
  }
  if (operations[which].formula == "y" && run.y_is_fixed && !run.past_cache)
    return fill(static_cast<Word<S>*>(run.z), *static_cast<const Word<S>*>(run.y), run.count);
  if constexpr (operations[which].kind != Kind::reduction) run_with<S>(vectors<S, which>, run);
}

template <class S, std::size_t... which>
MapLoop pick(std::size_t operation, std::index_sequence<which...> /*all*/) {
  return std::array<MapLoop, sizeof...(which)>{map<S, which>...}.at(operation);
}

MapLoop loop_of(std::size_t operation, Type type) {
  const auto all = std::make_index_sequence<operations.size()>();
  if (type == Type::f16) return pick<Half>(operation, all);
  return type == Type::f32 ? pick<float>(operation, all) : pick<double>(operation, all);
}

}  // namespace kiln::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::tensor {

HWY_EXPORT(loop_of);

MapLoop map_loop(std::size_t operation, Type type) {
  return HWY_DYNAMIC_DISPATCH(loop_of)(operation, type);
}

void end_stores_past_cache() { hwy::FlushStream(); }

}  // namespace kiln::tensor
#endif
