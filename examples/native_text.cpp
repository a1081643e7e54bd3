// Kernels in CUDA C++ and OpenCL C, with an axis that sets a define and the size of a group.
// The CPU has no form of them, and is skipped.
#include <kiln/benchmark.hpp>

#include "kernels/reverse.hpp"

const kiln::Count tiles{"tiles", {4096}};
const kiln::Count group{"group", {64, 256}};

void reverse(kiln::State& state) {
  const std::size_t size = state[group];
  const std::size_t n = state[tiles] * size;
  kiln::Kernel& kernel = state.kernel(kiln::kernels::reverse, {{"GROUP", std::to_string(size)}});
  const auto x = state.input<int>("x", n, [](std::size_t i) { return i; });
  const auto z = state.output<int>("z", n);

  state.work({.bytes = 8 * static_cast<double>(n)});
  state.time([&] { kernel({n / size, size}, {z, x}); });
  state.check(z, [&](std::size_t i) { return i / size * size + size - 1 - i % size; });
}

kiln::Suite kiln_benchmarks() { return {{"reverse", reverse, {tiles, group}}}; }
