#include "workloads/burn/programs.hpp"

#include <bit>

#include "kernel_text/data.hpp"
#include "kernel_text/group_sum.hpp"
#include "kernel_text/narrow.hpp"
#include "kernel_text/operands.hpp"
#include "kernel_text/patterns.hpp"
#include "kernel_text/sweeps.hpp"
#include "workloads/blas/device_gemm.hpp"

namespace kiln::burn {
namespace {

// Only a program for f64 mentions that type, since a device may lack it.
Program program(const char* name, const char* shared, const char* kernels, Type type) {
  return {{name, std::string(kernel_text::data) + kernel_text::group_sum + shared + kernels},
          {{"WIDE", type == Type::f64 ? "1" : "0"}}};
}

}  // namespace

Program triad_program(Type type) {
  return program("triad", kernel_text::patterns, kernel_text::sweeps, type);
}

Program patterns_program() {
  return program("patterns", kernel_text::patterns, kernel_text::sweeps, Type::f32);
}

Program product_program(const char* name, Type type) {
  return program(name, kernel_text::narrow, kernel_text::operands, type);
}

std::vector<Program> all_programs() {
  std::vector<Program> all;
  for (const Type type : {Type::f64, Type::f32}) {
    all.insert(all.end(),
               {triad_program(type), product_program("operand", type), blas::gemm_program(type)});
  }
  return all;
}

// On a CPU, one item walks the whole block, which its compiler vectorizes.
BlockKernel::BlockKernel(Queue& queue, const Program& program, const DeviceInfo& device)
    : m_kernel(queue.compile(program)),
      m_group_size(device.runs_on_host
                       ? 1
                       : std::bit_floor(std::min<std::size_t>(m_kernel->max_group_size(), 256))) {}

}  // namespace kiln::burn
