#include "simd/isa.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/highway.h>
#include <hwy/targets.h>

#include <cstdint>

#include "kiln/error.hpp"

namespace kiln::simd {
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

std::string instruction_set() {
  return name_of_target(hwy::SupportedAndGeneratedTargets().front());
}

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
