// Vector helpers for each target: partial vectors, and complex numbers as pairs of lanes.
#if defined(KILN_SIMD_PAIRS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KILN_SIMD_PAIRS_INL
#undef KILN_SIMD_PAIRS_INL
#else
#define KILN_SIMD_PAIRS_INL
#endif

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;
template <class T>
constexpr std::size_t lanes = hn::MaxLanes(hn::ScalableTag<T>());

/// Loads and stores the first `count` lanes, and touches no memory past them.
template <class T>
class Partial {
 public:
#if HWY_TARGET <= HWY_AVX3
  HWY_INLINE explicit Partial(std::size_t count) : m_mask(hn::FirstN(d, count)) {}
  HWY_INLINE Vector<T> load(const T* from) const { return hn::MaskedLoad(m_mask, d, from); }
  HWY_INLINE void store(Vector<T> value, T* to) const { hn::BlendedStore(value, m_mask, d, to); }

 private:
  hn::Mask<hn::ScalableTag<T>> m_mask;
#else
  HWY_INLINE explicit Partial(std::size_t count) : m_count(count) {}
  HWY_INLINE Vector<T> load(const T* from) const {
    if (m_count == lanes<T>) return hn::LoadU(d, from);
    HWY_ALIGN T values[lanes<T>];
    for (std::size_t i = 0; i < lanes<T>; ++i) values[i] = i < m_count ? from[i] : 0;
    return hn::Load(d, values);
  }
  HWY_INLINE void store(Vector<T> value, T* to) const {
    HWY_ALIGN T values[lanes<T>];
    hn::Store(value, d, values);
    for (std::size_t i = 0; i < lanes<T>; ++i) {
      if (i < m_count) to[i] = values[i];
    }
  }

 private:
  std::size_t m_count;
#endif
  static constexpr hn::ScalableTag<T> d{};
};

/// i times each pair: (re, im) becomes (-im, re).
template <class T>
HWY_INLINE Vector<T> times_i(Vector<T> pairs) {
  const hn::ScalableTag<T> d;
  return hn::Xor(hn::Reverse2(d, pairs), hn::OddEven(hn::Zero(d), hn::SignBit(d)));
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
