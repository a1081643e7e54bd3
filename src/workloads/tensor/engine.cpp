#include "workloads/tensor/engine.hpp"

#include "system/clock.hpp"

namespace kiln::tensor {

std::vector<Operand> transposed_inputs(const Dims& dims) {
  std::vector<Operand> inputs;
  for (const Operand input : {of_x, of_y}) {
    std::size_t repeats = 1;
    for (const Dim& dim : dims) repeats *= dim.strides[input] == 0 ? dim.size : 1;
    if (is_transposed(dims, input) && repeats <= 64) inputs.push_back(input);
  }
  return inputs;
}

Dims map_dims(const Problem& problem) {
  Dims dims = problem.dims;
  for (Dim& dim : dims) {
    if (!problem.reads(of_x)) dim.strides[of_x] = dim.strides[of_z];
  }
  return in_order_of(dims, of_z);
}

std::size_t threads_for(State& state, const Problem& problem) {
  const std::size_t lanes = state.device().lanes();
  if (lanes == 1) return 1;
  // This differs tenfold between machines, and with where a virtual machine's cores are placed.
  std::array<double, 15> wakings{};
  for (double& seconds : wakings) {
    const double began = now();
    state.on_threads(2, [](std::size_t) {});
    seconds = now() - began;
  }
  std::ranges::sort(wakings);
  constexpr double seconds_per_byte = 5e-12;
  const bool is_plain = in_order_of(problem.dims, of_x).size() == 1 && problem.step == 1;
  const double cost = (problem.operation().cost + (is_plain ? 0 : 1)) *
                      static_cast<double>(std::min<std::size_t>(problem.step, 4));
  const double seconds = problem.bytes() * cost * seconds_per_byte;
  return static_cast<std::size_t>(std::clamp(seconds / (1.25 * wakings[wakings.size() / 2] + 1e-7),
                                             1.0, static_cast<double>(lanes)));
}

}  // namespace kiln::tensor
