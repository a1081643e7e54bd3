#include <numeric>

#include "kernel_text/latency.hpp"
#include "kiln/host_form.hpp"
#include "workloads/stream/limits.hpp"

namespace kiln::limits {
namespace {

#include "workloads/stream/latency.kernel.h"

const Count footprint =
    Count{"bytes", powers_of_two(12, 30, 2), {1 << 14, 1 << 19, 1 << 23, 1 << 28}}.within(
        128, INT64_MAX);

void launches(State& state) {
  Kernel& kernel = state.kernel({"count_launch", kernel_text::latency, item_kernel<count_launch>});
  // On the CPU, every thread is woken.
  const Grid grid{state.device().lanes(), 1};
  const auto counts = state.running<u64>("z", 16 * grid.groups, [](std::size_t) { return 0; });
  state.time([&] {
    kernel(grid, {counts});
    state.queue().finish();
  });
  state.check(counts, [&](std::size_t i) { return i % 16 == 0 ? state.iterations() : 0; });
}

void loads(State& state) {
  // Some CPUs fetch lines in pairs.
  constexpr std::size_t words_apart = 16;
  constexpr u32 hops = 1 << 14;
  const std::size_t stops = state[footprint] / (words_apart * sizeof(u64));
  state.require_bytes(1.125 * static_cast<double>(state[footprint]));
  // One cycle through all stops, in an order that no prefetcher can follow.
  std::vector<u64> order(stops);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = stops; i > 1; --i)
    std::swap(order[i - 1], order[derive(state.seed(), i) % i]);
  std::vector<u64> after(stops);
  for (std::size_t i = 0; i < stops; ++i) after[order[i]] = order[(i + 1) % stops] * words_apart;

  Kernel& kernel = state.kernel({"chase", kernel_text::latency, item_kernel<chase>});
  const auto next = state.input<u64>("x", stops * words_apart,
                                     [&](std::size_t i) { return after[i / words_apart]; });
  const auto place =
      state.running<u64>("z", 1, [&](std::size_t) { return order[0] * words_apart; });
  // An odd count of hops, or a cycle that divides it would end where it began.
  state.work({.items = 1});
  state.time([&] { kernel({1, 1}, {place, next, hops + 1}); }, hops + 1);
  state.check(place, [&](std::size_t) {
    return order[state.iterations() * (hops + 1) % stops] * words_apart;
  });
}

}  // namespace

Benchmark launch_latency() {
  return {"latency.launch", launches, {}, "From launching a tiny kernel to seeing it done"};
}

Benchmark memory_latency() {
  return {"latency.memory",
          loads,
          {footprint},
          "One load that depends on the last, at random in so many bytes"};
}

}  // namespace kiln::limits
