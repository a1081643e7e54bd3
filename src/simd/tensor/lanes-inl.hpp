// A Highway vector with the operators that formulas use, and its way to and from memory.
#if defined(KILN_TENSOR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef KILN_TENSOR_LANES
#undef KILN_TENSOR_LANES
#else
#define KILN_TENSOR_LANES
#endif

#include <hwy/highway.h>

#include <cstring>

#include "simd/tensor/operation.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::tensor::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr std::size_t lanes_of = hn::MaxLanes(Tag<T>());

template <class T>
struct Lanes {
  HWY_INLINE Lanes(Vec<T> all) : v(all) {}
  HWY_INLINE explicit Lanes(double each) : v(hn::Set(Tag<T>(), static_cast<T>(each))) {}
  Vec<T> v;
};

template <class T>
struct Which {
  hn::Mask<Tag<T>> m;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_OF_TWO(To, name, From, ...)        \
  template <class T>                            \
  HWY_INLINE To<T> name(From<T> a, From<T> b) { \
    return {__VA_ARGS__};                       \
  }
#define KILN_OF_ONE(To, name, ...)    \
  template <class T>                  \
  HWY_INLINE To<T> name(Lanes<T> a) { \
    return {__VA_ARGS__};             \
  }
// NOLINTEND(bugprone-macro-parentheses)
KILN_OF_TWO(Lanes, operator+, Lanes, hn::Add(a.v, b.v))
KILN_OF_TWO(Lanes, operator-, Lanes, hn::Sub(a.v, b.v))
KILN_OF_TWO(Lanes, operator*, Lanes, hn::Mul(a.v, b.v))
KILN_OF_TWO(Lanes, copysign, Lanes, hn::CopySign(a.v, b.v))
KILN_OF_TWO(Which, operator<, Lanes, hn::Lt(a.v, b.v))
KILN_OF_TWO(Which, operator<=, Lanes, hn::Le(a.v, b.v))
KILN_OF_TWO(Which, operator>, Lanes, hn::Gt(a.v, b.v))
KILN_OF_TWO(Which, operator==, Lanes, hn::Eq(a.v, b.v))
// Highway's own is false for NaN on some processors.
KILN_OF_TWO(Which, operator!=, Lanes, hn::Not(hn::Eq(a.v, b.v)))
KILN_OF_TWO(Which, operator&&, Which, hn::And(a.m, b.m))
KILN_OF_TWO(Which, operator||, Which, hn::Or(a.m, b.m))
KILN_OF_ONE(Which, isnan, hn::IsNaN(a.v))
KILN_OF_ONE(Lanes, fabs, hn::Abs(a.v))
KILN_OF_ONE(Lanes, sqrt, hn::Sqrt(a.v))
// Highway's emulation loses the sign of a zero, and in some versions x / 0 is 0.
#if HWY_TARGET == HWY_EMU128
KILN_OF_TWO(Lanes, operator/, Lanes,
            hn::IfThenElse(hn::Eq(b.v, hn::Zero(Tag<T>())),
                           hn::Mul(a.v, hn::CopySign(hn::Inf(Tag<T>()), b.v)), hn::Div(a.v, b.v)))
KILN_OF_ONE(Lanes, floor, hn::CopySign(hn::Floor(a.v), a.v))
KILN_OF_ONE(Lanes, trunc, hn::CopySign(hn::Trunc(a.v), a.v))
#else
KILN_OF_TWO(Lanes, operator/, Lanes, hn::Div(a.v, b.v))
KILN_OF_ONE(Lanes, floor, hn::Floor(a.v))
KILN_OF_ONE(Lanes, trunc, hn::Trunc(a.v))
#endif
#undef KILN_OF_ONE
#undef KILN_OF_TWO

template <class T>
HWY_INLINE Lanes<T> choose(Which<T> condition, Lanes<T> then, Lanes<T> otherwise) {
  return hn::IfThenElse(condition.m, then.v, otherwise.v);
}
// x86's own give b if either is NaN, and are quicker than the formulas' comparison.
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
template <class T>
HWY_INLINE Lanes<T> smaller(Lanes<T> a, Lanes<T> b) {
  return choose<T>(isnan(a), a, hn::Min(a.v, b.v));
}
template <class T>
HWY_INLINE Lanes<T> larger(Lanes<T> a, Lanes<T> b) {
  return choose<T>(isnan(a), a, hn::Max(a.v, b.v));
}
#endif
template <class T>
HWY_INLINE bool anywhere(Which<T> condition) {
  return !hn::AllFalse(Tag<T>(), condition.m);
}
template <class T>
HWY_INLINE bool everywhere(Which<T> condition) {
  return hn::AllTrue(Tag<T>(), condition.m);
}

// As many elements as `Lanes<Real<S>>` has, as they lie in memory.
template <class S>
using Word = hwy::UnsignedFromSize<sizeof(S)>;
template <class S>
using WordTag = hn::Rebind<Word<S>, Tag<Real<S>>>;
template <class S>
using Words = hn::Vec<WordTag<S>>;

// Where the processor cannot convert halves, Highway's stand-in neither rounds nor knows infinity.
constexpr bool converts_halves = HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SSE4;

template <class S>
HWY_INLINE Lanes<Real<S>> widened(Words<S> words) {
  const Tag<Real<S>> d;
  if constexpr (!std::is_same_v<S, Half>) {
    return hn::BitCast(d, words);
  } else if constexpr (converts_halves) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(d)>(), words));
  } else {
    Word<S> bits[lanes_of<float>];
    Real<S> each[lanes_of<float>];
    hn::StoreU(words, WordTag<S>(), bits);
    for (std::size_t i = 0; i < lanes_of<float>; ++i)
      each[i] = static_cast<float>(std::bit_cast<S>(bits[i]));
    return hn::LoadU(d, each);
  }
}

template <class S>
HWY_INLINE Words<S> narrowed(Lanes<Real<S>> values) {
  const Tag<Real<S>> d;
  if constexpr (!std::is_same_v<S, Half>) {
    return hn::BitCast(WordTag<S>(), values.v);
  } else if constexpr (converts_halves) {
    return hn::BitCast(WordTag<S>(),
                       hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), values.v));
  } else {
    Word<S> bits[lanes_of<float>];
    Real<S> each[lanes_of<float>];
    hn::StoreU(values.v, d, each);
    for (std::size_t i = 0; i < lanes_of<float>; ++i) bits[i] = S(each[i]).bits;
    return hn::LoadU(WordTag<S>(), bits);
  }
}

template <class S>
HWY_INLINE Words<S> load_words(const S* from) {
  return hn::LoadU(WordTag<S>(), reinterpret_cast<const Word<S>*>(from));
}
template <class S>
HWY_INLINE Lanes<Real<S>> load(const S* from) {
  return widened<S>(load_words(from));
}
template <class S>
HWY_INLINE void store(Lanes<Real<S>> values, S* to) {
  hn::StoreU(narrowed<S>(values), WordTag<S>(), reinterpret_cast<Word<S>*>(to));
}

// These two touch the first `count` elements alone, since the next may be another thread's.
template <class S>
HWY_INLINE Lanes<Real<S>> load_first(const S* from, std::size_t count) {
  const WordTag<S> d;
#if HWY_MEM_OPS_MIGHT_FAULT
  Word<S> some[hn::MaxLanes(d)] = {};
  std::memcpy(some, from, count * sizeof(S));
  const auto words = hn::LoadU(d, some);
#else
  const auto words =
      hn::MaskedLoad(hn::FirstN(d, count), d, reinterpret_cast<const Word<S>*>(from));
#endif
  // One is in every function's domain, so the other lanes take no slow path.
  return choose({hn::FirstN(Tag<Real<S>>(), count)}, widened<S>(words), Lanes<Real<S>>(1));
}

template <class D>
HWY_INLINE void store_first(hn::Vec<D> words, D d, hn::TFromD<D>* to, std::size_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  hn::TFromD<D> some[hn::MaxLanes(d)];
  hn::StoreU(words, d, some);
  std::memcpy(to, some, count * sizeof some[0]);
#else
  hn::BlendedStore(words, hn::FirstN(d, count), d, to);
#endif
}

}  // namespace kiln::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
