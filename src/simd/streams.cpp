#include "simd/streams.hpp"

#include <hwy/cache_control.h>

#include <array>
#include <cstdint>

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/streams.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <Stream which, class D, class T>
HWY_INLINE hn::Vec<D> value_at(D d, const StreamArgs<T>& args, std::size_t i) {
  const auto x = hn::LoadU(d, args.x + i);
  if constexpr (which == Stream::copy) {
    return x;
  } else if constexpr (which == Stream::scale) {
    return hn::Mul(hn::Set(d, args.scalar), x);
  } else if constexpr (which == Stream::add) {
    return hn::Add(x, hn::LoadU(d, args.y + i));
  } else {
    return hn::MulAdd(hn::Set(d, args.scalar), hn::LoadU(d, args.y + i), x);
  }
}

template <class T, Stream which, bool past_cache>
void transform(const StreamArgs<T>& given) {
  const StreamArgs<T> args = given;
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 1> one;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  std::size_t i = 0;
  if constexpr (past_cache) {
    for (; i < args.count && reinterpret_cast<std::uintptr_t>(args.z + i) % 64 != 0; ++i)
      hn::StoreU(value_at<which>(one, args, i), one, args.z + i);
  }
  for (; i + 4 * lanes <= args.count; i += 4 * lanes) {
    hn::Vec<decltype(d)> values[4];
    KILN_UNROLL
    for (std::size_t j = 0; j < 4; ++j) values[j] = value_at<which>(d, args, i + j * lanes);
    KILN_UNROLL
    for (std::size_t j = 0; j < 4; ++j) {
      if constexpr (past_cache) {
        hn::Stream(values[j], d, args.z + i + j * lanes);
      } else {
        hn::StoreU(values[j], d, args.z + i + j * lanes);
      }
    }
  }
  for (; i + lanes <= args.count; i += lanes)
    hn::StoreU(value_at<which>(d, args, i), d, args.z + i);
  for (; i < args.count; ++i) hn::StoreU(value_at<which>(one, args, i), one, args.z + i);
  if constexpr (past_cache) hwy::FlushStream();
}

template <class T>
void dot(const StreamArgs<T>& args) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  const T* x = args.x;
  const T* y = args.y;
  std::size_t left = args.count;
  for (; left >= 4 * lanes; left -= 4 * lanes, x += 4 * lanes, y += 4 * lanes) {
    KILN_UNROLL
    for (std::size_t j = 0; j < 4; ++j)
      sums[j] = hn::MulAdd(hn::LoadU(d, x + j * lanes), hn::LoadU(d, y + j * lanes), sums[j]);
  }
  for (; left >= lanes; left -= lanes, x += lanes, y += lanes)
    sums[0] = hn::MulAdd(hn::LoadU(d, x), hn::LoadU(d, y), sums[0]);
  T sum =
      hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
  for (std::size_t i = 0; i < left; ++i) sum += x[i] * y[i];
  *args.z = sum;
}

template <class T, bool past_cache>
StreamLoop<T> pick(Stream which) {
  const std::array<StreamLoop<T>, 5> loops{
      transform<T, Stream::copy, past_cache>, transform<T, Stream::scale, past_cache>,
      transform<T, Stream::add, past_cache>, transform<T, Stream::triad, past_cache>, dot<T>};
  return loops.at(static_cast<std::size_t>(which));
}

StreamLoop<double> loop_f64(Stream which, bool past_cache) {
  return past_cache ? pick<double, true>(which) : pick<double, false>(which);
}
StreamLoop<float> loop_f32(Stream which, bool past_cache) {
  return past_cache ? pick<float, true>(which) : pick<float, false>(which);
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(loop_f64);
HWY_EXPORT(loop_f32);

template <>
StreamLoop<double> stream_loop(Stream which, bool past_cache) {
  return HWY_DYNAMIC_DISPATCH(loop_f64)(which, past_cache);
}

template <>
StreamLoop<float> stream_loop(Stream which, bool past_cache) {
  return HWY_DYNAMIC_DISPATCH(loop_f32)(which, past_cache);
}

}  // namespace kiln::simd
#endif
