#include "workloads/burn/probes.hpp"

#include <vector>

#include "measure/statistics.hpp"
#include "simd/fma.hpp"

namespace kiln::burn {
namespace {

double saturate(Lane& lane, Type type) {
  const simd::FmaRun run = simd::saturate_fma(type, 1 << 14);
  if (!run.right) {
    lane.fault([&] {
      return Mismatch{"a chain of multiply-adds ended on the wrong value", 0, 0, 0, lane.index()};
    });
  }
  return run.operations;
}

}  // namespace

void run_at_peak(Lane& lane, Type type) {
  lane.start();
  do {
    lane.credit(saturate(lane, type), lane.index());
    lane.beat();
  } while (lane.remaining() > 0);
  lane.stop();
}

CoreSpeed measure_core(Lane& lane) {
  const auto speed_of = [&](const auto& slice) {
    const double began = lane.elapsed();
    slice();
    lane.beat();
    return 1 / (lane.elapsed() - began);
  };
  std::vector<double> vector;
  std::vector<double> clock;
  lane.start();
  while (lane.remaining() > 0 || vector.size() < 16) {
    vector.push_back(speed_of([&] { saturate(lane, Type::f64); }));
    clock.push_back(speed_of([] { simd::run_dependent_chain(1 << 16); }));
  }
  return {quantile(vector, 0.95), quantile(clock, 0.95)};
}

}  // namespace kiln::burn
