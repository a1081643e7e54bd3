// Element-wise operations on the CPU. z is written tile by tile, in runs. An input that does not
// lie as z does is first gathered into a buffer that stays in the cache.
#include <memory>

#include "simd/matrix.hpp"
#include "simd/tensor/map.hpp"
#include "workloads/common.hpp"
#include "workloads/tensor/engine.hpp"
#include "workloads/tensor/gather.hpp"

namespace kiln::tensor {
namespace {

// How tiles of one size are done.
struct Plan {
  std::size_t run = 0;
  std::vector<Strides> starts;  // Of each run, in the operand or in its buffer.
  std::array<std::optional<Gather>, 2> gathers;
  bool y_is_fixed = false;
  std::vector<std::size_t> scattered;  // Where a run goes, if z has gaps.
  std::size_t buffered = 0;

  // Tiles of one run differ only in where they end.
  [[nodiscard]] bool is_start_of(const Plan& other) const {
    return this == &other || (starts.size() == 1 && other.starts.size() == 1 && run <= other.run);
  }
};

Plan plan_for(const Dims& whole_tile, std::size_t step, std::size_t bytes,
              const std::array<std::size_t, 2>& ahead) {
  Dims tile = merged(whole_tile);
  const auto inner = static_cast<std::ptrdiff_t>(even_dims(tile, of_z, step));
  const Dims run(tile.begin(), tile.begin() + inner);
  Plan plan;
  plan.run = volume(run);
  if (step > 1) plan.scattered = offsets_of(run, of_z);

  // Each run starts a line, and an odd count of them keeps the runs in different cache sets.
  const std::size_t line = 64 / bytes;
  const std::size_t pitch = (simd::divide_up(plan.run, line) | 1) * line;
  Dims buffer = tile;
  make_dense(buffer, of_z);
  for (Dim& dim : std::span(buffer).subspan(run.size()))
    dim.strides[of_z] = dim.strides[of_z] / plan.run * pitch;
  plan.buffered = volume(tile) / plan.run * pitch + slack;

  plan.y_is_fixed = even_dims(run, of_y, 0) == run.size();
  for (const Operand input : {of_x, of_y}) {
    if (even_dims(run, input, 1) == run.size() || (input == of_y && plan.y_is_fixed)) continue;
    for (std::size_t i = 0; i < tile.size(); ++i)
      buffer[i].strides[of_x] = std::exchange(tile[i].strides[input], buffer[i].strides[of_z]);
    plan.gathers.at(input).emplace(buffer, bytes, ahead.at(input));
  }
  const Dims outer(tile.begin() + inner, tile.end());
  const std::array offsets{offsets_of(outer, of_x), offsets_of(outer, of_y),
                           offsets_of(outer, of_z)};
  for (std::size_t i = 0; i < volume(outer); ++i)
    plan.starts.push_back({offsets[of_x][i], offsets[of_y][i], offsets[of_z][i]});
  return plan;
}

bool is_copy(const Problem& problem) { return problem.operation().formula == "x"; }

// The tile is gathered straight into z.
Plan plan_copy(const Dims& tile, std::size_t bytes, std::size_t ahead) {
  Plan plan;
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
  const Strides& inner = dims[0].strides;
  const bool is_direct = inner[of_x] == 1 && inner[of_y] <= 1 && inner[of_z] == 1;
  // Short rows cost more as calls than gathered, and more so if they repeat, or pass the cache.
  const std::size_t least_row = past_cache || inner[of_y] == 1 ? 4096 : 2048;
  if (!is_direct || (dims.size() > 1 && dims[0].size * bytes < least_row))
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

class Mapper {
 public:
  Mapper(State& state, const Problem& problem, const Operands& on, const Dims& dims)
      : m_state(state),
        m_bytes(size_of(problem.type)),
        m_loop(map_loop(problem.which, problem.type)),
        m_on{on[problem.reads(of_x) ? of_x : of_z]->host(), on[of_y]->host(), on[of_z]->host()},
        m_threads(on.threads),
        // A cache goes on helping until somewhat past its size.
        m_past_cache(is_past_cache(
            state.device(),
            problem.bytes() * static_cast<double>(std::min<std::size_t>(problem.step, 4)) / 1.75)),
        m_streamed(m_past_cache && is_copy(problem) ? tile_to_stream(dims, m_bytes, m_threads)
                                                    : std::nullopt),
        m_tiling(dims, m_streamed.value_or(tile_for(dims, m_bytes, m_threads, m_past_cache,
                                                    state.device().core_cache_bytes))),
        m_tiles(volume(m_tiling.grid())),
        m_plans(m_tiling.edges().back() + 1) {
    // In place, the line has just been read, and an ordinary store costs no more.
    m_past_cache &= !problem.in_place;
    if (m_past_cache) state.note("non-temporal stores");
    const std::size_t ahead = bytes_ahead(state.device(), problem);
    const bool y_is_large = volume(problem.dims_of(of_y)) > 16 * ahead;
    for (const unsigned edges : m_tiling.edges()) {
      const Dims tile = m_tiling.tile(edges);
      const bool only_gathers =
          m_streamed || (is_copy(problem) && !m_past_cache && dims[0].strides[of_x] != 1);
      const Plan& plan = m_plans[edges] =
          only_gathers
              ? plan_copy(tile, m_bytes, ahead)
              : plan_for(tile, dims[0].strides[of_z], m_bytes, {ahead, y_is_large ? ahead : 0});
      if (plan.gathers[of_x] || plan.gathers[of_y] || !plan.scattered.empty())
        m_buffer_bytes = std::max(m_buffer_bytes, simd::round_up(plan.buffered * m_bytes, 128));
    }
    m_threads = std::min(m_threads, m_tiles);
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
  void prefetch(const Plan& plan, const std::array<std::byte*, 3>& at, const Strides& start) const {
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

  void work(std::size_t thread) const {
    const std::size_t first = m_tiles * thread / m_threads;
    std::byte* const own = m_buffers->host() + 2 * thread * m_buffer_bytes;
    // A broadcast input often repeats from one tile to the next.
    std::array<std::pair<const std::byte*, const Plan*>, 2> held{};
    Tiling::Cursor cursor = m_tiling.at(first);
    for (std::size_t left = m_tiles * (thread + 1) / m_threads - first; left > 0; --left) {
      const Plan& plan = m_plans[cursor.edges];
      std::array<std::byte*, 3> at{};
      for (std::size_t k = 0; k < 3; ++k) at[k] = m_on[k] + cursor.offsets[k] * m_bytes;
      for (const Operand input : {of_x, of_y}) {
        if (!plan.gathers[input]) continue;
        std::byte* buffer = plan.starts.empty() ? at[of_z] : own + input * m_buffer_bytes;
        if (held[input].first != at[input] || !plan.is_start_of(*held[input].second)) {
          if (m_streamed) {
            plan.gathers[input]->past_cache(buffer, at[input], own);
          } else {
            (*plan.gathers[input])(buffer, at[input]);
          }
          held[input] = {at[input], &plan};
        }
        at[input] = buffer;
      }
      for (const Strides& start : plan.starts) {
        std::byte* z = at[of_z] + start[of_z] * m_bytes;
        if (m_past_cache && &start + runs_ahead <= &plan.starts.back())
          prefetch(plan, at, (&start)[runs_ahead]);
        // A z with gaps is x, whose buffer then takes the result.
        m_loop({plan.scattered.empty() ? z : own, at[of_x] + start[of_x] * m_bytes,
                at[of_y] + start[of_y] * m_bytes, plan.run, plan.y_is_fixed, m_past_cache});
        if (!plan.scattered.empty()) m_movers.scatter(z, own, plan.scattered);
      }
      m_tiling.advance(cursor);
    }
    if (m_past_cache) end_stores_past_cache();
  }

  State& m_state;
  std::size_t m_bytes;
  MapLoop m_loop;
  Movers m_movers = movers(m_bytes);
  std::array<std::byte*, 3> m_on;
  std::size_t m_threads;
  bool m_past_cache;
  std::optional<Dims> m_streamed;
  Tiling m_tiling;
  std::size_t m_tiles;
  std::vector<Plan> m_plans;
  std::size_t m_buffer_bytes = 0;
  std::unique_ptr<Buffer> m_buffers;
};

}  // namespace

Call map_on_cpu(State& state, const Problem& problem, const Operands& on) {
  return
      [mapper = std::make_shared<Mapper>(state, problem, on, map_dims(problem))] { (*mapper)(); };
}

}  // namespace kiln::tensor
