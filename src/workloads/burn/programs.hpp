// The kernels that burns run on accelerators.
#pragma once

#include <memory>
#include <vector>

#include "kiln/device_info.hpp"
#include "kiln/queue.hpp"

namespace kiln::burn {

Program triad_program(Type type);
Program patterns_program();
/// `name` is `operand`, `sum_columns` or `poison`.
Program product_program(const char* name, Type type);

/// Every text, with every set of defines, that a burn on a GPU may compile.
std::vector<Program> all_programs();

/// A kernel that takes a work-group for each block of its work.
class BlockKernel {
 public:
  BlockKernel(Queue& queue, const Program& program, const DeviceInfo& device);
  void operator()(std::size_t blocks, std::initializer_list<Arg> args) {
    if (blocks > 0) m_kernel->launch({blocks, m_group_size}, args);
  }

 private:
  std::unique_ptr<Kernel> m_kernel;
  std::size_t m_group_size;
};

}  // namespace kiln::burn
