#include "kernel_text/textbook.hpp"

#include "kiln/host_form.hpp"
#include "workloads/blas/task.hpp"

namespace kiln::blas {
namespace {

// The same text as devices get, once for each type.
// NOLINTBEGIN(readability-duplicate-include)
#define REAL float
#define COMPLEX 0
namespace f32 {
#include "workloads/blas/number.kernel.h"
#include "workloads/blas/textbook.kernel.h"
}  // namespace f32
#undef COMPLEX
#define COMPLEX 1
namespace c64 {
#include "workloads/blas/number.kernel.h"
#include "workloads/blas/textbook.kernel.h"
}  // namespace c64
#undef REAL
#define REAL double
namespace c128 {
#include "workloads/blas/number.kernel.h"
#include "workloads/blas/textbook.kernel.h"
}  // namespace c128
#undef COMPLEX
#define COMPLEX 0
namespace f64 {
#include "workloads/blas/number.kernel.h"
#include "workloads/blas/textbook.kernel.h"
}  // namespace f64
// NOLINTEND(readability-duplicate-include)

HostKernel host_form(Type type) {
  if (type == Type::f32) return item_kernel<f32::textbook>;
  if (type == Type::f64) return item_kernel<f64::textbook>;
  return type == Type::c64 ? item_kernel<c64::textbook> : item_kernel<c128::textbook>;
}

}  // namespace

Call textbook(State& state, const Task& task) {
  const Vectors& on = task.on;
  Program program = number_program("textbook", kernel_text::textbook, state.device(), on.type);
  program.source.host = host_form(on.type);
  Kernel& kernel = state.kernel(program.source, program.defines);
  // One thread on the CPU, and on a device an item for each turn of the outer loop.
  const bool alone = state.device().is_cpu() || task.operation == Operation::dot;
  const Grid grid =
      alone ? Grid{} : state.grid(kernel, task.operation == Operation::gemm ? on.n * on.n : on.n);
  const std::vector<Arg> args{
      on.z, on.x, on.y, on.n, static_cast<u32>(task.operation), u32{task.by_rows}};
  return [&kernel, grid, args] { kernel.launch(grid, args); };
}

}  // namespace kiln::blas
