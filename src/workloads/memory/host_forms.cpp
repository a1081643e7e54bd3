#include "workloads/memory/host_forms.hpp"

#include <vector>

#include "kernel_text/ccl.hpp"
#include "kernel_text/sums.hpp"
#include "kernel_text/turn.hpp"
#include "kiln/host_form.hpp"
#include "simd/clusters.hpp"

namespace kiln::memory {
namespace {

#include "workloads/memory/turn.kernel.h"
// These follow it.
#define HAS_OWN_VECTORS
#include "workloads/memory/ccl.kernel.h"
#include "workloads/memory/sums.kernel.h"

constexpr std::size_t usual_block = 2048;

// Cuts the modules into blocks, and calls `label` with the first module of each.
template <class Count, class Label>
void in_blocks(u64 first, u64 end, Count count_of, Label label) {
  std::array<u32, usual_block + 1> starts;
  std::array<u32, usual_block> found;
  for (starts[0] = 0; first < end;) {
    std::size_t modules = 0;
    do {
      starts[modules + 1] = starts[modules] + count_of(first + modules);
    } while (++modules < std::min<u64>(usual_block, end - first) &&
             starts[modules] + count_of(first + modules) <= usual_block);
    label(first, simd::CellBlock{starts.data(), modules, nullptr, nullptr, found.data()});
    first += modules;
  }
}

bool fits(const simd::CellBlock& block) {
  return block.starts[block.modules] <= simd::most_block_cells;
}

void vector_flat(const GroupRange& range, FLAT_PARAMETERS) {
  // Threads share the cells evenly, not the modules.
  const auto module_at = [&](u64 group) -> u64 {
    if (group == range.grid.groups) return modules;
    return std::lower_bound(starts, starts + modules, starts[modules] * group / range.grid.groups) -
           starts;
  };
  const auto label = [&](u64 first, simd::CellBlock block) {
    block.cells = &COLUMN(starts[first]);
    block.labels = labels + starts[first];
    if (!fits(block) || !simd::label_block(block)) {
      for (u64 m = 0; m < block.modules; ++m)
        block.clusters[m] = label_in_one_sweep(FLAT_MODULE(first + m));
    }
    for (u64 m = 0; m < block.modules; ++m)
      deliver(clusters + first + m, block.clusters[m], salt, follows);
  };
  in_blocks(
      module_at(range.first), module_at(range.last),
      [&](u64 m) { return starts[m + 1] - starts[m]; }, label);
}

// The modules of a block are copied side by side, and their labels back.
void vector_graph(const GroupRange& range, GRAPH_PARAMETERS) {
  std::array<u32, 2 * simd::most_block_cells> cells;
  std::array<u32, simd::most_block_cells> labels;
  const auto label = [&](u64 first, simd::CellBlock block) {
    const auto module = [&](u64 m) { return std::tuple(GRAPH_MODULE(first + m)); };
    block.cells = cells.data();
    block.labels = labels.data();
    for (u64 m = 0; fits(block) && m < block.modules; ++m) {
      const auto [from, to, count] = module(m);
      std::copy_n(from, 2 * count, cells.data() + 2 * block.starts[m]);
    }
    const bool is_done = fits(block) && simd::label_block(block);
    for (u64 m = 0; m < block.modules; ++m) {
      const auto [from, to, count] = module(m);
      if (is_done) std::copy_n(labels.data() + block.starts[m], count, to);
      deliver(clusters + first + m,
              is_done ? block.clusters[m] : label_in_one_sweep(from, to, count), salt, follows);
    }
  };
  in_blocks(
      modules * range.first / range.grid.groups, modules * range.last / range.grid.groups,
      [&](u64 m) { return static_cast<u32>(graph[3 * m + 2]); }, label);
}

}  // namespace

KernelSource kernel_named(const std::string& name) {
  static const std::map<std::string, HostKernel> forms{
      {"sum_contiguous", item_kernel<sum_contiguous>},
      {"sum_interleaved", item_kernel<sum_interleaved>},
      {"loop_flat", item_kernel<loop_flat>},
      {"loop_graph", item_kernel<loop_graph>},
      {"kiln_flat", host_kernel<vector_flat>},
      {"kiln_graph", host_kernel<vector_graph>}};
  return {name,
          std::string(kernel_text::turn) +
              (name.starts_with("sum") ? kernel_text::sums : kernel_text::ccl),
          forms.at(name)};
}

}  // namespace kiln::memory
