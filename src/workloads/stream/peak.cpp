#include "kernel_text/peak.hpp"
#include "simd/fma.hpp"
#include "workloads/stream/limits.hpp"

namespace kiln::limits {
namespace {

const Choice both_types{"type", {"f64", "f32"}};

void peak_on_cpu(State& state, Type type) {
  constexpr std::size_t steps = 1 << 15;
  const std::size_t threads = state.device().lanes();
  const auto right = state.output<u64>("z", threads);
  state.work(
      {simd::saturate_fma(type, 1).operations * steps * static_cast<double>(threads), 0, 0, type});
  state.time_on_threads([&](std::size_t thread) {
    right.host()[thread] = simd::saturate_fma(type, steps).right ? 1 : 0;
  });
  state.check(right, [](std::size_t) { return 1; });
}

template <class T>
void peak_on_device(State& state) {
  const DeviceInfo& device = state.device();
  const std::size_t lanes = vector_lanes(device, type_of<T>);
  // A CPU hides its latency in one thread's chains, and a GPU in its many threads.
  const std::size_t chains = device.runs_on_host ? 12 : 2;
  const u32 steps = device.runs_on_host ? 1 << 15 : 1 << 11;
  Program program = vector_program("peak_fma", kernel_text::peak, device, type_of<T>);
  program.defines["CHAINS"] = std::to_string(chains);
  Kernel& kernel = state.kernel(program.source, program.defines);
  const Grid grid{std::size_t{32} * std::max(device.compute_units, 1U),
                  state.grid(kernel, 1).group_size};
  const auto z = state.output<T>("z", grid.groups * grid.group_size);
  const std::size_t values = lanes * chains;
  state.work({2.0 * steps * static_cast<double>(values * z.size()), 0, 0, type_of<T>});
  state.time([&] { kernel(grid, {z, steps, T{1}}); });
  state.check(z, [&](std::size_t i) {
    return values * (values - 1) / 2 + values * (steps + i % grid.group_size % 2);
  });
}

}  // namespace

Benchmark peak_fma() {
  const auto run = [](State& state) {
    const Type type = type_named(state[both_types]).value();
    if (state.device().is_cpu()) return peak_on_cpu(state, type);
    type == Type::f64 ? peak_on_device<double>(state) : peak_on_device<float>(state);
  };
  return {"peak.fma", run, {both_types}, "Multiply-adds in registers, on every vector unit"};
}

}  // namespace kiln::limits
