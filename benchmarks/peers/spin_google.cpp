#include <benchmark/benchmark.h>

#include "spin.hpp"

int main(int argc, char** argv) {
  auto* spin = benchmark::RegisterBenchmark("spin", [](benchmark::State& state) {
    const auto steps = static_cast<std::size_t>(state.range(0));
    for ([[maybe_unused]] auto iteration : state) kiln::simd::run_dependent_chain(steps);
  });
  for (const std::int64_t steps : kiln::peer::spin_steps()) spin->Arg(steps);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
