#include "workloads/tensor/engine.hpp"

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

std::size_t threads_for(const DeviceInfo& device, const Problem& problem) {
  // About a microsecond of additions.
  constexpr double bytes_each = 48 << 10;
  const Dims dims = in_order_of(problem.dims, of_x);
  const bool is_plain = dims.size() == 1 && problem.step == 1;
  const double cost = problem.operation().cost + (is_plain ? 0 : 1);
  const double bytes =
      static_cast<double>(volume(dims)) * (problem.type == Type::f64 ? 8 : 4) * cost;
  return static_cast<std::size_t>(
      std::clamp(bytes / bytes_each, 1.0, static_cast<double>(device.lanes())));
}

}  // namespace kiln::tensor
