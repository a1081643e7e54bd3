#include "api/trial.hpp"

#include <fmt/format.h>

#include "api/arrays.hpp"
#include "system/clock.hpp"

namespace kiln {
namespace {

Type type_for_damage(Element element) {
  const std::size_t bytes = element.kind == 'c' ? element.bytes / 2 : element.bytes;
  return bytes == 8 ? Type::f64 : (bytes == 4 ? Type::f32 : (bytes == 2 ? Type::f16 : Type::fp8));
}

double cost_of_reading_the_clock() {
  constexpr int readings = 100;
  double least = 1;
  for (int round = 0; round < 10; ++round) {
    const double began = now();
    for (int i = 1; i < readings; ++i) keep(now());
    least = std::min(least, (now() - began) / readings);
  }
  return least;
}

// Passes over four times as much memory as the caches hold.
void evict_caches(Bench& bench) {
  const std::size_t bytes = 4 * std::max<std::size_t>(bench.info.cache_bytes, 8 << 20);
  Queue& queue = bench.device.queue();
  if (!bench.eviction) bench.eviction = queue.allocate(bytes, Placement::device);
  if (bench.info.is_cpu()) {
    Arrays(bench).fill(*bench.eviction, 64,
                       [](void* data, std::size_t /*first*/, std::size_t lines) {
                         for (std::size_t i = 0; i < lines; ++i)
                           ++static_cast<unsigned char*>(data)[64 * i];
                       });
    return;
  }
  const auto kernel = queue.compile({{"evict",
                                      "KILN_KERNEL void evict(KILN_GLOBAL u32* words, u64 n) { "
                                      "KILN_FOR_EACH(i, n) ++words[i]; }"}});
  (*kernel)(grid_for(bench.info, *kernel, bytes / 4), {*bench.eviction, bytes / 4});
  queue.finish();
}

}  // namespace

class Trial::Visitor final : public State {
 public:
  explicit Visitor(Trial& trial)
      : m_trial(trial), m_bench(trial.m_bench), m_result(trial.m_result), m_arrays(trial.m_bench) {}

  void run() {
    m_result.notes.clear();
    m_trial.m_benchmark.run(*this);
    if (!m_timed) skip("the benchmark timed nothing");
    m_result.verified = m_checked && (m_trial.m_visits == 0 || m_result.verified);
    m_result.counters.emplace("working_set_bytes", m_arrays.bytes());
  }

  [[nodiscard]] bool was_given(const Axis& axis) const override {
    return std::count(m_bench.given_axes.begin(), m_bench.given_axes.end(), axis.name) > 0;
  }
  [[nodiscard]] const Params& params() const override { return m_result.params; }
  [[nodiscard]] bool saves_arrays() const override {
    return m_trial.m_arrays && m_trial.m_visits == 0;
  }
  [[nodiscard]] const DeviceInfo& device() const override { return m_bench.info; }
  [[nodiscard]] std::uint64_t seed() const override { return m_bench.seed; }
  Queue& queue() override { return m_bench.device.queue(); }
  void require_bytes(double bytes) override { m_arrays.require(bytes); }
  Kernel& kernel(const KernelSource& source, const Defines& defines) override {
    return *m_kernels.emplace_back(queue().compile({source, defines}));
  }
  void on_threads(std::size_t threads, const std::function<void(std::size_t)>& job) override {
    m_bench.device.on_lanes(std::clamp<std::size_t>(threads, 1, device().lanes()), job);
  }
  void work(const Work& each_iteration) override { m_trial.m_work = each_iteration; }
  void count(const std::string& name, double number) override { m_result.counters[name] = number; }
  void note(const std::string& text) override { m_result.notes.push_back(text); }
  void detail(const std::string& name, const std::string& text) override {
    m_result.details[name] = text;
  }
  [[nodiscard]] std::uint64_t iterations() const override { return m_calls; }
  void verify(bool right, const std::string& otherwise) override {
    // A check that comes before the timing says nothing of the timed work.
    m_checked |= m_timed;
    if (!right) fail({otherwise, 0, 0, 0, {}});
  }

 private:
  [[nodiscard]] const Value& value(const Axis& axis) const override {
    const auto found = m_result.params.find(axis.name);
    if (found == m_result.params.end())
      throw std::logic_error(fmt::format("the axis {} is not among the benchmark's", axis.name));
    return found->second;
  }
  Buffer& add_array(const std::string& name, const Shape& shape, Element element,
                    Role role) override {
    return m_arrays.add({name, shape, element, role != Role::input, role == Role::output});
  }
  void fill(Buffer& buffer, std::size_t element_bytes, const Visit& write) override {
    m_arrays.fill(buffer, element_bytes, write);
  }
  void scan(const Buffer& buffer, std::size_t element_bytes, const Visit& read) override {
    m_arrays.scan(buffer, element_bytes, read);
  }
  void fail(const Mismatch& mismatch) override {
    const std::lock_guard lock(m_failing);
    if (!m_trial.m_mismatch) m_trial.m_mismatch = mismatch;
  }

  void measure(const Timed& timed) override {
    if (std::exchange(m_timed, true)) throw std::logic_error("a case is timed once");
    m_trial.m_repeats = timed.repeats;
    m_trial.m_phases = timed.phases;
    queue().finish();
    const double setup_seconds = now() - m_began;
    save(false);
    // Nothing is known yet of how long a call takes, but for the work that it declares.
    m_bench.allow(m_trial.m_work.flops / 5e7 + m_trial.m_work.bytes / 2e7 +
                  (device().is_cpu() ? 20 : 60));
    m_trial.m_sampler.warm_up([&](std::size_t calls) {
      Timing timing = run_batch(timed, calls);
      m_bench.allow(10 * m_longest);
      return timing;
    });
    // What is checked must come from the timed calls.
    for (const auto& entry : m_arrays.entries()) {
      if (entry.is_poisoned) m_arrays.poison(*entry.buffer);
    }
    m_trial.m_drill.arm(0);
    m_sampling = true;
    const auto sample = [&](std::size_t calls) {
      if (m_trial.m_cold && !timed.reset) evict_caches(m_bench);
      return run_batch(timed, calls);
    };
    m_trial.m_sampler.visit(sample, setup_seconds, m_bench.stopping);
    m_bench.allow(10 * m_longest + 60);
    if (timed.then) timed.then();
    queue().finish();
    expose_to_drill();
    save(true);
  }

  Timing run_batch(const Timed& timed, std::size_t calls) {
    if (!timed.reset) return run_calls(timed, calls);
    // Each call is timed alone, so the cost of reading the clock has to come off.
    static const double reading = cost_of_reading_the_clock();
    Timing sum{.waits = static_cast<double>(calls)};
    for (std::size_t call = 0; call < calls; ++call) {
      timed.reset();
      queue().finish();
      if (m_trial.m_cold && m_sampling) evict_caches(m_bench);
      const Timing one = run_calls(timed, 1);
      sum.host += one.host - std::min(reading, one.host / 2);
      sum.device += one.device;
    }
    if (device().is_cpu()) sum.device = sum.host;
    return sum;
  }

  Timing run_calls(const Timed& timed, std::size_t calls) {
    Timing timing{0, 0, std::vector<double>(timed.phases.size())};
    const bool has_clock = timed.run && !device().is_cpu();
    Queue& on = queue();
    const double began = now();
    const auto start = has_clock ? on.mark() : nullptr;
    if (timed.run) timed.run(calls);
    double last = began;
    for (std::size_t call = 0; timed.in_laps && call < calls; ++call) {
      timed.in_laps([&](std::size_t phase) {
        const double time = now();
        timing.phases.at(phase) += time - std::exchange(last, time);
        ++m_bench.beats;
      });
    }
    if (m_sampling) m_trial.m_drill.stall(0, on, began);
    if (has_clock) timing.device = on.mark()->seconds_since(*start);
    timing.host = now() - began;
    if (!has_clock) timing.device = timing.host;
    m_longest = std::max(m_longest, timing.host);
    m_calls += calls;
    ++m_bench.beats;
    return timing;
  }

  void expose_to_drill() {
    for (const auto& entry : m_arrays.entries()) {
      if (!entry.is_written || entry.buffer->bytes() == 0) continue;
      const Type type = type_for_damage(entry.element);
      m_trial.m_drill.spoil(0, queue(),
                            {*entry.buffer, 0, entry.buffer->bytes() / size_of(type), type});
      if (m_trial.m_drill.skips(0)) m_arrays.poison(*entry.buffer);
      return;
    }
  }

  void save(bool written) {
    if (!saves_arrays()) return;
    for (const auto& entry : m_arrays.entries()) {
      if (entry.is_written != written) continue;
      const std::string path = fmt::format("{}-{}.npy", m_trial.m_arrays->string(), entry.name);
      m_arrays.save(entry, path);
      m_result.arrays[entry.name] = path;
    }
  }

  Trial& m_trial;
  Bench& m_bench;
  Result& m_result;
  Arrays m_arrays;
  std::vector<std::unique_ptr<Kernel>> m_kernels;
  std::mutex m_failing;
  double m_began = now();
  double m_longest = 0;
  std::uint64_t m_calls = 0;
  bool m_timed = false;
  bool m_sampling = false;
  bool m_checked = false;
};

Trial::Trial(Bench& bench, const Benchmark& benchmark, Params params, const Sampling& sampling,
             Drill& drill, std::optional<std::filesystem::path> arrays)
    : m_bench(bench),
      m_benchmark(benchmark),
      m_cold(sampling.cold),
      m_drill(drill),
      m_arrays(std::move(arrays)),
      m_sampler(sampling, bench.info.is_cpu() ? 1e-4 : 1e-3) {
  m_result.name = benchmark.name;
  m_result.device = bench.info.id;
  m_result.params = std::move(params);
}

void Trial::visit() {
  const auto skip = [&](const char* reason) {
    m_result.fail(reason);
    m_result.status = Status::skipped;
  };
  try {
    Visitor(*this).run();
  } catch (const Untestable& error) {
    skip(error.what());
  } catch (const std::bad_alloc&) {
    skip("the host ran out of memory");
  } catch (const DeviceError&) {
    throw;
  } catch (const std::exception& error) {
    m_result.fail(error.what());
  }
  if (m_mismatch) m_result.fail(m_mismatch->message);
  ++m_visits;
}

Result Trial::result() const {
  Result result = m_result;
  if (result.status != Status::ok) return result;
  m_sampler.describe(result, m_phases, m_repeats);
  const auto rate = [&](double work) {
    return work > 0 ? std::optional(work / result.seconds->median) : std::nullopt;
  };
  result.rates = {rate(m_work.flops), rate(m_work.bytes), rate(m_work.items)};
  const double bytes = result.counter("working_set_bytes").value_or(0);
  if (m_work.bytes > 0 && bytes > 0 && !m_cold &&
      bytes < 4 * static_cast<double>(m_bench.info.cache_bytes))
    result.notes.emplace_back("cached");
  return result;
}

}  // namespace kiln
