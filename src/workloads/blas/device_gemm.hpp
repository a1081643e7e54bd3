#pragma once

#include <memory>

#include "kiln/device_info.hpp"
#include "kiln/queue.hpp"

namespace kiln::blas {

/// The GPU form of the kernel, for groups of `side` squared.
Program gemm_program(Type type, std::size_t side = 16);

/// kiln's own product on an accelerator's queue, in f64 or f32, with A not transposed.
class DeviceGemm {
 public:
  DeviceGemm(Queue& queue, const DeviceInfo& device, Type type);
  void operator()(const Product& product);

 private:
  std::unique_ptr<Kernel> m_kernel;
  std::size_t m_side = 1;
  std::size_t m_tile_rows = 0;
  std::size_t m_tile_columns = 0;
  // On a CPU.
  std::size_t m_groups = 0;
  std::unique_ptr<Buffer> m_scratch;
};

}  // namespace kiln::blas
