// Reductions on the CPU. x is read tile by tile, and all tiles of one block of outputs in turn.
// A tile that is neither plain rows nor plain columns is first gathered into one of the two.
#include <bit>
#include <cstring>
#include <memory>

#include "simd/matrix.hpp"
#include "simd/tensor/fold.hpp"
#include "simd/tensor/map.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/gather.hpp"

namespace kiln::tensor {
namespace {

bool is_reduced(const Dim& dim) { return dim.strides[of_z] == 0; }

// Shorter rows are quicker to gather into columns.
std::size_t least_row(const Problem& problem) { return problem.finds_places() ? 2 * slack : 4; }

// How tiles of one size are done.
struct FoldPlan {
  std::size_t outputs = 0;
  std::size_t inputs = 0;
  std::size_t stride = 0;
  bool by_rows = false;
  bool is_widened = false;  // `slack` short rows are taken as one, and come apart in the end.
  std::optional<Gather> gather;
  std::vector<Place> order;
  std::vector<std::size_t> scattered;  // Where the outputs go, unless side by side.
};

// Whether x walks these with one stride, which is then given.
std::optional<std::size_t> one_stride(const Dims& dims) {
  const std::size_t stride = merged(dims)[0].strides[of_x];
  return even_dims(dims, of_x, stride) == dims.size() ? std::optional(stride) : std::nullopt;
}

FoldPlan plan_fold(const Dims& tile, const Problem& problem, std::size_t ahead) {
  const auto split = std::partition_point(tile.begin(), tile.end(), is_reduced);
  const Dims reduced(tile.begin(), split);
  const Dims kept(split, tile.end());
  FoldPlan plan;
  plan.inputs = volume(reduced);
  plan.outputs = volume(kept);
  const auto along = one_stride(reduced);
  const auto across = one_stride(kept);
  if (along == 1U && across && plan.inputs >= least_row(problem)) {
    plan.by_rows = true;
    plan.stride = *across;
  } else if (across == 1U && along == plan.outputs && plan.outputs < 4 * slack &&
             plan.inputs % (8 * slack) == 0 && !problem.finds_places()) {
    plan.is_widened = true;
  } else if (across == 1U && along && plan.outputs >= slack / 2) {
    plan.stride = *along;
  } else {
    plan.by_rows = plan.inputs > std::max(plan.outputs, slack);
    plan.stride = simd::round_up(plan.by_rows ? plan.inputs : plan.outputs, slack);
    Dims inner = plan.by_rows ? reduced : kept;
    Dims outer = plan.by_rows ? kept : reduced;
    make_dense(inner, of_z);
    make_dense(outer, of_z);
    for (Dim dim : outer) {
      dim.strides[of_z] *= plan.stride;
      inner.push_back(dim);
    }
    plan.gather.emplace(inner, size_of(problem.type), ahead);
  }
  if (problem.finds_places()) {
    for (const std::size_t place : offsets_of(reduced, of_y))
      plan.order.push_back({plan.order.size(), static_cast<std::int64_t>(place)});
    if (!plan.by_rows) std::ranges::sort(plan.order, {}, &Place::counted);
  }
  if (even_dims(kept, of_z, 1) < kept.size()) plan.scattered = offsets_of(kept, of_z);
  return plan;
}

Tiling tiling_for(const Problem& problem, std::size_t threads) {
  Dims dims = in_order_of(problem.dims, of_x);
  const std::size_t bytes = size_of(problem.type);
  const std::size_t share = volume(dims) / (4 * threads) + 256;
  const bool has_rows =
      problem.step == 1 && is_reduced(dims[0]) &&
      (dims[0].size >= 2 * slack || (dims[0].size >= least_row(problem) && dims.size() > 1 &&
                                     !is_reduced(dims[1]) && dims[1].size >= 4 * slack));
  const bool has_columns =
      problem.step == 1 && !is_reduced(dims[0]) && dims.size() > 1 && is_reduced(dims[1]);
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
  if (!has_rows && dims.size() > 2 && dims[0].size < slack / 2 &&
      is_reduced(dims[0]) != is_reduced(dims[1])) {
    // Too short to fill a vector, so a longer one of its kind becomes the gathered rows.
    for (Dims* some : {&dims, &tile}) std::rotate(some->begin(), some->begin() + 1, some->end());
  }
  std::stable_partition(dims.begin(), dims.end(), is_reduced);
  std::stable_partition(tile.begin(), tile.end(), is_reduced);
  return {dims, tile};
}

template <class T>
class Reducer {
 public:
  Reducer(State& state, const Problem& problem, const Operands& on)
      : m_state(state),
        m_bytes(size_of(problem.type)),
        m_ahead(bytes_ahead(state.device(), problem)),
        m_finds_places(problem.finds_places()),
        m_divisor(problem.operation().name == "mean" ? static_cast<double>(problem.inputs()) : 1),
        m_loops(fold_loops(problem.which, problem.type)),
        m_join(fold_loops(problem.which, type_of<T>).columns),
        m_x(on[of_x]->host()),
        m_z(on[of_z]->host()),
        m_tiling(tiling_for(problem, on.threads)),
        m_tiles(volume(m_tiling.grid())),
        m_plans(m_tiling.edges().back() + 1),
        m_shares(std::min(on.threads, m_tiles)) {
    // Outputs that are a large part of the traffic, and would leave the cache anyway.
    if (is_past_cache(state.device(), problem.bytes() / 1.75) && problem.inputs() <= 32) {
      m_stream =
          map_loop(operation_index(Kind::unary, "copy"), m_finds_places ? Type::f64 : problem.type);
      state.note("non-temporal stores");
    }
    for (const Dim& dim : m_tiling.grid()) m_tiles_in_block *= is_reduced(dim) ? dim.size : 1;
    std::size_t gathered = 0;
    for (const unsigned edges : m_tiling.edges()) {
      const FoldPlan& plan = m_plans[edges] = plan_fold(m_tiling.tile(edges), problem, m_ahead);
      if (plan.is_widened) gathered = std::max(gathered, 2 * slack * plan.outputs + slack);
      if (plan.gather)
        gathered = std::max(gathered, plan.stride * (plan.by_rows ? plan.outputs : plan.inputs));
    }
    const std::size_t outputs = m_plans[0].outputs + slack;
    state.on_threads(m_shares.size(), [&](std::size_t thread) {
      Share& share = m_shares[thread];
      for (Block& block : share.blocks) {
        block.values.resize(outputs + slack);
        block.places.resize(m_finds_places ? outputs : 0);
      }
    });
    for (Share& share : m_shares)
      share.buffer =
          state.queue().allocate(std::max(gathered + slack, outputs) * m_bytes, Placement::device);
    state.count("threads", static_cast<double>(m_shares.size()));
  }

  void operator()() {
    if (m_shares.size() == 1) return work(0);
    m_state.on_threads(m_shares.size(), [this](std::size_t thread) { work(thread); });
    // Blocks that threads have shared are put together in the share that began them.
    Block* open = nullptr;
    for (std::size_t thread = 0; thread < m_shares.size(); ++thread) {
      auto& [taken_over, begun] = m_shares[thread].blocks;
      if (start_of(thread) % m_tiles_in_block != 0) {
        join(*open, taken_over);
        if (start_of(thread + 1) / m_tiles_in_block == start_of(thread) / m_tiles_in_block)
          continue;
        finish(*open, m_shares[0]);
      }
      open = &begun;
    }
    if (m_stream != nullptr) end_stores_past_cache();
  }

 private:
  struct Block {
    std::vector<T> values;
    std::vector<std::int64_t> places;
    const FoldPlan* plan = nullptr;
    std::size_t offset = 0;

    // Vectors that straddle lines are slow to store and load again.
    T* aligned() {
      return values.data() + -reinterpret_cast<std::uintptr_t>(values.data()) % 64 / sizeof(T);
    }
  };
  struct alignas(128) Share {
    std::array<Block, 2> blocks;  // The one that another thread began, and those that this begins.
    std::unique_ptr<Buffer> buffer;
  };

  [[nodiscard]] std::size_t start_of(std::size_t thread) const {
    return m_tiles * thread / m_shares.size();
  }

  void work(std::size_t thread) {
    Share& share = m_shares[thread];
    Tiling::Cursor cursor = m_tiling.at(start_of(thread));
    std::size_t in_block = start_of(thread) % m_tiles_in_block;
    Block* block = &share.blocks[in_block == 0 ? 1 : 0];
    bool is_first = true;
    for (std::size_t left = start_of(thread + 1) - start_of(thread); left > 0; --left) {
      const FoldPlan& plan = m_plans[cursor.edges];
      const std::byte* x = m_x + cursor.offsets[of_x] * m_bytes;
      std::byte* buffer = share.buffer->host();
      if (plan.gather) (*plan.gather)(buffer, std::exchange(x, buffer));
      if (plan.is_widened) {
        const std::size_t width = slack * plan.outputs;
        m_loops.columns({buffer, nullptr, x, width, plan.inputs / slack, width, true, m_ahead});
        m_join({block->aligned(), nullptr, buffer, plan.outputs, slack, plan.outputs, is_first});
      } else {
        (plan.by_rows ? m_loops.rows : m_loops.columns)(
            {block->aligned(), block->places.data(), x, plan.outputs, plan.inputs, plan.stride,
             is_first, plan.gather ? 0 : m_ahead, static_cast<std::int64_t>(cursor.offsets[of_y]),
             plan.order.data()});
      }
      block->plan = &plan;
      block->offset = cursor.offsets[of_z];
      is_first = ++in_block == m_tiles_in_block;
      if (is_first) {
        if (block == &share.blocks[1]) finish(*block, share);
        block = &share.blocks[1];
        in_block = 0;
      }
      m_tiling.advance(cursor);
    }
    if (m_stream != nullptr) end_stores_past_cache();
  }

  void join(Block& into, Block& other) const {
    const std::size_t outputs = into.plan->outputs;
    if (!m_finds_places)
      return m_join({into.aligned(), nullptr, other.aligned(), outputs, 1, 0, false});
    for (std::size_t i = 0; i < outputs; ++i)
      offer(other.aligned()[i], other.places[i], into.aligned()[i], into.places[i]);
  }

  void finish(Block& block, const Share& share) const {
    const FoldPlan& plan = *block.plan;
    std::byte* z = m_z + block.offset * m_output_bytes;
    const void* results = block.places.data();
    if (!m_finds_places) {
      std::byte* to = plan.scattered.empty() && m_stream == nullptr ? z : share.buffer->host();
      m_loops.finish(to, block.aligned(), plan.outputs, m_divisor);
      results = to;
    }
    if (!plan.scattered.empty()) return m_movers.scatter(z, results, plan.scattered);
    if (m_stream != nullptr) return m_stream({z, results, results, plan.outputs, false, true});
    if (results != z) std::memcpy(z, results, plan.outputs * m_output_bytes);
  }

  State& m_state;
  std::size_t m_bytes;
  std::size_t m_ahead;
  bool m_finds_places;
  std::size_t m_output_bytes = m_finds_places ? sizeof(std::int64_t) : m_bytes;
  double m_divisor;
  FoldLoops m_loops;
  void (*m_join)(const Fold&);
  MapLoop m_stream = nullptr;
  Movers m_movers = movers(m_output_bytes);
  const std::byte* m_x;
  std::byte* m_z;
  Tiling m_tiling;
  std::size_t m_tiles;
  std::size_t m_tiles_in_block = 1;
  std::vector<FoldPlan> m_plans;
  std::vector<Share> m_shares;
};

template <class T>
Call call_of(State& state, const Problem& problem, const Operands& on) {
  return [reducer = std::make_shared<Reducer<T>>(state, problem, on)] { (*reducer)(); };
}

}  // namespace

Call reduce_on_cpu(State& state, const Problem& problem, const Operands& on) {
  return (problem.type == Type::f64 ? call_of<double> : call_of<float>)(state, problem, on);
}

}  // namespace kiln::tensor
