#include "simd/fma.hpp"

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/fma.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
FmaRun saturate(std::size_t steps) {
  constexpr std::size_t chains = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 24 : 12;
  const hn::ScalableTag<T> d;
  // Read from memory, so that the compiler cannot drop the multiplication by it.
  const volatile T opaque_one = 1;
  const auto one = hn::Set(d, T{opaque_one});
  hn::Vec<decltype(d)> chain[chains];
  KILN_UNROLL
  for (std::size_t i = 0; i < chains; ++i) chain[i] = hn::Set(d, static_cast<T>(i));
  for (std::size_t step = 0; step < steps; ++step) {
    KILN_UNROLL
    for (std::size_t i = 0; i < chains; ++i) chain[i] = hn::MulAdd(chain[i], one, one);
  }
  bool right = true;
  KILN_UNROLL
  for (std::size_t i = 0; i < chains; ++i) {
    right = hn::AllTrue(d, hn::Eq(chain[i], hn::Set(d, static_cast<T>(i + steps)))) && right;
  }
  return {static_cast<double>(2 * chains * hn::Lanes(d) * steps), right};
}

FmaRun saturate_any(Type type, std::size_t steps) {
  return type == Type::f64 ? saturate<double>(steps) : saturate<float>(steps);
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(saturate_any);

FmaRun saturate_fma(Type type, std::size_t steps) {
  return HWY_DYNAMIC_DISPATCH(saturate_any)(type, steps);
}

void run_dependent_chain(std::size_t steps) {
  u64 value = 3;
  for (std::size_t step = 0; step < steps; ++step) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

}  // namespace kiln::simd
#endif
