// One benchmark for the CPU, CUDA and OpenCL.
#include "kernels/saxpy.hpp"

#include <kiln/benchmark.hpp>

const kiln::Count length{"n", {1000, 1 << 20, 1 << 24}};

void saxpy(kiln::State& state) {
  const std::size_t n = state[length];
  const auto x_at = [](std::size_t i) { return static_cast<float>(i % 1021); };
  const auto y_at = [](std::size_t i) { return static_cast<float>(i % 127 + 1); };
  const auto x = state.input<float>("x", n, x_at);
  const auto y = state.input<float>("y", n, y_at);
  const auto z = state.output<float>("z", n);
  kiln::Kernel& kernel = state.kernel(kiln::kernels::saxpy);
  const kiln::Grid grid = state.grid(kernel, n);

  state.work({.flops = 2 * static_cast<double>(n), .bytes = 12 * static_cast<double>(n)});
  state.time([&] { kernel(grid, {z, x, y, 2.0F, n}); });
  state.check(z, [&](std::size_t i) { return 2 * x_at(i) + y_at(i); });
}

kiln::Suite kiln_benchmarks() { return {{"saxpy", saxpy, {length}}}; }
