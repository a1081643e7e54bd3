#include "simd/sweeps.hpp"

#include <hwy/cache_control.h>

#include "simd/data.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sweeps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<u64> words_tag;
constexpr u32 step = hn::MaxLanes(words_tag);
using Words = hn::Vec<hn::ScalableTag<u64>>;

// Sums `checksum_term` over vectors that come in order.
class Checksum {
 public:
  HWY_INLINE Checksum() : m_sum(hn::Zero(words_tag)) {
    HWY_ALIGN u64 places[step];
    for (u32 i = 0; i < step; ++i) places[i] = (i + 1) * golden_ratio();
    m_place = hn::Load(words_tag, places);
  }

  HWY_INLINE void add(Words words) {
    const hn::Repartition<u32, hn::ScalableTag<u64>> halves;
    const Words placed = hn::Add(words, m_place);
    const Words high = hn::ShiftRight<32>(placed);
    m_sum = hn::Add(m_sum, hn::MulEven(hn::BitCast(halves, placed), hn::BitCast(halves, high)));
  }
  HWY_INLINE void advance() {
    m_place = hn::Add(m_place, hn::Set(words_tag, step * golden_ratio()));
  }
  [[nodiscard]] HWY_INLINE u64 total() const {
    // Not SumOfLanes, which GCC's headers do in signed arithmetic.
    HWY_ALIGN u64 lanes[step];
    hn::Store(m_sum, words_tag, lanes);
    u64 sum = 0;
    for (const u64 lane : lanes) sum += lane;
    return sum;
  }

 private:
  Words m_sum;
  Words m_place;
};

template <class T, Stores stores>
u64 triad_as(const Triad triad) {
  const hn::ScalableTag<T> d;
  const auto scalar = hn::Set(d, static_cast<T>(triad.scalar));
  Checksum checksum;
  for (std::size_t i = 0; i < triad.words; i += step) {
    const Words x = hn::Load(words_tag, triad.x + i);
    const Words y = hn::Load(words_tag, triad.y + i);
    const Words z =
        hn::BitCast(words_tag, hn::MulAdd(scalar, hn::BitCast(d, y), hn::BitCast(d, x)));
    if constexpr (stores == Stores::non_temporal) hn::Stream(z, words_tag, triad.z + i);
    if constexpr (stores == Stores::cached) hn::Store(z, words_tag, triad.z + i);
    checksum.add(x);
    checksum.add(y);
    checksum.advance();
  }
  return checksum.total();
}

template <Stores stores>
u64 triad_storing(const Triad& triad) {
  return triad.type == Type::f64 ? triad_as<double, stores>(triad) : triad_as<float, stores>(triad);
}

u64 any_triad(const Triad& triad) {
  if (triad.stores == Stores::non_temporal) return triad_storing<Stores::non_temporal>(triad);
  if (triad.stores == Stores::cached) return triad_storing<Stores::cached>(triad);
  return triad_as<double, Stores::none>(triad);
}

u64 replace(u64* block, u32 words, Pattern from, Pattern to) {
  const Words from_salt = hn::Set(words_tag, from.salt);
  const Words to_salt = hn::Set(words_tag, to.salt);
  Checksum checksum;
  for (std::size_t i = 0; i < words; i += step) {
    const Words held = hn::Load(words_tag, block + i);
    const Words unsalted = hn::Xor(held, from_salt);
    const auto right = hn::Eq(unsalted, hn::Load(words_tag, from.base + i));
    const Words next = hn::Xor(hn::Load(words_tag, to.base + i), to_salt);
    hn::Store(hn::IfThenElse(right, next, held), words_tag, block + i);
    checksum.add(unsalted);
    checksum.advance();
  }
  return checksum.total();
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(any_triad);
HWY_EXPORT(replace);

u64 checked_triad(const Triad& triad) { return HWY_DYNAMIC_DISPATCH(any_triad)(triad); }

void finish_stores() { hwy::FlushStream(); }

u64 replace_pattern(u64* block, u32 words, Pattern from, Pattern to) {
  return HWY_DYNAMIC_DISPATCH(replace)(block, words, from, to);
}

void write_pattern(u64* block, u32 words, Pattern pattern) {
  for (u32 i = 0; i < words; ++i) block[i] = pattern.base[i] ^ pattern.salt;
}

}  // namespace kiln::simd
#endif
