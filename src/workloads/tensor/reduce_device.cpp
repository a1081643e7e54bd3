#include <fmt/format.h>

#include <bit>
#include <memory>

#include "kernel_text/reduce.hpp"
#include "simd/data.hpp"
#include "simd/matrix.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/source.hpp"

namespace kiln::tensor {
namespace {

// One launch of a reduction.
struct Pass {
  Kernel* kernel;
  Grid grid;
  u32 along;
  u64 parts;
};

// Finding a place across lanes costs a CPU more than gathering one input each of many short rows.
bool gathers_rows(const DeviceInfo& device, const Problem& problem, const Dims& dims) {
  return device.runs_on_host && problem.finds_places() && dims.size() > 1 && is_reduced(dims[0]) &&
         dims[0].size <= 16 && !is_reduced(dims[1]) && dims[1].size >= 16;
}

Pass pass_over(State& state, const Problem& problem, Dims dims, bool is_second) {
  const DeviceInfo& device = state.device();
  const Type stored = is_second ? computed_type(problem.type) : problem.type;
  const bool gathers = gathers_rows(device, problem, dims);
  if (gathers) std::swap(dims[0], dims[1]);
  const Dim inner = dims[0];
  const std::size_t lanes =
      std::clamp(std::bit_ceil(inner.size), std::size_t{2}, lanes_for(device, stored));
  const bool inner_is_reduced = is_reduced(inner);
  dims[0].size = simd::divide_up(inner.size, lanes);
  for (std::size_t& stride : dims[0].strides) stride *= lanes;
  Dims kept;
  Dims reduced;
  for (const Dim& dim : dims) (is_reduced(dim) ? reduced : kept).push_back(dim);

  const bool is_one_part = is_second || volume(reduced) <= 16;
  const bool has_columns = device.runs_on_host && !inner_is_reduced && dims[0].size > 1 && !gathers;
  const std::size_t row_bytes = inner.size * inner.strides[of_x] * size_of(stored);
  Source text(device, problem, stored, lanes);
  const bool is_aligned = inner.strides[of_x] == 1 && (inner.size % lanes == 0 || dims.size() == 1);
  for (const auto& [name, number] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"INNER", inner.size},
           {"INNER_IS_REDUCED", inner_is_reduced},
           {"IS_ALIGNED", is_aligned},
           {"IS_ONE_PART", is_one_part},
           {"PLACES_RISE", !is_second && !is_transposed(reduced, of_y)},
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
  // Long rows are read side by side, and each needs less of a lead. Gathered units share their
  // lines.
  const std::size_t ahead = (has_columns && row_bytes > 1024 ? 256 : 4096) / size_of(stored);
  text.define("AHEAD(unit)", fmt::format("({} + (unit) * {})", ahead, gathers ? lanes - 1 : 0));
  text.define("RESULT", c_name(problem.type));
  text.define("START",
              fmt::format("(NUMBER)KILN_F32_FROM({}U)", bits_of(problem.operation().start)));
  text.define_offset("X_KEPT", kept, of_x);
  text.define_offset("Z_AT", kept, of_z);
  text.define_offset("X_REDUCED", reduced, of_x);
  text.define_offset("PLACE", reduced, of_y);
  Kernel& kernel = text.compile(state, "reduce", kernel_text::reduce);

  // Neighbouring items take neighbouring vectors, and each item takes a few.
  const std::size_t items = state.grid(kernel, 1).group_size;
  std::size_t along = std::clamp<std::size_t>(std::bit_floor(volume(reduced) / 4), 1, items);
  if (!inner_is_reduced)
    along =
        std::min(along, items / std::min({items, std::bit_ceil(dims[0].size), std::size_t{32}}));
  const std::size_t blocks = simd::divide_up(volume(kept), items / along);
  const std::size_t units = std::max(device.compute_units, 1U);
  const std::size_t most_parts = volume(reduced) / along / (device.runs_on_host ? 1024 : 16);
  std::size_t parts = std::max<std::size_t>(std::min(32 * units / blocks, most_parts), 1);
  // A CPU walks down a few rows side by side far faster than down all of them.
  if (has_columns)
    parts = simd::divide_up(volume(reduced), std::max<std::size_t>(48, 16384 / row_bytes));
  if (is_one_part) parts = 1;
  const std::size_t groups =
      device.runs_on_host ? grid_for(device, kernel, volume(problem.dims)).groups : blocks * parts;
  return {&kernel, {groups, items}, static_cast<u32>(along), parts};
}

}  // namespace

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
