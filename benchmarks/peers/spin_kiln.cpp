#include "kiln/benchmark.hpp"
#include "spin.hpp"

kiln::Suite kiln_benchmarks() {
  const kiln::Count steps{"steps", kiln::peer::spin_steps()};
  const auto spin = [steps](kiln::State& state) {
    state.time([count = state[steps]] { kiln::simd::run_dependent_chain(count); });
  };
  return {{"spin", spin, {steps}}, {"empty", [](kiln::State& state) { state.time([] {}); }}};
}
