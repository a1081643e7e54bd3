#include "api/crew.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "system/clock.hpp"

namespace kiln {
namespace {

// How long after the deadline a lane may go on checking what it had begun.
constexpr double grace_seconds = 0.8;

// Unwinds a lane that waits for one that has failed.
struct Dismissed {};

void lower_to(std::atomic<double>& value, double limit) {
  for (double old = value; limit < old && !value.compare_exchange_weak(old, limit);) {
  }
}

}  // namespace

class Crew::Member final : public Lane {
 public:
  Member(Crew& crew, std::size_t index)
      : m_crew(crew), m_index(index), m_tally(crew.m_tallies[index]) {}

  [[nodiscard]] std::size_t index() const override { return m_index; }
  Queue& queue() override { return m_crew.m_device.lane_queue(); }

  void start() override {
    queue().finish();
    meet([&] {
      m_tally.waiting = true;
      if (m_crew.m_hooks.ready) m_crew.m_hooks.ready();
      m_crew.m_origin = now();
      lower_to(m_crew.m_deadline, m_crew.m_origin + m_crew.m_seconds);
      m_crew.m_drill.arm(m_crew.m_seconds);
      m_crew.m_started = true;
    });
  }
  void stop() override {
    meet([&] { m_crew.m_finish = now(); });
  }
  void meet(const std::function<void()>& then) override {
    m_crew.meet(m_tally, then);
    m_last_beat = now();
  }
  [[nodiscard]] double elapsed() const override { return m_crew.elapsed(); }
  [[nodiscard]] double remaining() const override {
    return std::max(0.0, m_crew.m_deadline - now());
  }
  [[nodiscard]] bool overdue() const override { return now() > m_crew.m_deadline + grace_seconds; }

  void beat() override {
    m_tally.beats.fetch_add(1, std::memory_order_relaxed);
    if (!m_crew.m_started) return;
    m_crew.m_drill.stall(m_index, queue(), m_last_beat);
    for (double rest = 0; (rest = m_crew.rest_left()) > 0 && remaining() > 0; ++m_tally.beats) {
      sleep_seconds(std::min(rest, 0.05));
    }
    if (m_crew.m_drill.slows(m_index)) m_last_beat = now();
  }
  void credit(double work, std::size_t lane) override { m_crew.m_tallies[lane].work += work; }
  void cover(std::uint64_t bytes) override { m_crew.m_covered += bytes; }
  void fault(const std::function<Mismatch()>& explain) override {
    if (m_crew.m_faults++ < faults_explained) m_crew.m_hooks.report(explain());
  }

  bool skips() override { return m_crew.m_drill.skips(m_index); }
  void produced(const Output& output) override { m_crew.m_drill.spoil(m_index, queue(), output); }

 private:
  Crew& m_crew;
  std::size_t m_index;
  Tally& m_tally;
  double m_last_beat = now();
};

Crew::Crew(Device& device, std::size_t lanes, double seconds, Drill& drill, Hooks hooks)
    : m_device(device),
      m_drill(drill),
      m_hooks(std::move(hooks)),
      m_seconds(seconds),
      m_tallies(lanes),
      m_origin(now()),
      m_deadline(std::numeric_limits<double>::infinity()) {}

void Crew::run(const std::function<void(Lane&)>& work) {
  m_device.on_lanes(m_tallies.size(), [&](std::size_t index) {
    try {
      Member member(*this, index);
      work(member);
    } catch (...) {
      interrupt();
      const std::lock_guard lock(m_mutex);
      if (!m_failure) m_failure = std::current_exception();
      m_met.notify_all();
    }
    m_tallies[index].waiting = true;
  });
  if (m_finish == 0) m_finish = now();
  if (m_failure) std::rethrow_exception(m_failure);
}

void Crew::meet(Tally& tally, const std::function<void()>& then) {
  std::unique_lock lock(m_mutex);
  if (++m_arrived == m_tallies.size()) {
    if (then) then();
    m_arrived = 0;
    ++m_meetings;
    m_met.notify_all();
  } else {
    tally.waiting = true;
    m_met.wait(lock, [&, meeting = m_meetings] { return m_meetings != meeting || m_failure; });
  }
  ++tally.beats;
  tally.waiting = false;
  if (m_failure) throw Dismissed{};
}

double Crew::rest_left() const {
  if (m_swing == 0) return 0;
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  const double into = std::fmod(time.count(), 2 * m_swing);
  return into < m_swing ? 0 : 2 * m_swing - into;
}

void Crew::interrupt() { lower_to(m_deadline, now()); }

double Crew::work() const {
  double total = 0;
  for (const Tally& tally : m_tallies) total += tally.work;
  return total;
}

double Crew::elapsed() const { return (m_finish > 0 ? m_finish.load() : now()) - m_origin; }

}  // namespace kiln
