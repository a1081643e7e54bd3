#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "api/drill.hpp"
#include "device/backend.hpp"
#include "kiln/lane.hpp"

namespace kiln {

/// The lanes of one device during one workload: their clock, their meetings and their counts.
/// Any thread may read the counts while they run.
class Crew {
 public:
  struct Hooks {
    std::function<void()> ready;  ///< Runs between the set-up and the start of the clock.
    std::function<void(const Mismatch&)> report;
  };

  struct alignas(128) Tally {
    std::atomic<std::uint64_t> beats = 0;
    std::atomic<bool> waiting = false;  ///< For other lanes, so its silence is not its own.
    std::atomic<double> work = 0;
  };

  /// Faults past this many are counted, and not explained.
  static constexpr std::uint64_t faults_explained = 4;

  Crew(Device& device, std::size_t lanes, double seconds, Drill& drill, Hooks hooks);

  /// Runs `work` on every lane, and throws what the first to fail threw.
  void run(const std::function<void(Lane&)>& work);
  /// Makes the lanes rest for every other period of this length. It goes by the time of day, so
  /// that all devices, ranks and nodes step together.
  void swing(double seconds) { m_swing = seconds; }
  /// How long the present rest lasts, or 0.
  [[nodiscard]] double rest_left() const;
  /// Ends the time now.
  void interrupt();

  [[nodiscard]] const std::vector<Tally>& tallies() const { return m_tallies; }
  [[nodiscard]] double work() const;
  [[nodiscard]] std::uint64_t faults() const { return m_faults; }
  [[nodiscard]] std::uint64_t covered_bytes() const { return m_covered; }
  [[nodiscard]] bool started() const { return m_started; }
  [[nodiscard]] bool stopped() const { return m_finish > 0; }
  /// Since the set-up began, then since the start, and in the end how long the lanes ran.
  [[nodiscard]] double elapsed() const;

 private:
  class Member;
  void meet(Tally& tally, const std::function<void()>& then);

  Device& m_device;
  Drill& m_drill;
  Hooks m_hooks;
  double m_seconds;
  double m_swing = 0;
  std::vector<Tally> m_tallies;
  std::atomic<std::uint64_t> m_faults = 0;
  std::atomic<std::uint64_t> m_covered = 0;
  std::atomic<bool> m_started = false;
  std::atomic<double> m_origin;
  std::atomic<double> m_deadline;
  std::atomic<double> m_finish = 0;

  std::mutex m_mutex;
  std::condition_variable m_met;
  std::size_t m_arrived = 0;
  std::uint64_t m_meetings = 0;
  std::exception_ptr m_failure;
};

}  // namespace kiln
