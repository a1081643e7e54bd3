#include "simd/tensor/fold.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/tensor/fold.cpp"
#include <hwy/foreach_target.h>

#include "simd/tensor/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {

#include "simd/tensor/formulas-inl.hpp"

constexpr std::size_t argmax = operation_index(Kind::reduction, "argmax");

// Also asks for what lies `ahead` bytes on. Work between the loads hides them from prefetchers.
template <class S>
HWY_INLINE Lanes<Real<S>> load_on(const S* from, std::size_t ahead) {
  __builtin_prefetch(reinterpret_cast<const char*>(from) + ahead);
  return load(from);
}

// All lanes combined, in every lane.
template <std::size_t which, class T>
HWY_INLINE Lanes<T> across(Lanes<T> all) {
  const Tag<T> d;
  KILN_UNROLL
  for (std::size_t reach = lanes_of<T> / 2; reach > 0; reach /= 2) {
    const auto others = hn::Xor(hn::Iota(BitTag<T>(), 0),
                                hn::Set(BitTag<T>(), static_cast<hn::TFromD<BitTag<T>>>(reach)));
    all = formula<which>(all, Lanes<T>(hn::TableLookupLanes(all.v, hn::IndicesFromVec(d, others))));
  }
  return all;
}

template <std::size_t which, class S, class N = Lanes<Real<S>>>
HWY_INLINE N first_of_row(const S* x, std::size_t count, std::size_t ahead) {
  return choose({hn::FirstN(Tag<Real<S>>(), std::min(count, lanes_of<Real<S>>))}, load_on(x, ahead),
                N(operations[which].start));
}

// Each lane has some of the row's inputs.
template <std::size_t which, class S, class N = Lanes<Real<S>>>
HWY_INLINE N of_row(const S* x, std::size_t count, std::size_t ahead) {
  constexpr std::size_t lanes = lanes_of<Real<S>>;
  N all = first_of_row<which>(x, count, ahead);
  std::size_t i = lanes;
  if (count >= 4 * lanes) {
    N parts[4] = {all, load_on(x + lanes, ahead), load_on(x + 2 * lanes, ahead),
                  load_on(x + 3 * lanes, ahead)};
    for (i = 4 * lanes; i + 4 * lanes <= count; i += 4 * lanes) {
      KILN_UNROLL
      for (std::size_t j = 0; j < 4; ++j)
        parts[j] = formula<which>(parts[j], load_on(x + i + j * lanes, ahead));
    }
    all = formula<which>(formula<which>(parts[0], parts[1]), formula<which>(parts[2], parts[3]));
  }
  for (; i + lanes <= count; i += lanes) all = formula<which>(all, load_on(x + i, ahead));
  if (i < count)
    all = choose({hn::FirstN(Tag<Real<S>>(), count - i)}, formula<which>(all, load(x + i)), all);
  return all;
}

template <class S>
HWY_INLINE std::int64_t place_in_row(const S* x, const Fold& fold, Lanes<Real<S>> wanted) {
  const Tag<Real<S>> d;
  std::int64_t first = INT64_MAX;
  // A branch for each vector would be mispredicted once in every row.
  for (std::size_t i = 0; i < fold.inputs; i += 64) {
    std::uint64_t found = 0;
    KILN_UNROLL
    for (std::size_t j = 0; j < 64; j += lanes_of<Real<S>>) {
      if (i + j >= fold.inputs) break;
      const auto each = load(x + i + j);
      std::uint64_t some = 0;
      hn::StoreMaskBits(d, (each == wanted || isnan(each)).m,
                        reinterpret_cast<std::uint8_t*>(&some));
      found |= some << j;
    }
    for (; found != 0; found &= found - 1) {
      const std::size_t at = i + static_cast<std::size_t>(std::countr_zero(found));
      if (at < fold.inputs) first = std::min(first, fold.order[at].counted);
    }
  }
  return fold.first_place + first;
}

template <class S, class T = Real<S>>
HWY_INLINE void place_in_rows(const Fold& fold) {
  auto* values = static_cast<T*>(fold.values);
  const auto* x = static_cast<const S*>(fold.x);
  for (std::size_t i = 0; i < fold.outputs; ++i, x += fold.stride) {
    const Lanes<T> row = across<argmax>(of_row<argmax>(x, fold.inputs, fold.ahead));
    const T value = hn::GetLane(row.v);
    if (fold.is_first) {
      values[i] = value;
      fold.places[i] = place_in_row(x, fold, row);
    } else if (!(value < values[i])) {
      offer(value, place_in_row(x, fold, row), values[i], fold.places[i]);
    }
  }
}

// A vector's worth of rows is finished together, so that each step across lanes serves several.
template <class S, std::size_t which, class T = Real<S>>
void rows(const Fold& given) {
  const Fold fold = given;
  if constexpr (which == argmax) return place_in_rows<S>(fold);
  auto* values = static_cast<T*>(fold.values);
  const auto* x = static_cast<const S*>(fold.x);
  for (std::size_t i = 0; i < fold.outputs; i += lanes_of<T>) {
    const std::size_t count = std::min(lanes_of<T>, fold.outputs - i);
    Vec<T> parts[lanes_of<T>];
    if (fold.inputs <= lanes_of<T> && count == lanes_of<T>) {
      KILN_UNROLL
      for (std::size_t j = 0; j < lanes_of<T>; ++j, x += fold.stride)
        parts[j] = first_of_row<which>(x, fold.inputs, fold.ahead).v;
    } else {
      Vec<T> each[lanes_of<T>];
      for (std::size_t j = 0; j < count; ++j, x += fold.stride)
        each[j] = of_row<which>(x, fold.inputs, fold.ahead).v;
      for (std::size_t j = count; j < lanes_of<T>; ++j) each[j] = hn::Zero(Tag<T>());
      KILN_UNROLL
      for (std::size_t j = 0; j < lanes_of<T>; ++j) parts[j] = each[j];
    }
    KILN_UNROLL
    for (std::size_t left = lanes_of<T> / 2; left > 0; left /= 2) {
      KILN_UNROLL
      for (std::size_t j = 0; j < left; ++j) {
        parts[j] =
            formula<which, Lanes<T>>(hn::ConcatEven(Tag<T>(), parts[2 * j + 1], parts[2 * j]),
                                     hn::ConcatOdd(Tag<T>(), parts[2 * j + 1], parts[2 * j]))
                .v;
      }
    }
    store(fold.is_first ? Lanes<T>(parts[0]) : formula<which, Lanes<T>>(load(values + i), parts[0]),
          values + i);
  }
}

template <std::size_t which, class S>
HWY_INLINE Lanes<Real<S>> of_column(const S* x, std::size_t count, const Fold& fold) {
  auto all = load_on(x, fold.ahead);
  for (std::size_t row = 1; row < count; ++row)
    all = formula<which>(all, load_on(x + row * fold.stride, fold.ahead));
  return all;
}

template <class S, class T = Real<S>>
HWY_INLINE void place_in_columns(const Fold& fold) {
  auto* values = static_cast<T*>(fold.values);
  for (std::size_t i = 0; i < fold.outputs; i += lanes_of<T>) {
    const S* x = static_cast<const S*>(fold.x) + i;
    const Lanes<T> best = of_column<argmax>(x, fold.inputs, fold);
    if (!fold.is_first && everywhere(best < load(values + i))) continue;
    Lanes<T> rank(0.0);
    for (std::size_t k = fold.inputs; k-- > 0;) {
      const auto each = load(x + fold.order[k].in_tile * fold.stride);
      rank = choose(each == best || isnan(each), Lanes<T>(static_cast<int>(k)), rank);
    }
    T bests[lanes_of<T>];
    hn::TFromD<BitTag<T>> ranks[lanes_of<T>];
    store(best, fold.is_first ? values + i : bests);
    hn::StoreU(hn::ConvertTo(BitTag<T>(), rank.v), BitTag<T>(), ranks);
    for (std::size_t j = 0; j < std::min(lanes_of<T>, fold.outputs - i); ++j) {
      const std::int64_t place = fold.first_place + fold.order[ranks[j]].counted;
      if (fold.is_first) {
        fold.places[i + j] = place;
      } else {
        offer(bests[j], place, values[i + j], fold.places[i + j]);
      }
    }
  }
}

// Each row has a load of its own, whose stride the processor's prefetcher learns.
template <std::size_t which, std::size_t height, bool prefetches, class S, class T = Real<S>>
HWY_INLINE void take_band(const S* x, bool starts, const Fold& fold) {
  auto* values = static_cast<T*>(fold.values);
  for (std::size_t i = 0; i < fold.outputs; i += lanes_of<T>) {
    Lanes<T> some = prefetches ? load_on(x + i, fold.ahead) : load(x + i);
    KILN_UNROLL
    for (std::size_t row = 1; row < height; ++row) {
      const S* next = x + row * fold.stride + i;
      some = formula<which>(some, prefetches ? load_on(next, fold.ahead) : load(next));
    }
    store(starts ? some : formula<which>(load(values + i), some), values + i);
  }
}

template <class S, std::size_t which, bool prefetches>
HWY_INLINE void in_bands(const Fold& fold) {
  const auto* x = static_cast<const S*>(fold.x);
  bool starts = fold.is_first;
  std::size_t left = fold.inputs;
  for (; left >= 4; left -= 4, x += 4 * fold.stride)
    take_band<which, 4, prefetches>(x, std::exchange(starts, false), fold);
  if (left == 3) take_band<which, 3, prefetches>(x, starts, fold);
  if (left == 2) take_band<which, 2, prefetches>(x, starts, fold);
  if (left == 1) take_band<which, 1, prefetches>(x, starts, fold);
}

template <class S, std::size_t which, class T = Real<S>>
void columns(const Fold& given) {
  const Fold fold = given;
  if constexpr (which == argmax) return place_in_columns<S>(fold);
  // Memory is fastest when read in order, unless rows are short, or each is a stream of its own.
  if (fold.ahead == 0 || (fold.stride * sizeof(S) > 16384 && fold.outputs * sizeof(S) > 8192))
    return in_bands<S, which, false>(fold);
  if (fold.stride * sizeof(S) <= 1024 || (fold.is_first && fold.inputs <= 4))
    return in_bands<S, which, true>(fold);
  auto* values = static_cast<T*>(fold.values);
  const auto* x = static_cast<const S*>(fold.x);
  const std::size_t reach = std::min(fold.outputs, fold.ahead / sizeof(S));
  for (std::size_t row = 0; row < fold.inputs; ++row, x += fold.stride) {
    const bool starts = fold.is_first && row == 0;
    const auto take = [&](std::size_t i, std::size_t ahead) HWY_ATTR {
      const Lanes<T> some = load_on(x + i, ahead * sizeof(S));
      store(starts ? some : formula<which>(load(values + i), some), values + i);
    };
    std::size_t i = 0;
    for (; i + reach < fold.outputs; i += lanes_of<T>) take(i, reach);
    for (; i < fold.outputs; i += lanes_of<T>) take(i, reach + fold.stride - fold.outputs);
  }
}

// Each vector of columns stays in registers until its last row.
template <class S, std::size_t which, class T = Real<S>>
void groups(const Fold& given) {
  const Fold fold = given;
  auto* values = static_cast<T*>(fold.values);
  const auto* x = static_cast<const S*>(fold.x);
  const std::size_t odd = (fold.inputs - 1) % 4 + 1;
  for (const T* end = values + fold.outputs; values < end; values += fold.width) {
    for (std::size_t i = 0; i < fold.width; i += lanes_of<T>) {
      Lanes<T> all = of_column<which>(x + i, odd, fold);
      for (std::size_t row = odd; row < fold.inputs; row += 4)
        all = formula<which>(all, of_column<which>(x + i + row * fold.stride, 4, fold));
      if (!fold.is_first) {
        const Lanes<T> before = load(values + i);
        all = choose({hn::FirstN(Tag<T>(), std::min(fold.width - i, lanes_of<T>))},
                     formula<which>(before, all), before);
      }
      store(all, values + i);
    }
    x += fold.next_group;
  }
}

template <class S, class T = Real<S>>
void finish(void* z, const void* values, std::size_t count, double divisor) {
  for (std::size_t i = 0; i < count; i += lanes_of<T>) {
    Lanes<T> some = load(static_cast<const T*>(values) + i);
    if (divisor != 1) some = some / Lanes<T>(divisor);
    if (i + lanes_of<T> <= count) {
      store(some, static_cast<S*>(z) + i);
    } else {
      store_first(narrowed<S>(some), WordTag<S>(), static_cast<Word<S>*>(z) + i, count - i);
    }
  }
}

template <class S, std::size_t which>
constexpr FoldLoops loops_for() {
  if constexpr (operations[which].kind == Kind::reduction)
    return {rows<S, which>, columns<S, which>, groups<S, which>, finish<S>};
  return {};
}

template <class S, std::size_t... which>
FoldLoops pick(std::size_t operation, std::index_sequence<which...> /*all*/) {
  return std::array{loops_for<S, which>()...}.at(operation);
}

FoldLoops loops_of(std::size_t operation, Type type) {
  const auto all = std::make_index_sequence<operations.size()>();
  if (type == Type::f16) return pick<Half>(operation, all);
  return type == Type::f32 ? pick<float>(operation, all) : pick<double>(operation, all);
}

}  // namespace kiln::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::tensor {

HWY_EXPORT(loops_of);

FoldLoops fold_loops(std::size_t operation, Type type) {
  return HWY_DYNAMIC_DISPATCH(loops_of)(operation, type);
}

}  // namespace kiln::tensor
#endif
