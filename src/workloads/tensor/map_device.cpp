#include <fmt/format.h>

#include "kernel_text/map.hpp"
#include "simd/matrix.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/source.hpp"

namespace kiln::tensor {
namespace {

constexpr std::array letters{'X', 'Y', 'Z'};

// The longest run of elements that lie side by side, or that are all the same one.
void define_run(Source& text, const Dims& dims, Operand operand) {
  const std::size_t step = dims[0].strides[operand] == 0 ? 0 : 1;
  const auto count = static_cast<std::ptrdiff_t>(even_dims(dims, operand, step));
  text.define(fmt::format("{}_STEP", letters.at(operand)), count > 0 ? step : 0);
  text.define(fmt::format("{}_RUN", letters.at(operand)),
              volume({dims.begin(), dims.begin() + count}));
}

// Returns how many tiles there are.
std::size_t define_tiles(Source& text, Dims dims, std::vector<Operand> staged, Type type,
                         bool on_host) {
  if (on_host) {
    // The squares' other side is the one along which the input's elements lie closest.
    const auto down =
        std::ranges::min_element(dims.begin() + 1, dims.end(), {},
                                 [&](const Dim& dim) { return dim.strides[staged[0]] - 1; });
    std::rotate(dims.begin() + 1, down, down + 1);
    // Rows that would leave most of a vector empty become columns.
    if (dims[0].size < 8 && dims[1].size > 2 * dims[0].size) std::swap(dims[0], dims[1]);
  }
  // A CPU's tile grows with the tensor, since memory needs longer runs than a cache does. A GPU's
  // stays within the 32 kB of local memory that every one has.
  const std::size_t bytes =
      on_host ? std::clamp<std::size_t>(volume(dims) / 4, 32768, 262144) : 8192;
  const std::size_t size = bytes / std::max<std::size_t>(size_of(type), 4) / staged.size();
  std::vector<Operand> leaders = staged;
  leaders.insert(leaders.begin(), of_z);
  const Dims tile = tile_of(dims, leaders, {size, size, size});
  const Tiling tiling(dims, tile);
  text.define("TILE", volume(tile));
  text.define("TILE_WIDTH", tile[0].size);
  text.define("TILE_HEIGHT", tile[1].size);
  text.define("TILES", volume(tiling.grid()));
  for (std::size_t i = 0; const char* name : {"LEFT_ACROSS(t)", "LEFT_DOWN(t)"}) {
    text.define(name, fmt::format("({} - {} * {}U)", dims[i].size,
                                  text.coordinate("t", tiling.grid(), i), tile[i].size));
    ++i;
  }
  std::string inside = "true";
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (dims[i].size % tile[i].size == 0) continue;
    inside += fmt::format(" && {} * {}U + {} < {}U", text.coordinate("t", tiling.grid(), i),
                          tile[i].size, text.coordinate("i", tile, i), dims[i].size);
  }
  text.define("IS_INSIDE(t, i)", "(" + inside + ")");
  for (const Operand operand : {of_x, of_y, of_z}) {
    const std::string letter(1, letters.at(operand));
    text.define_offset(letter + "_CORNER", tiling.grid(), operand);
    text.define_offset(letter + "_AT", tile, operand);
    text.define(letter + "_STAGED", std::to_string(std::ranges::count(staged, operand)));
    Dims slots = tile;
    make_dense(slots, of_z);
    text.define_offset(letter + "_VISIT", in_order_of(slots, operand), of_z);
  }
  return volume(tiling.grid());
}

}  // namespace

Call map_on_device(State& state, const Problem& problem, const Operands& on) {
  const DeviceInfo& device = state.device();
  const Dims dims = map_dims(problem);
  const std::size_t lanes = lanes_for(device, problem.type);
  Source text(device, problem, problem.type, lanes);
  std::size_t tiles = 0;
  if (const auto staged = transposed_inputs(dims); !staged.empty()) {
    tiles = define_tiles(text, dims, staged, problem.type, device.runs_on_host);
  } else {
    text.define("COUNT", volume(dims));
    for (const Operand operand : {of_x, of_y, of_z}) {
      text.define_offset(fmt::format("{}_AT", letters.at(operand)), dims, operand);
      define_run(text, dims, operand);
    }
    if (device.runs_on_host && !problem.in_place && is_past_cache(device, problem.bytes())) {
      text.define("PAST_CACHE", "1");
      state.note("non-temporal stores");
    }
  }
  Kernel& kernel = text.compile(state, "map", kernel_text::map);
  const std::size_t work = device.runs_on_host ? volume(dims) * problem.operation().cost
                                               : simd::divide_up(volume(dims), lanes);
  const Grid grid = tiles > 0 && !device.runs_on_host
                        ? Grid{tiles, state.grid(kernel, 1).group_size}
                        : grid_for(device, kernel, work);
  const Buffer* x = on[problem.reads(of_x) ? of_x : of_z];
  return [&kernel, grid, on, x] { kernel(grid, {*on[of_z], *x, *on[of_y]}); };
}

}  // namespace kiln::tensor
