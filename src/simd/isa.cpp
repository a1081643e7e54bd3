#include "simd/isa.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <cstdint>

#include "kiln/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/isa.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {

std::int64_t running_target() { return HWY_TARGET; }

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(running_target);

namespace {

std::string name_of_target(std::int64_t target) {
  switch (target) {
    case HWY_AVX3:
      return "avx512";
    case HWY_AVX2:
      return "avx2";
    case HWY_SSE4:
      return "sse4";
    case HWY_NEON:
      return "neon";
    default:
      return "generic";
  }
}

// Asked once, since asking makes Highway dispatch to the best target again, disabled or not.
const std::vector<std::int64_t>& targets() {
  static const auto all = hwy::SupportedAndGeneratedTargets();
  return all;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : targets()) names.push_back(name_of_target(target));
  return names;
}

std::string instruction_set() { return name_of_target(HWY_DYNAMIC_DISPATCH(running_target)()); }

void use_instruction_set(std::string_view name) {
  for (const std::int64_t target : targets()) {
    if (name_of_target(target) != name) continue;
    // Better targets have lower bits.
    hwy::DisableTargets(target - 1);
    return;
  }
  throw Untestable(fmt::format("the instruction set '{}' is not among this processor's: {}", name,
                               fmt::join(instruction_sets(), ", ")));
}

}  // namespace kiln::simd
#endif
