// An ordinary Google Benchmark function, registered once and run on each backend.
#include <cmath>
#include <kiln/google_benchmark.hpp>

#include "kernels/znormalize.hpp"

namespace adapter = kiln::google_benchmark;

void znormalize(benchmark::State& state) {
  const auto length = static_cast<std::uint32_t>(state.range(0));
  const auto count = static_cast<std::size_t>(state.range(1));
  // Each series is a ramp, from its own start and with its own slope.
  std::vector<float> values;
  for (std::size_t i = 0; i < length * count; ++i)
    values.push_back(static_cast<float>(i / length % 7 + i % length * (1 + i / length % 3)));
  const std::size_t bytes = values.size() * sizeof(float);

  kiln::Queue& queue = adapter::queue();
  const auto x = queue.allocate(bytes, kiln::Placement::device);
  const auto z = queue.allocate(bytes, kiln::Placement::device);
  queue.upload(*x, 0, values.data(), bytes);
  const auto kernel = queue.compile({kiln::kernels::znormalize});
  kiln::Grid grid = kiln::grid_for(adapter::device(), *kernel,
                                   adapter::device().runs_on_host ? values.size() : count);
  const auto launch = [&] { (*kernel)(grid, {*z, *x, length, count}); };
  // A driver may compile at the first launch.
  launch();
  queue.upload(*z, 0, values.data(), bytes);

  for ([[maybe_unused]] auto iteration : state) launch();
  state.SetBytesProcessed(state.iterations() * 2 * static_cast<std::int64_t>(bytes));

  queue.download(values.data(), *z, 0, bytes);
  const double deviation = std::sqrt((1.0 * length * length - 1) / 12);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double expected = (static_cast<double>(i % length) - (length - 1) / 2.0) / deviation;
    if (!(std::abs(values[i] - expected) < 1e-3)) return state.SkipWithError("wrong result");
  }
}

int main(int argc, char** argv) {
  adapter::Runner runner(argc, argv);
  runner.add("znormalize", znormalize, [](auto* benchmark) {
    benchmark->Ranges({{64, 4096}, {16, 512}})->Unit(benchmark::kMicrosecond);
  });
  return runner.run();
}
