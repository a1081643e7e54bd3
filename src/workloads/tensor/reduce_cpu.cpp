// Reductions on the CPU. x is read tile by tile, and all tiles of one block of outputs in turn.

#include <cstring>
#include <memory>

#include "simd/tensor/fold.hpp"
#include "simd/tensor/map.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/fold_plan.hpp"

namespace kiln::tensor {
namespace {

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
        m_tiling(fold_tiling(problem, on.threads)),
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
    std::size_t buffered = 0;
    std::size_t spare_bytes = 0;
    for (const unsigned edges : m_tiling.edges()) {
      const FoldPlan& plan = m_plans[edges] = plan_fold(m_tiling.tile(edges), problem, m_ahead);
      buffered = std::max(buffered, plan.buffered);
      if (plan.spread) spare_bytes = std::max(spare_bytes, plan.spread->spare_bytes());
    }
    const std::size_t outputs = m_plans[0].outputs + slack;
    state.on_threads(m_shares.size(), [&](std::size_t thread) {
      Share& share = m_shares[thread];
      for (Block& block : share.blocks) {
        block.values.resize(outputs + slack);
        block.places.resize(m_finds_places ? outputs : 0);
      }
    });
    for (Share& share : m_shares) {
      share.buffer =
          state.queue().allocate(std::max(buffered + slack, outputs) * m_bytes, Placement::device);
      share.spare = state.queue().allocate(spare_bytes, Placement::device);
    }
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
    std::unique_ptr<Buffer> spare;
  };

  [[nodiscard]] std::size_t start_of(std::size_t thread) const {
    return m_tiles * thread / m_shares.size();
  }

  [[nodiscard]] auto loop_for(FoldWay way) const {
    if (way == FoldWay::groups) return m_loops.groups;
    return way == FoldWay::rows ? m_loops.rows : m_loops.columns;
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
      if (plan.way == FoldWay::widened) {
        const std::size_t width = slack * plan.outputs;
        m_loops.columns({buffer, nullptr, x, width, plan.inputs / slack, width, true, m_ahead});
        m_join({block->aligned(), nullptr, buffer, plan.outputs, slack, plan.outputs, is_first});
      } else {
        loop_for(plan.way)({block->aligned(), block->places.data(), x, plan.outputs, plan.inputs,
                            plan.stride, is_first, plan.gather ? 0 : m_ahead,
                            static_cast<std::int64_t>(cursor.offsets[of_y]), plan.order.data(),
                            plan.width, plan.next_group});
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
    const auto* results = reinterpret_cast<const std::byte*>(block.places.data());
    if (!m_finds_places) {
      const bool is_direct = plan.scattered.empty() && !plan.spread && m_stream == nullptr;
      std::byte* to = is_direct ? z : share.buffer->host();
      m_loops.finish(to, block.aligned(), plan.outputs, m_divisor);
      results = to;
    }
    if (plan.spread && m_stream != nullptr)
      return plan.spread->past_cache(z, results, share.spare->host());
    if (plan.spread) return (*plan.spread)(z, results);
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
