#include "run/bench_job.hpp"

#include <fmt/format.h>

#include <list>

#include "api/trial.hpp"
#include "run/faults.hpp"
#include "run/roofs.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// Cases are interleaved this many at a time, so that results reach the record as the run goes.
constexpr std::size_t group_size = 32;

class BenchRunner {
 public:
  BenchRunner(const BenchJob& job, const Suite& suite, Device& device, Uplink& uplink)
      : m_job(job),
        m_suite(suite),
        m_uplink(uplink),
        m_bench{device, job.device, job.seed,
                [this](double extra) { m_uplink.allow(usual_patience + extra); },
                [this] { return m_uplink.stopping(); }},
        m_drill(make_drill(job.inject, {}, job.seed)),
        m_roofs(m_bench) {
    m_bench.given_axes = job.given_axes;
    m_bench.info.free_bytes =
        std::min(job.device.free_bytes, device.free_bytes().value_or(UINT64_MAX));
  }

  void run() {
    const Uplink::Watch watch(
        m_uplink,
        [&](Pulse& pulse) {
          pulse.beats = {m_bench.beats};
          pulse.waiting = {false};
          pulse.done = m_done / static_cast<double>(m_job.cases.size());
        },
        [] {});
    for (std::size_t first = 0; first < m_job.cases.size() && !m_uplink.stopping();
         first += group_size) {
      run_group(
          std::span(m_job.cases).subspan(first, std::min(group_size, m_job.cases.size() - first)));
    }
  }

 private:
  struct Open {
    Trial trial;
    std::string title;
    double share_left = 1;
  };

  void run_group(std::span<const Case> cases) {
    std::list<Open> open;
    for (const Case& one : cases) {
      const auto benchmark =
          std::find_if(m_suite.begin(), m_suite.end(),
                       [&](const Benchmark& each) { return each.name == one.name; });
      if (benchmark == m_suite.end())
        throw Untestable("the program's benchmarks differ from one start to the next");
      const std::string title = title_of(one.name, one.params);
      open.push_back(
          {Trial(m_bench, *benchmark, one.params, m_job.sampling, *m_drill, arrays_path(title)),
           title});
    }
    while (!open.empty()) {
      for (auto one = open.begin(); one != open.end();)
        one = advance(*one) ? std::next(one) : open.erase(one);
    }
  }

  // Returns whether the case needs another visit.
  bool advance(Open& one) {
    if (!m_uplink.stopping()) {
      m_uplink.announce(one.title, Phase::measuring, driver_patience);
      one.trial.visit();
    }
    const bool goes_on = !one.trial.is_done() && !m_uplink.stopping();
    const double share = goes_on ? one.share_left / 3 : one.share_left;
    one.share_left -= share;
    m_done += share;
    if (goes_on || !one.trial.has_run()) return goes_on;
    Result result = one.trial.result();
    if (const auto& mismatch = one.trial.mismatch())
      m_uplink.send(wrong_result(*mismatch, one.title, m_job.device));
    if (m_job.roofs && result.status == Status::ok && !one.trial.benchmark().is_roof &&
        !m_uplink.stopping()) {
      m_uplink.allow(driver_patience);
      m_roofs.place(result, one.trial.work());
    }
    m_uplink.send(result);
    return false;
  }

  [[nodiscard]] std::optional<std::filesystem::path> arrays_path(const std::string& title) const {
    if (m_job.arrays.empty()) return std::nullopt;
    return std::filesystem::path(m_job.arrays) / file_name_of(m_job.device.id + " " + title);
  }

  const BenchJob& m_job;
  const Suite& m_suite;
  Uplink& m_uplink;
  Bench m_bench;
  std::unique_ptr<Drill> m_drill;
  Roofs m_roofs;
  std::atomic<double> m_done = 0;
};

}  // namespace

void run_bench(const BenchJob& job, const Suite& suite, Device& device, Uplink& uplink) {
  BenchRunner(job, suite, device, uplink).run();
}

}  // namespace kiln
