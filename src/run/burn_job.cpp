#include "run/burn_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/siblings.hpp"
#include "kiln/error.hpp"
#include "run/burn_result.hpp"
#include "run/faults.hpp"
#include "system/clock.hpp"
#include "workloads/burn/burn.hpp"
#include "workloads/burn/probes.hpp"

namespace kiln {
namespace {

class BurnRunner {
 public:
  BurnRunner(const BurnJob& job, Device& device, Uplink& uplink)
      : m_job(job),
        m_info(job.device),
        m_device(device),
        m_uplink(uplink),
        m_drill(make_drill(job.inject, m_info, job.seed)) {
    for (const burn::Step& step : job.steps) m_total_seconds += step.seconds;
  }

  void run() {
    for (burn::Step step : m_job.steps) {
      if (m_uplink.stopping()) return;
      m_step = &step;
      m_title = title_of(blank_result(step, m_info));
      m_reported.clear();
      try {
        refit(step);
        m_uplink.send(run_step());
      } catch (const Untestable& error) {
        m_uplink.send(skipped(error.what()));
      } catch (const std::bad_alloc&) {
        m_uplink.send(skipped("the host ran out of memory"));
      }
      m_planned_seconds += step.seconds;
    }
    if (!m_job.inject.empty() && !m_drill->has_struck()) {
      m_uplink.send(Warning{"the run ended before the drill struck"});
    }
  }

 private:
  [[nodiscard]] Result skipped(std::string reason) const {
    Result result = blank_result(*m_step, m_info);
    result.status = Status::skipped;
    result.reason = std::move(reason);
    return result;
  }

  // Only an open card says how much of it is free.
  void refit(burn::Step& step) {
    const auto free = m_device.free_bytes();
    if (!free) return;
    m_info.free_bytes = std::min(m_job.device.free_bytes, *free);
    burn::fit(step, m_info);
    m_title = title_of(blank_result(step, m_info));
  }

  Result run_step() {
    const burn::Step& step = *m_step;
    // What earlier steps ran over comes off this one.
    const double seconds = std::max(
        step.seconds / 2, step.seconds - std::max(0.0, m_spent_seconds - m_planned_seconds));
    m_uplink.announce(m_title, Phase::setup, m_info.is_cpu() ? usual_patience : driver_patience);
    const double peak =
        m_info.is_cpu() && step.workload == burn::Workload::gemm ? measure_peak() : 0;
    auto burn = burn::make_burn(step, m_info, m_job.seed);
    bool stopped_early = false;
    const auto ready = [&] {
      m_uplink.announce(m_title, Phase::ready, usual_patience);
      m_uplink.wait_for_go();
      stopped_early = m_uplink.stopping();
      m_uplink.announce(m_title, Phase::running, usual_patience);
    };
    Crew crew(m_device, m_info.lanes(), seconds, *m_drill,
              {ready, [&](const Mismatch& found) { report(found); }});
    crew.swing(step.swing);
    Meter meter;
    run_crew(
        crew, [&](Lane& lane) { burn->run(lane); },
        [&](Pulse& pulse) { describe(crew, meter, seconds, peak, pulse); });
    take_sample(crew, meter, true);
    m_spent_seconds += crew.elapsed();
    m_faults += crew.faults();

    Result result = burn_result(step, m_info, crew, meter, peak);
    if (stopped_early && crew.faults() == 0) result = skipped("interrupted");
    // Such a card is no like of an idle one.
    if (!m_info.uses_host_memory && m_info.free_bytes < m_info.memory_bytes / 5 * 4)
      result.counters["shared"] = 1;
    for (std::string& note : burn->notes()) result.notes.push_back(std::move(note));
    if (result.verified && m_info.is_cpu() && !m_uplink.stopping()) compare_cores(crew, result);
    // Unmapping takes time in proportion to the memory.
    m_uplink.announce(m_title, Phase::teardown,
                      usual_patience + 2e-10 * static_cast<double>(step.bytes));
    return result;
  }

  void run_crew(Crew& crew, const std::function<void(Lane&)>& work,
                const std::function<void(Pulse&)>& more = {}) {
    const auto update = [&](Pulse& pulse) {
      for (const Crew::Tally& tally : crew.tallies()) {
        pulse.beats.push_back(tally.beats);
        pulse.waiting.push_back(tally.waiting);
      }
      if (more) more(pulse);
    };
    const Uplink::Watch watch(m_uplink, update, [&] { crew.interrupt(); });
    crew.run(work);
  }

  void describe(const Crew& crew, Meter& meter, double seconds, double peak, Pulse& pulse) {
    pulse.faults = m_faults + crew.faults();
    if (crew.stopped()) pulse.phase = Phase::teardown;
    if (!crew.started() || crew.stopped()) return;
    take_sample(crew, meter, false);
    pulse.resting = crew.rest_left() > 0;
    const double later = m_total_seconds - m_planned_seconds - m_step->seconds;
    pulse.seconds_left = seconds - crew.elapsed() + later;
    pulse.done = std::clamp(1 - *pulse.seconds_left / m_total_seconds, 0.0, 1.0);
    const double rate = meter.rates().empty() ? crew.work() / crew.elapsed() : meter.rates().back();
    pulse.rates = rates_of(*m_step, rate);
    pulse.peak = std::max({peak, meter.best(), rate});
  }

  void take_sample(const Crew& crew, Meter& meter, bool last) {
    if (const auto rate = meter.read(crew, last)) {
      m_uplink.send(Sample{m_info.id,
                           now() - m_job.origin,
                           blank_result(*m_step, m_info).name,
                           crew.faults() == 0 ? rates_of(*m_step, *rate) : Rates{},
                           {},
                           {}});
    }
  }

  void report(const Mismatch& found) {
    const std::lock_guard lock(m_reporting);
    if (m_reported.insert(found.message).second)
      m_uplink.send(wrong_result(found, m_title, m_info));
  }

  double measure_peak() {
    Drill none;
    Crew crew(m_device, m_info.lanes(), 0.05, none,
              {{}, [&](const Mismatch& found) { report(found); }});
    run_crew(crew, [&](Lane& lane) { burn::run_at_peak(lane, m_step->type); });
    return crew.work() / crew.elapsed();
  }

  // A core that lagged may only have been busy, or have shared its units with a thread that is not
  // kiln's. It is slow if its best moments lag too, in its clock as well as in its vector units.
  void compare_cores(const Crew& burnt, Result& result) {
    const auto groups = like_cores(m_info.cores);
    std::vector<double> work;
    for (const Crew::Tally& tally : burnt.tallies()) work.push_back(tally.work);
    const auto first = shares_of_siblings(work, groups);
    if (*std::min_element(first.begin(), first.end()) >= suspect_share) return;

    m_uplink.announce(m_title, Phase::teardown, usual_patience);
    std::vector<double> vector(m_info.lanes());
    std::vector<double> clock(m_info.lanes());
    Crew crew(m_device, m_info.lanes(), 0.4, *m_drill,
              {{}, [&](const Mismatch& found) { report(found); }});
    run_crew(crew, [&](Lane& lane) {
      const burn::CoreSpeed speed = burn::measure_core(lane);
      vector[lane.index()] = speed.vector;
      clock[lane.index()] = speed.clock;
    });
    m_spent_seconds += crew.elapsed();
    if (m_uplink.stopping()) return;
    vector = shares_of_siblings(vector, groups);
    clock = shares_of_siblings(clock, groups);
    std::size_t slow = 0;
    for (std::size_t lane = 0; lane < first.size(); ++lane) {
      const double second = std::max(vector[lane], clock[lane]);
      if (first[lane] >= suspect_share || second >= slow_share) continue;
      const unsigned cpu = m_info.cores[lane].cpu;
      if (slow++ >= Crew::faults_explained) continue;
      m_uplink.send(Fault{
          .device = m_info.id,
          .kind = FaultKind::slow,
          .message = fmt::format(
              "{}: CPU {} ran at {:.0f}% of its like siblings, and at {:.0f}% when measured again",
              m_title, cpu, 100 * first[lane], 100 * second),
          .cpu = cpu});
    }
    if (slow > 0) result.fail(fmt::format("{} slow core{}", slow, slow == 1 ? "" : "s"));
  }

  const BurnJob& m_job;
  DeviceInfo m_info;
  Device& m_device;
  Uplink& m_uplink;
  std::unique_ptr<Drill> m_drill;
  double m_total_seconds = 0;
  double m_planned_seconds = 0;
  double m_spent_seconds = 0;
  std::uint64_t m_faults = 0;
  const burn::Step* m_step = nullptr;
  std::string m_title;
  std::mutex m_reporting;
  std::set<std::string> m_reported;
};

}  // namespace

void run_burn(const BurnJob& job, Device& device, Uplink& uplink) {
  BurnRunner(job, device, uplink).run();
}

}  // namespace kiln
