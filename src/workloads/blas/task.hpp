#pragma once

#include <functional>

#include "kiln/benchmark.hpp"

namespace kiln::blas {

enum class Operation { add, dot, outer, gemv, gemm };

/// One operation on buffers, in column-major terms: a row-major outer or matrix product is the
/// column-major one with x and y exchanged, so only `gemv` has a layout left.
struct Task {
  Operation operation;
  Vectors on;
  bool by_rows = false;

  [[nodiscard]] Product product() const {
    return {on.type, on.n, on.n, on.n, {on.x, 0, on.n}, {on.y, 0, on.n}, {on.z, 0, on.n}};
  }
};

/// Does the task once. It holds whatever scratch memory that needs.
using Call = std::function<void()>;

Call tuned_on_cpu(State& state, const Task& task);
Call tuned_on_device(State& state, const Task& task);
Call textbook(State& state, const Task& task);

/// A program over `Number`, which is real or complex. Skips the case if the device lacks the type.
Program number_program(const char* name, const char* text, const DeviceInfo& device, Type type);

}  // namespace kiln::blas
