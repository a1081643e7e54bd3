// Turns a problem into a call that does it once, on any device.
#pragma once

#include <functional>

#include "kiln/state.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

/// In the order of `Operand`. An operation without y gets x there.
using Operands = std::array<Buffer*, 3>;
using Call = std::function<void()>;

Call map_on_cpu(State& state, const Problem& problem, const Operands& on);
Call reduce_on_cpu(State& state, const Problem& problem, const Operands& on);
Call map_on_device(State& state, const Problem& problem, const Operands& on);
Call reduce_on_device(State& state, const Problem& problem, const Operands& on);

inline Call prepare(State& state, const Problem& problem, const Operands& on) {
  if (problem.operation().kind == Kind::reduction)
    return (state.device().is_cpu() ? reduce_on_cpu : reduce_on_device)(state, problem, on);
  return (state.device().is_cpu() ? map_on_cpu : map_on_device)(state, problem, on);
}

/// Operands that are stored in another order than z, and are large enough for that to matter.
std::vector<Operand> transposed_inputs(const Dims& dims);

/// The dimensions of an element-wise problem in z's order. An input that is not read follows z.
Dims map_dims(const Problem& problem);

/// As many as each get enough work to pay for waking them.
std::size_t threads_for(const DeviceInfo& device, const Problem& problem);

}  // namespace kiln::tensor
