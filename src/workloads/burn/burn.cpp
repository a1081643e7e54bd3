#include "workloads/burn/burn.hpp"

#include "simd/data.hpp"

namespace kiln::burn {

std::unique_ptr<Burn> make_burn(const Step& step, const DeviceInfo& device, std::uint64_t seed) {
  // The key does not depend on the step's place in a run, so a replay can run the step alone.
  const Setting setting{step, device, derive(seed, static_cast<u64>(step.workload))};
  switch (step.workload) {
    case Workload::gemm:
      return device.is_cpu() ? make_gemm_on_cores(setting) : make_gemm_on_device(setting);
    case Workload::stream:
      return make_stream(setting);
    default:
      return make_patterns(setting);
  }
}

}  // namespace kiln::burn
