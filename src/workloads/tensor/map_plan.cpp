#include "workloads/tensor/map_plan.hpp"

#include "simd/matrix.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"

namespace kiln::tensor {
namespace {

// Gives z the strides of a buffer whose runs are the first `inner` dimensions, and returns its
// size.
std::size_t lay_out_buffer(Dims& tile, std::size_t inner, std::size_t bytes) {
  make_dense(tile, of_z);
  const std::size_t run = inner < tile.size() ? tile[inner].strides[of_z] : volume(tile);
  // Each run starts a line, and an odd count of them keeps the runs in different cache sets.
  const std::size_t line = 64 / bytes;
  const std::size_t pitch = (simd::divide_up(run, line) | 1) * line;
  for (Dim& dim : std::span(tile).subspan(inner))
    dim.strides[of_z] = dim.strides[of_z] / run * pitch;
  return volume(tile) / run * pitch + slack;
}

std::vector<Strides> run_starts(const Dims& tile, std::size_t inner) {
  const Dims outer(tile.begin() + static_cast<std::ptrdiff_t>(inner), tile.end());
  const std::array offsets{offsets_of(outer, of_x), offsets_of(outer, of_y),
                           offsets_of(outer, of_z)};
  std::vector<Strides> starts;
  for (std::size_t i = 0; i < volume(outer); ++i)
    starts.push_back({offsets[of_x][i], offsets[of_y][i], offsets[of_z][i]});
  return starts;
}

bool is_direct(const Dim& dim) {
  return dim.strides[of_x] == 1 && dim.strides[of_y] <= 1 && dim.strides[of_z] == 1;
}

// Shorter rows cost more as calls than gathered. That goes further if they pass the cache, or if
// one gathered y serves many tiles.
bool has_long_rows(const Dims& dims, std::size_t bytes, bool past_cache) {
  if (!is_direct(dims[0]) || dims.size() == 1) return is_direct(dims[0]);
  const bool y_stays = dims[0].strides[of_y] == 1 && dims[0].size * dims[1].size * bytes > 32768;
  return dims[0].size >= (past_cache || y_stays ? 4096 / bytes : (bytes == 8 ? 96 : 192));
}

MapPlan plan_for(const Dims& whole_tile, std::size_t step, std::size_t bytes, bool by_rows,
                 const std::array<std::size_t, 2>& ahead) {
  Dims tile = merged(whole_tile);
  const std::size_t inner = by_rows ? 1 : even_dims(tile, of_z, step);
  const Dims run(tile.begin(), tile.begin() + static_cast<std::ptrdiff_t>(inner));
  MapPlan plan;
  plan.run = volume(run);
  if (step > 1) plan.scattered = offsets_of(run, of_z);
  Dims buffer = tile;
  plan.buffered = lay_out_buffer(buffer, inner, bytes);

  plan.y_is_fixed = even_dims(run, of_y, 0) == run.size();
  for (const Operand input : {of_x, of_y}) {
    if (even_dims(run, input, 1) == run.size() || (input == of_y && plan.y_is_fixed)) continue;
    for (std::size_t i = 0; i < tile.size(); ++i)
      buffer[i].strides[of_x] = std::exchange(tile[i].strides[input], buffer[i].strides[of_z]);
    plan.gathers.at(input).emplace(buffer, bytes, ahead.at(input));
  }
  plan.starts = run_starts(tile, inner);
  return plan;
}

// Where only z lies in another order, one transposition of the result saves two of the inputs.
bool only_z_differs(const Dims& dims, bool past_cache) {
  const Dims by_x = in_order_of(dims, of_x);
  // Past the cache, long rows of the inputs are as quick to transpose as to read.
  if (past_cache && by_x[0].size > 32) return false;
  return is_transposed(dims, of_x) && even_dims(by_x, of_x, 1) == by_x.size() &&
         even_dims(by_x, of_y, 1) == by_x.size();
}

MapPlan plan_spreading(const Dims& whole_tile, std::size_t bytes) {
  Dims tile = in_order_of(whole_tile, of_x);
  const std::size_t inner = even_dims(tile, of_x, 1);
  Dims out = tile;
  MapPlan plan;
  plan.buffered = lay_out_buffer(tile, inner, bytes);
  plan.starts = run_starts(tile, inner);
  plan.run = volume(tile) / plan.starts.size();
  for (std::size_t i = 0; i < tile.size(); ++i) out[i].strides[of_x] = tile[i].strides[of_z];
  plan.buffered = std::max(plan.buffered, plan.spread.emplace(out, bytes, 0).spare_bytes() / bytes);
  return plan;
}

bool is_copy(const Problem& problem) { return problem.operation().formula == "x"; }

// The tile is gathered straight into z.
MapPlan plan_copy(const Dims& tile, std::size_t bytes, std::size_t ahead) {
  MapPlan plan;
  plan.buffered = plan.gathers[of_x].emplace(tile, bytes, ahead).spare_bytes() / bytes;
  return plan;
}

Dims tile_for(const Dims& dims, std::size_t bytes, std::size_t threads, bool past_cache,
              std::size_t core_cache) {
  std::vector<Operand> leaders = transposed_inputs(dims);
  leaders.insert(leaders.begin(), of_z);
  const std::size_t small =
      std::clamp<std::size_t>(volume(dims) / (8 * threads - 7), 256, 10240 / bytes);
  if (leaders.size() > 1) {
    // Each run of z costs a call, and memory needs long runs on both sides to reach its speed.
    if (!past_cache) return tile_of(dims, leaders, {128 / bytes, small, 32768 / bytes, 8});
    const std::size_t room = std::max<std::size_t>(core_cache, 256 << 10) * 3 / 4;
    // An input that lies as z does is read in z's runs too.
    const std::size_t z_factor = leaders.size() == 2 && dims[0].strides[of_y] > 0 ? 8 : 1;
    return tile_of(dims, leaders,
                   {4096 / bytes, small, room / bytes / (leaders.size() - 1), z_factor});
  }
  if (!has_long_rows(dims, bytes, past_cache) || dims[0].size < small / 2)
    return tile_of(dims, leaders, {small, small, small});
  Dims tile = tile_of(dims, leaders, {1, 1, 1});
  const std::size_t rows = volume(dims) / dims[0].size;
  const std::size_t pieces = rows < 16 * threads ? threads : 1;
  tile[0].size = std::min(dims[0].size, simd::round_up(simd::divide_up(dims[0].size, pieces), 64));
  return tile;
}

// A tile that a copy can transpose straight into memory, if there is one.
std::optional<Dims> tile_to_stream(const Dims& dims, std::size_t bytes, std::size_t threads) {
  if (!is_transposed(dims, of_x)) return std::nullopt;
  Dims tile = tile_of(dims, {of_z, of_x},
                      {4096 / bytes, (512 << 10) / bytes, volume(dims) / (8 * threads), 4});
  return Gather(tile, bytes, 0).spare_bytes() > 0 ? std::optional(tile) : std::nullopt;
}

}  // namespace

MapPlans plan_map(const DeviceInfo& device, const Problem& problem, std::size_t threads) {
  const Dims dims = map_dims(problem);
  const std::size_t bytes = size_of(problem.type);
  // A cache goes on helping until somewhat past its size.
  const bool is_large = is_past_cache(
      device, problem.bytes() * static_cast<double>(std::min<std::size_t>(problem.step, 4)) / 1.75);
  const auto streamed =
      is_large && is_copy(problem) ? tile_to_stream(dims, bytes, threads) : std::nullopt;
  const Tiling tiling(
      dims, streamed.value_or(tile_for(dims, bytes, threads, is_large, device.core_cache_bytes)));
  // In place, the line has just been read, and an ordinary store costs no more.
  const bool past_cache = is_large && !problem.in_place;
  const bool only_gathers =
      streamed || (is_copy(problem) && !past_cache && dims[0].strides[of_x] != 1);
  const bool by_rows = transposed_inputs(dims).empty() && has_long_rows(dims, bytes, is_large);
  const std::size_t ahead = bytes_ahead(device, problem);
  const bool y_is_large = volume(problem.dims_of(of_y)) > 16 * ahead;
  std::vector<MapPlan> plans(tiling.edges().back() + 1);
  for (const unsigned edges : tiling.edges()) {
    const Dims tile = tiling.tile(edges);
    if (only_gathers) {
      plans[edges] = plan_copy(tile, bytes, ahead);
    } else if (only_z_differs(dims, past_cache)) {
      plans[edges] = plan_spreading(tile, bytes);
    } else {
      plans[edges] =
          plan_for(tile, dims[0].strides[of_z], bytes, by_rows, {ahead, y_is_large ? ahead : 0});
    }
  }
  return {tiling, std::move(plans), past_cache, streamed.has_value()};
}

}  // namespace kiln::tensor
