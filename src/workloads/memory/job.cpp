#include "workloads/memory/job.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <cmath>
#include <cstring>
#include <thread>

#include "record/record.hpp"
#include "simd/matrix.hpp"
#include "system/limits.hpp"

namespace kiln::memory {
namespace {

enum Phase : std::size_t { alloc, fill, copy, kernel_first, kernel_again, read, release };
const std::vector<std::string> phase_names(job_phases.begin(), job_phases.end());

// More than a few threads only queue up for the kernel's page tables.
std::size_t fill_threads(const DeviceInfo& device) {
  return std::clamp<std::size_t>(
      device.is_cpu() ? device.lanes() : std::thread::hardware_concurrency(), 1, 8);
}

Placement placement_of(const std::string& name) {
  if (name == "device") return Placement::device;
  if (name == "shared") return Placement::shared;
  return name == "host" ? Placement::mapped : Placement::runtime;
}

// Page-aligned, since a runtime may copy any other memory that a buffer is made over.
using Ordinary = std::unique_ptr<void, decltype([](void* memory) { std::free(memory); })>;

// One job's memory, from its allocation on.
class Run {
 public:
  Run(State& state, const Job& job, const State::Lap& lap)
      : m_state(state),
        m_queue(state.queue()),
        m_job(job),
        m_lap(lap),
        m_strategy(state[strategy]),
        m_feed(state[feed]),
        m_buffers(job.parts.size()),
        m_addresses(job.parts.size()) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  // After an error, queued work may still use the host's memory.
  ~Run() {
    try {
      m_queue.finish();
    } catch (const std::exception&) {
      // The first error is already on its way.
    }
  }

  /// Up to the end of the first kernel.
  void start(u32 salt) {
    allocate();
    m_lap(alloc);
    m_feed == "pipelined" ? feed_in_parts(salt) : feed_at_once(salt);
    m_queue.finish();
    m_lap(kernel_first);
  }

  void launch_again(u32 salt, u32 follows) {
    for (std::size_t part = 0; part < m_buffers.size(); ++part)
      m_job.parts[part].launch(m_buffers[part], salt, follows);
    m_queue.finish();
  }

  void read_results(u32 salt) {
    const bool in_place = m_strategy != "device" && m_strategy != "buffer";
    for (std::size_t part = 0; part < m_buffers.size(); ++part) {
      for (std::size_t i = 0; const Piece& piece : m_job.parts[part].pieces) {
        Buffer& buffer = *m_buffers[part][i++];
        if (piece.results.empty()) continue;
        if (!in_place) {
          m_queue.download(piece.results.data(), buffer, 4 * piece.inputs,
                           piece.results.size_bytes());
          continue;
        }
        std::memcpy(piece.results.data(), m_queue.map(buffer, false) + 4 * piece.inputs,
                    piece.results.size_bytes());
        m_queue.unmap(buffer);
      }
    }
    m_queue.finish();
    m_job.use(salt);
  }

 private:
  using Places = std::vector<u32*>;  // Of each piece's inputs.

  [[nodiscard]] bool wraps() const { return m_strategy == "buffer" && m_feed == "runtime"; }

  static std::size_t room_for(const Piece& piece, bool alone) {
    return simd::round_up(piece.inputs, alone ? 1024 : 16);
  }

  [[nodiscard]] std::size_t staged_bytes(const Part& part) const {
    std::size_t words = 0;
    for (const Piece& piece : part.pieces) words += room_for(piece, wraps());
    return 4 * simd::round_up(words, 1024);
  }

  [[nodiscard]] Places places_in(void* staging, const Part& part) const {
    Places places;
    for (auto* next = static_cast<u32*>(staging); const Piece& piece : part.pieces)
      places.push_back(std::exchange(next, next + room_for(piece, wraps())));
    return places;
  }

  void allocate() {
    std::size_t largest = 0;
    for (std::size_t part = 0; part < m_buffers.size(); ++part) {
      largest = std::max(largest, staged_bytes(m_job.parts[part]));
      for (const Piece& piece : m_job.parts[part].pieces) {
        const std::size_t bytes = 4 * std::max<std::size_t>(piece.inputs + piece.results.size(), 1);
        const auto& buffer = m_buffers[part].emplace_back(
            wraps() && piece.inputs > 0 ? nullptr
                                        : m_queue.allocate(bytes, placement_of(m_strategy)));
        if (!m_job.has_pointers) continue;
        m_addresses[part].push_back(reinterpret_cast<u64>(m_queue.map(*buffer, true)));
        m_queue.unmap(*buffer);
        m_lap(alloc);
      }
    }
    if (m_feed == "memcpy" || m_feed == "runtime") {
      m_ordinary.reset(std::aligned_alloc(4096, largest));
      if (!m_ordinary) throw std::bad_alloc();
    }
    // One is filled, one is copied, and one takes up the difference in their speeds.
    const bool has_ring = m_feed == "pipelined" && m_strategy == "device";
    for (std::size_t i = has_ring ? std::min<std::size_t>(m_buffers.size(), 3)
                                  : (m_feed == "pinned" ? 1 : 0);
         i > 0; --i)
      m_pinned.push_back(m_queue.allocate(largest, Placement::pinned));
    m_queue.finish();
  }

  Places map_inputs(std::size_t part) {
    Places places;
    for (std::size_t i = 0; const Piece& piece : m_job.parts[part].pieces) {
      Buffer& buffer = *m_buffers[part][i++];
      places.push_back(piece.inputs > 0 ? reinterpret_cast<u32*>(m_queue.map(buffer, true))
                                        : nullptr);
    }
    return places;
  }

  // Calls `visit(piece's index, buffer, bytes of inputs)` for each piece that has inputs.
  template <class Visit>
  void each_input(std::size_t part, Visit visit) {
    for (std::size_t i = 0; const Piece& piece : m_job.parts[part].pieces) {
      if (piece.inputs > 0) visit(i, m_buffers[part][i], 4 * piece.inputs);
      ++i;
    }
  }

  void unmap_inputs(std::size_t part) {
    each_input(part, [&](std::size_t, auto& buffer, std::size_t) { m_queue.unmap(*buffer); });
  }

  bool prefetch(std::size_t part) {
    return std::ranges::all_of(m_buffers[part],
                               [&](auto& buffer) { return m_queue.prefetch(*buffer); });
  }

  // Each thread takes an even share of the words, whichever pieces they are in.
  void fill_part(std::size_t part, const Places& places) {
    const std::vector<Piece>& pieces = m_job.parts[part].pieces;
    std::size_t total = 0;
    for (const Piece& piece : pieces) total += piece.inputs;
    const std::size_t threads = total < 1 << 16 ? 1 : fill_threads(m_state.device());
    const auto share = [&](std::size_t thread) {
      const std::size_t first = total * thread / threads;
      const std::size_t end = total * (thread + 1) / threads;
      for (std::size_t i = 0, at = 0; at < end; at += pieces[i++].inputs) {
        const std::size_t from = std::max(first, at) - at;
        const std::size_t to = std::min(end - at, pieces[i].inputs);
        if (from < to) pieces[i].fill({places[i] + from, to - from}, from, m_addresses[part]);
      }
    };
    if (m_state.device().is_cpu()) return m_state.on_threads(threads, share);
    std::vector<std::jthread> helpers;
    for (std::size_t thread = 1; thread < threads; ++thread) helpers.emplace_back(share, thread);
    share(0);
  }

  void feed_at_once(u32 salt) {
    const bool in_place = m_feed == "direct" || m_feed == "prefetch";
    const Places from =
        in_place ? map_inputs(0)
                 : places_in(m_ordinary ? m_ordinary.get() : m_pinned[0]->host(), m_job.parts[0]);
    fill_part(0, from);
    m_lap(fill);
    if (wraps()) {
      // Some runtimes copy here, and others when the first kernel asks.
      each_input(0, [&](std::size_t i, auto& buffer, std::size_t bytes) {
        buffer = m_queue.wrap(from[i], bytes);
      });
    } else if (m_feed == "memcpy") {
      const Places to = map_inputs(0);
      each_input(
          0, [&](std::size_t i, auto&, std::size_t bytes) { std::memcpy(to[i], from[i], bytes); });
    } else if (!in_place) {
      each_input(0, [&](std::size_t i, auto& buffer, std::size_t bytes) {
        m_queue.upload(*buffer, 0, from[i], bytes);
      });
    }
    if (in_place || m_feed == "memcpy") unmap_inputs(0);
    if (m_feed == "prefetch" && !prefetch(0)) State::skip("the device cannot prefetch");
    m_queue.finish();
    m_lap(copy);
    m_job.parts[0].launch(m_buffers[0], salt, 0);
  }

  void feed_in_parts(u32 salt) {
    // Mapping waits for the queue, so it comes before any launch.
    std::vector<Places> places;
    for (std::size_t part = 0; part < m_buffers.size(); ++part) {
      places.push_back(m_pinned.empty() ? map_inputs(part)
                                        : places_in(m_pinned[part % m_pinned.size()]->host(),
                                                    m_job.parts[part]));
    }
    m_lap(fill);
    std::vector<std::unique_ptr<Event>> copied(m_buffers.size());
    for (std::size_t part = 0; part < m_buffers.size(); ++part) {
      if (!m_pinned.empty() && part >= m_pinned.size()) copied[part - m_pinned.size()]->wait();
      m_lap(copy);
      fill_part(part, places[part]);
      m_lap(fill);
      if (m_pinned.empty()) {
        unmap_inputs(part);
      } else {
        each_input(part, [&](std::size_t i, auto& buffer, std::size_t bytes) {
          copied[part] = m_queue.upload_beside(*buffer, places[part][i], bytes);
        });
      }
      const bool may_overlap = m_strategy != "shared" || prefetch(part);
      m_lap(copy);
      m_job.parts[part].launch(m_buffers[part], salt, 0);
      // A mark starts the queue. A card that cannot prefetch faults if the host touches managed
      // memory while a kernel runs.
      const auto launched = m_queue.mark();
      if (!may_overlap) launched->wait();
      m_lap(kernel_first);
    }
    if (copied.back()) copied.back()->wait();
    m_lap(copy);
  }

  State& m_state;
  Queue& m_queue;
  const Job& m_job;
  const State::Lap& m_lap;
  const std::string& m_strategy;
  const std::string& m_feed;
  Ordinary m_ordinary;
  std::vector<std::unique_ptr<Buffer>> m_pinned;
  std::vector<std::vector<std::unique_ptr<Buffer>>> m_buffers;
  std::vector<std::vector<u64>> m_addresses;
};

const State::Lap untimed = [](std::size_t) {};

}  // namespace

void require(State& state, double bytes, double pieces, bool has_pointers) {
  const DeviceInfo& device = state.device();
  const std::string& way = state[strategy];
  const std::string& by = state[feed];
  if (device.is_cpu() && way != "plain") State::skip("the CPU backend has only strategy=plain");
  if (!device.is_cpu() && way == "plain") State::skip("strategy=plain is the CPU backend's");
  if (way == "plain" && (by == "runtime" || by == "pinned"))
    State::skip("the CPU backend has no runtime to copy with");
  if (way == "device" && (by == "direct" || by == "memcpy"))
    State::skip("the host cannot write to device memory");
  if (way != "shared" && by == "prefetch") State::skip("only shared memory is prefetched");
  if (has_pointers && (way == "device" || way == "buffer"))
    State::skip("a graph needs pointers that both sides can follow");
  if (has_pointers && way == "host" && device.backend == "opencl" && !device.runs_on_host)
    State::skip("an OpenCL buffer has no address that kernels can follow");

  // A runtime may give each allocation a page of its own.
  bytes += pieces * (device.is_cpu() ? 128 : 4096);
  const bool is_staged = by == "memcpy" || by == "runtime" || by == "pinned";
  const double on_host =
      bytes * ((is_staged ? 1 : 0) + (way != "device" && way != "plain" ? 1 : 0));
  state.require_bytes(bytes + (device.uses_host_memory ? on_host : 0));
  if (on_host > 0.9 * static_cast<double>(free_beside_a_compiler()))
    State::skip(
        fmt::format("it needs {:.0f} bytes of the host's memory, and fewer are free", on_host));
  state.count("fill_threads", static_cast<double>(fill_threads(device)));
}

std::size_t parts_for(State& state, double input_bytes) {
  if (state[feed] != "pipelined") return 1;
  // Large enough to hide the cost of a launch, and small enough to be copied out of the cache.
  return static_cast<std::size_t>(
      std::ceil(input_bytes / std::clamp(input_bytes / 8, 0x1p16, 0x1p23)));
}

void rehearse(State& state, const Job& job) { Run(state, job, untimed).start(0); }

void time_job(State& state, const Job& job, const std::function<void()>& then) {
  auto salt = static_cast<u32>(state.seed());
  if (state[reuse] == "yes") {
    Run run(state, job, untimed);
    run.start(salt);
    const auto again = [&](const State::Lap& lap) {
      run.launch_again(++salt, 1);
      lap(kernel_again);
    };
    return state.time_laps(phase_names, again, [&] {
      run.read_results(salt);
      then();
    });
  }
  const auto whole = [&](const State::Lap& lap) {
    {
      Run run(state, job, lap);
      run.start(++salt);
      run.launch_again(++salt, 1);
      lap(kernel_again);
      run.read_results(salt);
      lap(read);
    }
    state.queue().finish();
    // Or the C library would hand the same pages to the next sample, and none would be fresh.
    malloc_trim(0);
    lap(release);
  };
  state.time_laps(phase_names, whole, then);
}

}  // namespace kiln::memory
