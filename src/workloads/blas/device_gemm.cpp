#include "workloads/blas/device_gemm.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "kernel_text/gemm.hpp"
#include "kiln/prelude.h"
#include "simd/matrix.hpp"

namespace kiln::blas {
namespace {

using simd::divide_up;
using std::to_string;

// The block of A that a CPU core packs.
constexpr std::size_t block_rows = 192;
constexpr std::size_t block_depth_bytes = 2048;

const char* real_name(Type type) { return type == Type::f64 ? "double" : "float"; }
std::size_t sums_each_way(Type type) { return type == Type::f64 ? 4 : 8; }

}  // namespace

Program gemm_program(Type type, std::size_t side) {
  return {{"gemm", kernel_text::gemm},
          {{"REAL", real_name(type)},
           {"SIDE", to_string(side)},
           {"EACH", to_string(sums_each_way(type))}}};
}

DeviceGemm::DeviceGemm(Queue& queue, const DeviceInfo& device, Type type) {
  if (!device.runs_on_host) {
    for (m_side = 32; !m_kernel || m_kernel->max_group_size() < m_side * m_side;) {
      m_side /= 2;
      m_kernel = queue.compile(gemm_program(type, m_side));
    }
    m_tile_rows = m_tile_columns = m_side * sums_each_way(type);
    return;
  }
  const std::size_t bytes = std::clamp(std::bit_floor(device.vector_bytes), 16U, 64U);
  const std::size_t lanes = bytes / size_of(type);
  // Only AVX-512 is sure to have 32 registers.
  const std::size_t vectors = bytes == 64 ? 3 : 2;
  m_tile_rows = vectors * lanes;
  m_tile_columns = bytes == 64 ? 8 : 6;
  m_kernel = queue.compile({{"gemm", kernel_text::gemm},
                            {{"REAL", real_name(type)},
                             {"LANES", to_string(lanes)},
                             {"VECTORS", to_string(vectors)},
                             {"WIDTH", to_string(m_tile_columns)},
                             {"ROWS", to_string(block_rows)},
                             {"DEPTH", to_string(block_depth_bytes / size_of(type))}}});
  m_groups = std::max(device.compute_units, 1U);
  m_scratch = queue.allocate(m_groups * block_rows * block_depth_bytes, Placement::device);
}

void DeviceGemm::operator()(const Product& product) {
  const auto& [type, m, n, k, a, b, c, a_transposed] = product;
  std::vector<Arg> args{a.buffer,
                        b.buffer,
                        c.buffer,
                        a.offset,
                        b.offset,
                        c.offset,
                        a.stride,
                        b.stride,
                        c.stride,
                        static_cast<u32>(m),
                        static_cast<u32>(n),
                        static_cast<u32>(k)};
  if (!m_scratch) {
    m_kernel->launch({divide_up(m, m_tile_rows) * divide_up(n, m_tile_columns), m_side * m_side},
                     args);
    return;
  }
  // Each group takes every so-manieth block, so their number should divide evenly.
  std::size_t down = divide_up(m, block_rows);
  const std::size_t across = std::min(divide_up(m_groups, down), divide_up(n, m_tile_columns));
  if (across == 1) down = simd::round_up(down, m_groups);
  const std::size_t rows = simd::round_up(divide_up(m, down), m_tile_rows);
  const std::size_t columns = simd::round_up(divide_up(n, across), m_tile_columns);
  args.insert(args.end(), {*m_scratch, static_cast<u32>(rows), static_cast<u32>(columns)});
  m_kernel->launch({std::min(m_groups, down * across), 1}, args);
}

}  // namespace kiln::blas
