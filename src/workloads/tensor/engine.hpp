// Turns a problem into a call that does it once, on any device.
#pragma once

#include <functional>

#include "kiln/state.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

struct Operands : std::array<Buffer*, 3> {  // In the order of `Operand`. Without y, x is there too.
  std::size_t threads = 1;                  ///< The most that the CPU should use.
};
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

/// How far ahead to prefetch. Past the end of a small array, that would only miss the TLB.
inline std::size_t bytes_ahead(const DeviceInfo& device, const Problem& problem) {
  const double stored = problem.bytes() * static_cast<double>(problem.step);
  return stored > static_cast<double>(device.core_cache_bytes) ? 4096 : 0;
}

/// As many as each get enough work to pay for waking them.
std::size_t threads_for(State& state, const Problem& problem);

}  // namespace kiln::tensor
