#include "workloads/tensor/fold_plan.hpp"

#include <algorithm>
#include <bit>

#include "simd/matrix.hpp"
#include "simd/tensor/map.hpp"

namespace kiln::tensor {
namespace {

// Shorter rows are quicker to gather into columns.
std::size_t least_row(const Problem& problem) { return problem.finds_places() ? 2 * slack : 4; }

// So are smaller groups.
bool suits_groups(const Problem& problem, std::size_t width, std::size_t inputs) {
  return !problem.finds_places() && width >= 3 && width * inputs >= 24;
}

// Whether x walks these with one stride, which is then given.
std::optional<std::size_t> one_stride(const Dims& dims) {
  const std::size_t stride = merged(dims)[0].strides[of_x];
  return even_dims(dims, of_x, stride) == dims.size() ? std::optional(stride) : std::nullopt;
}

std::pair<Dims, Dims> cut_at(const Dims& dims, std::size_t count) {
  const auto middle = dims.begin() + static_cast<std::ptrdiff_t>(count);
  return {{dims.begin(), middle}, {middle, dims.end()}};
}

std::pair<Dims, Dims> reduced_and_kept(const Dims& tile) {
  return cut_at(tile, static_cast<std::size_t>(std::ranges::count_if(tile, is_reduced)));
}

// Chooses a loop that takes the tile as it lies, if there is one.
bool plan_loop(FoldPlan& plan, const Dims& tile, const Problem& problem) {
  const auto [reduced, kept] = reduced_and_kept(tile);
  const auto along = one_stride(reduced);
  const auto across = one_stride(kept);
  if (!along) return false;
  if (along == 1U && across && plan.inputs >= least_row(problem)) {
    plan.way = FoldWay::rows;
    plan.stride = *across;
    return true;
  }
  plan.stride = *along;
  const auto [group, others] = cut_at(kept, even_dims(kept, of_x, 1));
  const auto next_group = one_stride(others);
  const bool is_narrow = plan.outputs < 4 * slack && !problem.finds_places();
  if (across == 1U && along == plan.outputs && is_narrow && plan.inputs % (8 * slack) == 0 &&
      problem.step == 1) {
    plan.way = FoldWay::widened;
    plan.buffered = 2 * slack * plan.outputs + slack;
  } else if (next_group && (across != 1U || plan.outputs * size_of(problem.type) <= 64) &&
             suits_groups(problem, volume(group), plan.inputs)) {
    plan.way = FoldWay::groups;
    plan.width = volume(group);
    plan.next_group = *next_group;
  } else {
    return across == 1U && plan.outputs >= slack / 2;
  }
  return true;
}

// Closes the gaps of a stepped view, if a loop then takes it. That reads x in order.
bool plan_packing(FoldPlan& plan, const Dims& tile, const Problem& problem, std::size_t ahead) {
  Dims packed = tile;
  Dims moves = tile;
  for (std::size_t i = 0; i < tile.size(); ++i) {
    std::size_t stride = 1;
    for (const Dim& other : tile)
      stride *= other.strides[of_x] < tile[i].strides[of_x] ? other.size : 1;
    packed[i].strides[of_x] = moves[i].strides[of_z] = stride;
  }
  if (!plan_loop(plan, packed, problem)) return false;
  plan.gather.emplace(moves, size_of(problem.type), ahead);
  plan.buffered = volume(tile);
  return true;
}

// Gathers the tile into rows or columns, whichever are longer.
void plan_gathering(FoldPlan& plan, const Dims& tile, const Problem& problem, std::size_t ahead) {
  const bool by_rows = plan.inputs > std::max(plan.outputs, slack);
  auto [outer, inner] = reduced_and_kept(tile);
  if (by_rows) std::swap(outer, inner);
  plan.way = by_rows ? FoldWay::rows : FoldWay::columns;
  plan.stride = simd::round_up(volume(inner), slack);
  plan.buffered = plan.stride * volume(outer);
  make_dense(inner, of_z);
  make_dense(outer, of_z);
  for (Dim dim : outer) {
    dim.strides[of_z] *= plan.stride;
    inner.push_back(dim);
  }
  plan.gather.emplace(inner, size_of(problem.type), ahead);
}

void plan_outputs(FoldPlan& plan, Dims kept, const Problem& problem) {
  if (even_dims(kept, of_z, 1) == kept.size()) return;
  const Dims in_z = in_order_of(kept, of_z);
  if (volume(cut_at(in_z, even_dims(in_z, of_z, 1)).first) < 8) {
    plan.scattered = offsets_of(kept, of_z);
    return;
  }
  make_dense(kept, of_x);
  plan.spread.emplace(kept, problem.finds_places() ? sizeof(std::int64_t) : size_of(problem.type),
                      0);
}

// Outputs that are much of the traffic, and lie in another order than x, need runs of their own.
std::optional<Tiling> transposing_tiling(Dims dims, const Problem& problem, std::size_t threads) {
  std::stable_partition(dims.begin(), dims.end(), is_reduced);
  if (problem.inputs() > 6 || !is_transposed(dims, of_z)) return std::nullopt;
  auto [tile, kept] = reduced_and_kept(dims);
  const std::size_t bytes = size_of(problem.type);
  // Memory needs longer runs than a cache does.
  const std::size_t tile_bytes =
      std::clamp<std::size_t>(volume(dims) * bytes / 128, 64 << 10, 1 << 20);
  const std::size_t most =
      std::min(tile_bytes / bytes / problem.inputs(), volume(kept) / (2 * threads) + 256);
  for (const Dim& dim : tile_of(kept, {of_x, of_z}, {most, most, most})) tile.push_back(dim);
  return Tiling(dims, tile);
}

}  // namespace

FoldPlan plan_fold(const Dims& tile, const Problem& problem, std::size_t ahead) {
  const auto [reduced, kept] = reduced_and_kept(tile);
  FoldPlan plan;
  plan.inputs = volume(reduced);
  plan.outputs = volume(kept);
  if (!plan_loop(plan, tile, problem) &&
      !(problem.step > 1 && plan_packing(plan, tile, problem, ahead)))
    plan_gathering(plan, tile, problem, ahead);
  if (problem.finds_places()) {
    for (const std::size_t place : offsets_of(reduced, of_y))
      plan.order.push_back({plan.order.size(), static_cast<std::int64_t>(place)});
    if (plan.way != FoldWay::rows) std::ranges::sort(plan.order, {}, &Place::counted);
  }
  plan_outputs(plan, kept, problem);
  return plan;
}

Tiling fold_tiling(const Problem& problem, std::size_t threads) {
  Dims dims = in_order_of(problem.dims, of_x);
  if (auto tiling = transposing_tiling(dims, problem, threads)) return *tiling;
  const std::size_t bytes = size_of(problem.type);
  const std::size_t share = volume(dims) / (4 * threads) + 256;
  const bool has_rows =
      problem.step == 1 && is_reduced(dims[0]) &&
      (dims[0].size >= 2 * slack || (dims[0].size >= least_row(problem) && dims.size() > 1 &&
                                     !is_reduced(dims[1]) && dims[1].size >= 4 * slack));
  const bool starts_kept = !is_reduced(dims[0]) && dims.size() > 1 && is_reduced(dims[1]);
  const bool has_columns = problem.step == 1 && starts_kept;
  const bool has_groups = starts_kept && suits_groups(problem, dims[0].size, dims[1].size);
  // What is gathered has to stay in the first cache.
  const bool is_direct =
      has_rows || (has_columns && dims[0].size * dims[1].size >= 2048 && !problem.finds_places());
  const std::size_t size = (is_direct ? 32768 : 8192) / bytes;
  Dims tile = tile_of(dims, {of_x}, {size, size, size});
  if (has_rows && dims.size() > 1 && dims[0].size <= 8192 &&
      is_reduced(dims[1]) != is_reduced(dims[0])) {
    // Many whole rows, so that x is read in order.
    tile = tile_of(dims, {of_x}, {1, 1, 1});
    tile[0].size = dims[0].size;
    tile[1].size = std::min({dims[1].size, share / dims[0].size + 1, std::size_t{1024}});
  } else if (has_columns && (dims[0].size >= 256 || is_direct)) {
    // A band of rows. Long runs of x matter more than outputs in the first cache, unless it is
    // flat.
    tile = tile_of(dims, {of_x}, {1, 1, 1});
    tile[0].size = std::min(dims[0].size, simd::even_piece(dims[0].size,
                                                           (dims[1].size >= 64 ? 65536 : 16384) /
                                                               std::max<std::size_t>(bytes, 4),
                                                           64));
    tile[1].size =
        std::min(dims[1].size, std::max<std::size_t>(std::bit_floor(size / tile[0].size), 16));
  }
  if (!has_rows && !has_groups && dims.size() > 2 && dims[0].size < slack / 2 &&
      is_reduced(dims[0]) != is_reduced(dims[1])) {
    // Too short to fill a vector, so a longer one of its kind becomes the gathered rows.
    for (Dims* some : {&dims, &tile}) std::rotate(some->begin(), some->begin() + 1, some->end());
  }
  std::stable_partition(dims.begin(), dims.end(), is_reduced);
  std::stable_partition(tile.begin(), tile.end(), is_reduced);
  return {dims, tile};
}

}  // namespace kiln::tensor
