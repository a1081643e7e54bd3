// Element-wise operations on the CPU. z is written tile by tile, in runs. An input that does not
// lie as z does is first gathered into a buffer that stays in the cache, or the result is.
#include <memory>

#include "simd/matrix.hpp"
#include "simd/tensor/map.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/map_plan.hpp"

namespace kiln::tensor {
namespace {

class Mapper {
 public:
  Mapper(State& state, const Problem& problem, const Operands& on)
      : m_state(state),
        m_bytes(size_of(problem.type)),
        m_loop(map_loop(problem.which, problem.type)),
        m_on{on[problem.reads(of_x) ? of_x : of_z]->host(), on[of_y]->host(), on[of_z]->host()},
        m_plans(plan_map(state.device(), problem, on.threads)),
        m_tiles(volume(m_plans.tiling.grid())),
        m_threads(std::min(on.threads, m_tiles)) {
    if (m_plans.past_cache) state.note("non-temporal stores");
    for (const MapPlan& plan : m_plans.by_edges) {
      if (plan.gathers[of_x] || plan.gathers[of_y] || plan.spread || !plan.scattered.empty())
        m_buffer_bytes = std::max(m_buffer_bytes, simd::round_up(plan.buffered * m_bytes, 128));
    }
    m_buffers = state.queue().allocate(2 * m_threads * m_buffer_bytes, Placement::device);
    state.count("threads", static_cast<double>(m_threads));
  }

  void operator()() const {
    if (m_threads == 1) return work(0);
    m_state.on_threads(m_threads, [this](std::size_t thread) { work(thread); });
  }

 private:
  static constexpr std::size_t runs_ahead = 4;

  // No prefetcher foresees the jump to a run, or the ordinary stores at its ragged ends.
  void prefetch(const MapPlan& plan, const std::array<std::byte*, 3>& at,
                const Strides& start) const {
    const std::size_t bytes = plan.run * m_bytes;
    const std::byte* z = at[of_z] + start[of_z] * m_bytes;
    for (const std::byte* end : {z, z + bytes}) {
      if (reinterpret_cast<std::uintptr_t>(end) % 64 != 0) __builtin_prefetch(end, 1);
    }
    for (const Operand input : {of_x, of_y}) {
      if (plan.gathers[input] || (input == of_y && plan.y_is_fixed)) continue;
      for (std::size_t i = 0; i < std::min<std::size_t>(bytes, 2048); i += 64)
        __builtin_prefetch(at[input] + start[input] * m_bytes + i, 0, 2);
    }
  }

  void compute(const MapPlan& plan, std::array<std::byte*, 3> at, std::byte* own) const {
    std::byte* const z = at[of_z];
    if (plan.spread) at[of_z] = own;
    for (const Strides& start : plan.starts) {
      std::byte* to = at[of_z] + start[of_z] * m_bytes;
      if (m_plans.past_cache && &start + runs_ahead <= &plan.starts.back())
        prefetch(plan, at, (&start)[runs_ahead]);
      // A z with gaps is x, whose buffer then takes the result.
      m_loop({plan.scattered.empty() ? to : own, at[of_x] + start[of_x] * m_bytes,
              at[of_y] + start[of_y] * m_bytes, plan.run, plan.y_is_fixed,
              m_plans.past_cache && !plan.spread});
      if (!plan.scattered.empty()) m_movers.scatter(to, own, plan.scattered);
    }
    if (!plan.spread) return;
    m_plans.past_cache ? plan.spread->past_cache(z, own, own + m_buffer_bytes)
                       : (*plan.spread)(z, own);
  }

  void work(std::size_t thread) const {
    const std::size_t first = m_tiles * thread / m_threads;
    std::byte* const own = m_buffers->host() + 2 * thread * m_buffer_bytes;
    // A broadcast input often repeats from one tile to the next.
    std::array<std::pair<const std::byte*, const MapPlan*>, 2> held{};
    Tiling::Cursor cursor = m_plans.tiling.at(first);
    for (std::size_t left = m_tiles * (thread + 1) / m_threads - first; left > 0; --left) {
      const MapPlan& plan = m_plans.by_edges[cursor.edges];
      std::array<std::byte*, 3> at{};
      for (std::size_t k = 0; k < 3; ++k) at[k] = m_on[k] + cursor.offsets[k] * m_bytes;
      for (const Operand input : {of_x, of_y}) {
        if (!plan.gathers[input]) continue;
        std::byte* buffer = plan.starts.empty() ? at[of_z] : own + input * m_buffer_bytes;
        if (held[input].first != at[input] || !plan.is_start_of(*held[input].second)) {
          if (m_plans.is_streamed) {
            plan.gathers[input]->past_cache(buffer, at[input], own);
          } else {
            (*plan.gathers[input])(buffer, at[input]);
          }
          held[input] = {at[input], &plan};
        }
        at[input] = buffer;
      }
      compute(plan, at, own);
      m_plans.tiling.advance(cursor);
    }
    if (m_plans.past_cache) end_stores_past_cache();
  }

  State& m_state;
  std::size_t m_bytes;
  MapLoop m_loop;
  Movers m_movers = movers(m_bytes);
  std::array<std::byte*, 3> m_on;
  MapPlans m_plans;
  std::size_t m_tiles;
  std::size_t m_threads;
  std::size_t m_buffer_bytes = 0;
  std::unique_ptr<Buffer> m_buffers;
};

}  // namespace

Call map_on_cpu(State& state, const Problem& problem, const Operands& on) {
  return [mapper = std::make_shared<Mapper>(state, problem, on)] { (*mapper)(); };
}

}  // namespace kiln::tensor
