// impl=kiln on the CPU: which kernel, on how many threads, and on what part each.
#include <algorithm>
#include <array>

#include "measure/statistics.hpp"
#include "simd/gemm.hpp"
#include "simd/linear.hpp"
#include "simd/streams.hpp"
#include "system/clock.hpp"
#include "workloads/blas/task.hpp"
#include "workloads/common.hpp"

namespace kiln::blas {
namespace {

using std::size_t;

struct Span {
  size_t first;
  size_t size;
};

// One of `parts` even pieces, which start at multiples of `unit`.
Span piece(size_t total, size_t part, size_t parts, size_t unit) {
  const auto start = [&](size_t index) {
    return index == parts ? total
                          : std::min(total, (total * index / parts + unit / 2) / unit * unit);
  };
  return {start(part), start(part + 1) - start(part)};
}

template <class T>
class Planner {
 public:
  Planner(State& state, const Task& task, size_t threads)
      : m_state(state),
        m_threads(threads),
        m_parts(is_complex(task.on.type) ? 2 : 1),
        m_n(task.on.n),
        m_length(m_n * m_parts),
        m_x(task.on.x.host<T>()),
        m_y(task.on.y.host<T>()),
        m_z(task.on.z.host<T>()),
        m_kernels(simd::linear<T>(m_parts == 2)) {}

  [[nodiscard]] Call add() const {
    const double bytes = 3 * bytes_of(m_length);
    const bool past_cache = is_past_cache(m_state.device(), bytes);
    const auto streaming = simd::stream_loop<T>(simd::Stream::add, true);
    return shared(m_threads, m_length, line, [*this, past_cache, streaming](size_t, Span part) {
      if (past_cache)
        return streaming({m_z + part.first, m_x + part.first, m_y + part.first, part.size, 0});
      m_kernels.add(m_z + part.first, m_x + part.first, m_y + part.first, part.size);
    });
  }

  [[nodiscard]] Call dot() const {
    const size_t threads = m_threads;
    if (threads == 1) return [*this] { m_kernels.dot(m_z, m_x, m_y, m_length); };
    struct alignas(128) Sum : std::array<T, 2> {};
    const auto sums = std::make_shared<std::vector<Sum>>(threads);
    const Call parts = shared(threads, m_length, line, [*this, sums](size_t thread, Span part) {
      m_kernels.dot((*sums)[thread].data(), m_x + part.first, m_y + part.first, part.size);
    });
    return [*this, sums, parts] {
      parts();
      for (size_t part = 0; part < m_parts; ++part) {
        m_z[part] = 0;
        for (const Sum& sum : *sums) m_z[part] += sum[part];
      }
    };
  }

  [[nodiscard]] Call outer() const {
    const double bytes = bytes_of(m_length * m_n);
    const bool past_cache = is_past_cache(m_state.device(), bytes);
    return shared(m_threads, m_n, 1, [*this, past_cache](size_t, Span part) {
      m_kernels.spread({m_z + part.first * m_length, m_length, part.size, m_length}, m_x,
                       m_y + part.first * m_parts, past_cache);
    });
  }

  [[nodiscard]] Call gemv(bool by_rows) const {
    const size_t threads = std::min(m_threads, m_n);
    if (by_rows) {
      return shared(threads, m_n, line / m_parts, [*this](size_t, Span part) {
        m_kernels.dots(m_z + part.first * m_parts,
                       {m_x + part.first * m_length, m_length, part.size, m_length}, m_y);
      });
    }
    if (threads == 1)
      return [*this] { m_kernels.combine(m_z, {m_x, m_length, m_n, m_length}, m_y); };
    // Each thread takes whole columns, which lie together, and the threads' sums are then combined.
    const size_t stride = simd::round_up(m_length, 2 * line);
    const std::shared_ptr<Buffer> sums =
        m_state.queue().allocate(threads * stride * sizeof(T), Placement::device);
    const Call parts = shared(threads, m_n, 1, [*this, sums, stride](size_t thread, Span part) {
      m_kernels.combine(sums->host<T>() + thread * stride,
                        {m_x + part.first * m_length, m_length, part.size, m_length},
                        m_y + part.first * m_parts);
    });
    return [*this, sums, stride, parts, real = simd::linear<T>(false),
            ones = std::vector<T>(threads, 1)] {
      parts();
      real.combine(m_z, {sums->host<T>(), m_length, ones.size(), stride}, ones.data());
    };
  }

  // Read by rows, the column-major z = x·y is z = y·x.
  [[nodiscard]] Call gemm() const {
    // Packing pays once a strip of x no longer stays in the L1 cache.
    if (bytes_of(m_length * m_n) > 128 << 10) return packed_gemm(m_threads);
    return shared(m_threads, m_n, 2, [*this](size_t, Span rows) {
      m_kernels.multiply({m_z + rows.first * m_length, m_length, rows.size, m_length},
                         m_y + rows.first * m_length, m_length, {m_x, m_length, m_n, m_length});
    });
  }

 private:
  static constexpr size_t line = 64 / sizeof(T);
  static double bytes_of(size_t count) { return static_cast<double>(count) * sizeof(T); }

  template <class Job>
  [[nodiscard]] Call shared(size_t threads, size_t total, size_t unit, Job job) const {
    if (threads == 1) return [job, total] { job(0, {0, total}); };
    std::function<void(size_t)> each = [=](size_t thread) {
      if (const Span part = piece(total, thread, threads, unit); part.size > 0) job(thread, part);
    };
    return [&state = m_state, threads, each = std::move(each)] { state.on_threads(threads, each); };
  }

  [[nodiscard]] Call packed_gemm(size_t threads) const {
    // Threads that differ in their columns pack nothing twice.
    size_t across = threads;
    while (threads % across != 0 || (across > 1 && m_length / across < 128)) --across;
    const size_t down = threads / across;
    const auto blocking =
        simd::gemm_blocking<T>(simd::round_up(simd::divide_up(m_length, across), line), m_length,
                               m_state.device().core_cache_bytes);
    const std::shared_ptr<Buffer> scratch = m_state.queue().allocate(
        threads * blocking.scratch_elements() * sizeof(T), Placement::device);
    return shared(
        threads, threads, 1, [*this, across, down, blocking, scratch](size_t thread, Span) {
          const Span columns = piece(m_length, thread % across, across, line);
          const Span rows = piece(m_n, thread / across, down, blocking.tile_rows);
          // So many rows of z stay in the last-level cache while a strip of it is summed.
          const size_t step = simd::even_piece(rows.size, 2048, blocking.tile_rows);
          for (size_t row = rows.first; row < rows.first + rows.size; row += step) {
            const size_t height = std::min(step, rows.first + rows.size - row);
            simd::gemm<T>({{m_y + row * m_length, height, m_length, m_length},
                           {m_x + columns.first, m_n, columns.size, m_length},
                           {m_z + row * m_length + columns.first, height, columns.size, m_length},
                           blocking,
                           scratch->host<T>() + thread * blocking.scratch_elements(),
                           m_parts == 2});
          }
        });
  }

  State& m_state;
  size_t m_threads;
  size_t m_parts;
  size_t m_n;
  size_t m_length;  // Of a vector or a line, in T.
  const T* m_x;
  const T* m_y;
  T* m_z;
  simd::Linear<T> m_kernels;
};

template <class T>
Call plan(State& state, const Task& task, size_t threads) {
  const Planner<T> planner(state, task, threads);
  switch (task.operation) {
    case Operation::add:
      return planner.add();
    case Operation::dot:
      return planner.dot();
    case Operation::outer:
      return planner.outer();
    case Operation::gemv:
      return planner.gemv(task.by_rows);
    default:
      return planner.gemm();
  }
}

// As one thread with everything in its cache would take, roughly.
double seconds_at_best(const Task& task) {
  const auto n = static_cast<double>(task.on.n);
  const auto bytes = static_cast<double>(task.on.x.bytes() + task.on.y.bytes() + task.on.z.bytes());
  const double flop_bytes =
      2 * n * static_cast<double>(task.on.z.bytes()) * (is_complex(task.on.type) ? 2 : 1);
  return task.operation == Operation::gemm ? flop_bytes / 1e12 : bytes / 2e11;
}

double typical_seconds(const Call& call) {
  std::vector<double> times;
  for (const double began = now(); times.size() < 9 || now() - began < 3e-4;) {
    const double start = now();
    for (int i = 0; i < 4; ++i) call();
    times.push_back(now() - start);
  }
  return median(times);
}

}  // namespace

// Starting and joining threads takes from 0.2 to several microseconds, by the machine and by where
// the threads lie in it. So where a share would be about that long, the counts are tried.
Call tuned_on_cpu(State& state, const Task& task) {
  const auto planned = [&](size_t threads) {
    return real_type_of(task.on.type) == Type::f64 ? plan<double>(state, task, threads)
                                                   : plan<float>(state, task, threads);
  };
  const auto threads_with = [&](double share) {
    return static_cast<size_t>(std::clamp(seconds_at_best(task) / share, 1.0,
                                          static_cast<double>(state.device().lanes())));
  };
  size_t threads = threads_with(0.25e-6);
  Call best = planned(threads);
  const size_t fewest = threads_with(10e-6);
  for (double shortest = threads > fewest ? typical_seconds(best) : 0; threads > fewest;) {
    threads = std::max(threads / 2, fewest);
    Call other = planned(threads);
    // Fewer threads win a tie.
    if (const double seconds = typical_seconds(other); seconds < 1.05 * shortest) {
      shortest = seconds;
      best = std::move(other);
    }
  }
  return best;
}

}  // namespace kiln::blas
