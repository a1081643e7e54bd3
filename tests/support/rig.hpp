// Runs a burn inside the test's own process, where a test can reach its memory.
#pragma once

#include <algorithm>
#include <mutex>

#include "api/crew.hpp"
#include "system/files.hpp"
#include "workloads/burn/burn.hpp"

namespace kiln::test {

struct Trial {
  burn::Workload workload = burn::Workload::gemm;
  Type type = Type::f64;
  std::uint64_t size = 0;  ///< In bytes, for `memory` and `link`.
  double seconds = 0.004;
  std::uint64_t seed = 1;
  std::optional<Damage> damage{};
  std::optional<std::size_t> target{};
  /// Called on each output before it is checked, for damage that no drill does.
  std::function<void(const Output&)> sabotage{};
};

struct Findings {
  std::vector<Mismatch> mismatches;
  std::uint64_t faults = 0;
  std::vector<double> work;
  std::uint64_t covered_bytes = 0;
  bool struck = false;
};

class SabotagedLane final : public Lane {
 public:
  SabotagedLane(Lane& lane, const Trial& trial) : m_lane(lane), m_trial(trial) {}
  [[nodiscard]] std::size_t index() const override { return m_lane.index(); }
  Queue& queue() override { return m_lane.queue(); }
  void start() override { m_lane.start(); }
  void stop() override { m_lane.stop(); }
  void meet(const std::function<void()>& then) override { m_lane.meet(then); }
  [[nodiscard]] double elapsed() const override { return m_lane.elapsed(); }
  [[nodiscard]] double remaining() const override { return m_lane.remaining(); }
  // However slow the emulator or the sanitizer, everything gets checked.
  [[nodiscard]] bool overdue() const override { return false; }
  void beat() override { m_lane.beat(); }
  void credit(double work, std::size_t lane) override { m_lane.credit(work, lane); }
  void cover(std::uint64_t bytes) override { m_lane.cover(bytes); }
  void fault(const std::function<Mismatch()>& explain) override { m_lane.fault(explain); }
  bool skips() override { return m_lane.skips(); }
  void produced(const Output& output) override {
    m_lane.produced(output);
    if (m_trial.sabotage) m_trial.sabotage(output);
  }

 private:
  Lane& m_lane;
  const Trial& m_trial;
};

inline Findings run_trial(Device& device, const DeviceInfo& info, const Trial& trial) {
  burn::Step step{trial.workload, trial.type, trial.size, trial.size};
  if (step.is_typed())
    step = burn::plan_steps({{{trial.workload}, trial.size}, trial.type, 1}, info).at(0);
  const auto drill =
      trial.damage ? std::make_unique<Drill>(*trial.damage, trial.target, info.lanes(), trial.seed)
                   : std::make_unique<Drill>();
  Findings findings;
  std::mutex mutex;
  Crew crew(device, info.lanes(), trial.seconds, *drill, {{}, [&](const Mismatch& found) {
                                                            const std::lock_guard lock(mutex);
                                                            findings.mismatches.push_back(found);
                                                          }});
  const auto burn = burn::make_burn(step, info, trial.seed);
  crew.run([&](Lane& lane) {
    SabotagedLane sabotaged(lane, trial);
    burn->run(sabotaged);
  });
  for (const Crew::Tally& tally : crew.tallies()) findings.work.push_back(tally.work);
  findings.faults = crew.faults();
  findings.covered_bytes = crew.covered_bytes();
  findings.struck = drill->has_struck();
  return findings;
}

/// Lengthens the trial until its drill has struck.
inline Findings run_drill(Device& device, const DeviceInfo& info, Trial trial) {
  Findings findings = run_trial(device, info, trial);
  for (; !findings.struck && trial.seconds < 10; findings = run_trial(device, info, trial))
    trial.seconds *= 4;
  return findings;
}

inline std::uint64_t seeds_to_try(std::uint64_t usual) {
  return std::min<std::uint64_t>(usual,
                                 std::stoull(environment("KILN_TEST_SEEDS").value_or("1000000")));
}

}  // namespace kiln::test
