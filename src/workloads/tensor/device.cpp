// Tensor kernels for CUDA and OpenCL. Each is compiled for its operation and layout, so that all
// divisions of an index are by constants.
#include <fmt/format.h>

#include <bit>
#include <memory>

#include "kernel_text/formulas.hpp"
#include "kernel_text/map.hpp"
#include "kernel_text/numbers.hpp"
#include "kernel_text/reduce.hpp"
#include "kernel_text/vector.hpp"
#include "simd/matrix.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"

namespace kiln::tensor {
namespace {

constexpr std::array letters{'X', 'Y', 'Z'};

Type computed_type(Type type) { return type == Type::f16 ? Type::f32 : type; }

const char* c_name(Type type) {
  return type == Type::f64 ? "double" : (type == Type::f32 ? "float" : "ushort");
}

std::size_t lanes_for(const DeviceInfo& device, Type type) {
  return vector_lanes(device, device.runs_on_host ? computed_type(type) : type);
}

std::size_t group_size_for(const DeviceInfo& device, const Kernel& kernel) {
  return grid_for(device, kernel, 1).group_size;
}

class Source {
 public:
  Source(const DeviceInfo& device, const Problem& problem, Type stored, std::size_t lanes) {
    if (!device.has(computed_type(stored)))
      State::skip(fmt::format("the device has no {}", name_of(stored)));
    m_is_small = problem.shape_of(of_x).stored < 1U << 31;
    m_defines = {{"REAL", c_name(stored)},
                 {"NUMBER", c_name(computed_type(stored))},
                 {"HALVES", stored == Type::f16 ? "1" : "0"},
                 {"LANES", std::to_string(lanes)},
                 {"INDEX", m_is_small ? "u32" : "u64"},
                 {"FORMULA", std::string(problem.operation().formula)},
                 {"KILN_NO_FUSING", "1"}};
  }

  void define(const std::string& name, const std::string& text) { m_defines[name] = text; }
  void define(const std::string& name, std::size_t number) { define(name, constant(number)); }

  /// The coordinate of `index` in one dimension.
  [[nodiscard]] std::string coordinate(const char* index, const Dims& dims, std::size_t i) const {
    const std::size_t inner = volume({dims.begin(), dims.begin() + static_cast<std::ptrdiff_t>(i)});
    return fmt::format("({}) / {}{}", index, constant(inner),
                       i + 1 < dims.size() ? " % " + constant(dims[i].size) : "");
  }

  /// NAME(i), the operand's offset at index i.
  void define_offset(const std::string& name, Dims dims, Operand operand) {
    for (Dim& dim : dims) dim.strides.fill(std::size_t{dim.strides[operand]});
    std::string sum = "0";
    if (volume(dims) > 1) dims = merged(dims);
    for (std::size_t i = 0; i < dims.size(); ++i)
      sum +=
          fmt::format(" + {} * {}", coordinate("i", dims, i), constant(dims[i].strides[operand]));
    define(name + "(i)", "(" + sum + ")");
  }

  Kernel& compile(State& state, const char* name, const char* text) const {
    return state.kernel({name, fmt::format("{}{}{}{}", kernel_text::vector, kernel_text::numbers,
                                           kernel_text::formulas, text)},
                        m_defines);
  }

 private:
  [[nodiscard]] std::string constant(std::size_t number) const {
    return std::to_string(number) + (m_is_small ? "U" : "UL");
  }

  bool m_is_small;
  Defines m_defines;
};

// The longest run of elements that lie side by side, or that are all the same one.
void define_run(Source& text, const Dims& dims, Operand operand) {
  const std::size_t step = dims[0].strides[operand] == 0 ? 0 : 1;
  const auto count = static_cast<std::ptrdiff_t>(even_dims(dims, operand, step));
  text.define(fmt::format("{}_STEP", letters.at(operand)), count > 0 ? step : 0);
  text.define(fmt::format("{}_RUN", letters.at(operand)),
              volume({dims.begin(), dims.begin() + count}));
}

// Returns how many tiles there are.
std::size_t define_tiles(Source& text, const Dims& dims, std::vector<Operand> staged, Type type,
                         bool on_host) {
  // On a GPU, within the 32 kB of local memory that every one has.
  const std::size_t size =
      (on_host ? 65536 : 8192) / std::max<std::size_t>(size_of(type), 4) / staged.size();
  std::vector<Operand> leaders = staged;
  leaders.insert(leaders.begin(), of_z);
  const Dims tile = tile_of(dims, leaders, {size, size, size});
  const Tiling tiling(dims, tile);
  text.define("TILE", volume(tile));
  text.define("TILE_WIDTH", tile[0].size);
  text.define("INNER", dims[0].size);
  text.define("TILES", volume(tiling.grid()));
  text.define("TILES_ACROSS", tiling.grid()[0].size);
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

// One launch of a reduction.
struct Pass {
  Kernel* kernel;
  Grid grid;
  u32 along;
  u64 parts;
};

Pass pass_over(State& state, const Problem& problem, Dims dims, bool is_second) {
  const DeviceInfo& device = state.device();
  const Type stored = is_second ? computed_type(problem.type) : problem.type;
  const Dim inner = dims[0];
  const std::size_t lanes =
      std::clamp(std::bit_ceil(inner.size), std::size_t{2}, lanes_for(device, stored));
  const bool inner_is_reduced = inner.strides[of_z] == 0;
  dims[0].size = simd::divide_up(inner.size, lanes);
  for (std::size_t& stride : dims[0].strides) stride *= lanes;
  Dims kept;
  Dims reduced;
  for (const Dim& dim : dims) (dim.strides[of_z] == 0 ? reduced : kept).push_back(dim);

  Source text(device, problem, stored, lanes);
  const bool is_aligned = inner.strides[of_x] == 1 && (inner.size % lanes == 0 || dims.size() == 1);
  for (const auto& [name, number] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"INNER", inner.size},
           {"INNER_IS_REDUCED", inner_is_reduced},
           {"IS_ALIGNED", is_aligned},
           {"X_STEP", inner.strides[of_x]},
           {"PLACE_STEP", inner.strides[of_y]},
           {"Z_STEP", inner.strides[of_z]},
           {"KEPT", volume(kept)},
           {"REDUCED", volume(reduced)},
           {"OUTPUTS", volume(problem.dims_of(of_z))},
           {"FINDS_PLACES", problem.finds_places()},
           {"READS_PLACES", problem.finds_places() && is_second},
           {"GIVES_HALVES", problem.type == Type::f16},
           {"DIVISOR", problem.operation().name == "mean" ? problem.inputs() : 1}})
    text.define(name, number);
  text.define("RESULT", c_name(problem.type));
  text.define("START",
              fmt::format("(NUMBER)KILN_F32_FROM({}U)", bits_of(problem.operation().start)));
  text.define_offset("X_KEPT", kept, of_x);
  text.define_offset("Z_AT", kept, of_z);
  text.define_offset("X_REDUCED", reduced, of_x);
  text.define_offset("PLACE", reduced, of_y);
  Kernel& kernel = text.compile(state, "reduce", kernel_text::reduce);

  // Neighbouring items take neighbouring vectors, and each item takes a few.
  const std::size_t items = group_size_for(device, kernel);
  std::size_t along = std::clamp<std::size_t>(std::bit_floor(volume(reduced) / 4), 1, items);
  if (!inner_is_reduced)
    along =
        std::min(along, items / std::min({items, std::bit_ceil(dims[0].size), std::size_t{32}}));
  const std::size_t blocks = simd::divide_up(volume(kept), items / along);
  const std::size_t units = std::max(device.compute_units, 1U);
  const std::size_t most_parts = volume(reduced) / along / (device.runs_on_host ? 1024 : 16);
  std::size_t parts = std::max<std::size_t>(std::min(32 * units / blocks, most_parts), 1);
  // A CPU walks down a few long rows side by side far faster than down all of them.
  if (device.runs_on_host && !inner_is_reduced && dims[0].size >= 16)
    parts = simd::divide_up(volume(reduced), problem.finds_places() ? 48 : 24);
  if (is_second) parts = 1;
  const std::size_t groups =
      device.runs_on_host ? grid_for(device, kernel, volume(problem.dims)).groups : blocks * parts;
  return {&kernel, {groups, items}, static_cast<u32>(along), parts};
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
  const Grid grid = tiles > 0 && !device.runs_on_host ? Grid{tiles, group_size_for(device, kernel)}
                                                      : grid_for(device, kernel, work);
  const Buffer* x = on[problem.reads(of_x) ? of_x : of_z];
  return [&kernel, grid, on, x] { kernel(grid, {*on[of_z], *x, *on[of_y]}); };
}

Call reduce_on_device(State& state, const Problem& problem, const Operands& on) {
  const Pass first = pass_over(state, problem, in_order_of(problem.dims, of_x), false);
  const auto launch = [z = on[of_z]](const Pass& pass, const Buffer& values, const Buffer& found,
                                     const Buffer& x, const Buffer& places) {
    (*pass.kernel)(pass.grid, {*z, values, found, x, places, pass.along, pass.parts});
  };
  const Buffer* x = on[of_x];
  const Buffer* z = on[of_z];
  if (first.parts == 1) return [=] { launch(first, *z, *z, *x, *x); };

  const std::size_t outputs = volume(problem.dims_of(of_z));
  const Pass second = pass_over(
      state, problem, merged({{outputs, {1, 0, 1}}, {first.parts, {outputs, 0, 0}}}), true);
  const auto scratch = [&](std::size_t bytes_each) -> std::shared_ptr<Buffer> {
    return state.queue().allocate((outputs * first.parts + slack) * bytes_each, Placement::device);
  };
  const auto values = scratch(size_of(computed_type(problem.type)));
  const auto places = problem.finds_places() ? scratch(sizeof(u64)) : values;
  return [=] {
    launch(first, *values, *places, *x, *x);
    launch(second, *z, *z, *values, *places);
  };
}

}  // namespace kiln::tensor
