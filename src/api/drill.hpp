#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/lane.hpp"

namespace kiln {

enum class Damage { flip, stuck, nan, skip, hang, crash, slow };

/// The value of `--inject`.
struct Injection {
  Damage damage = Damage::flip;
  std::optional<unsigned> cpu;
  std::string device;

  /// Throws `UsageError`.
  static Injection parse(std::string_view text);
  /// As `parse` takes it, less the device.
  [[nodiscard]] std::string text() const;
};

/// Damages one device's work, and tells its checks nothing.
class Drill {
 public:
  /// Does no damage.
  Drill() = default;
  /// `lane` is the one to strike. Without it, `stuck` and `slow` strike all, and the rest one.
  Drill(Damage damage, std::optional<std::size_t> lane, std::size_t lanes, std::uint64_t seed);

  /// Sets the time to strike, early in work that starts now and lasts `seconds`.
  void arm(double seconds);
  [[nodiscard]] bool has_struck() const { return m_struck; }
  [[nodiscard]] bool slows(std::size_t lane) const { return aims_at(Damage::slow, lane); }

  bool skips(std::size_t lane) { return strikes(Damage::skip, lane); }
  void spoil(std::size_t lane, Queue& queue, const Output& output);
  /// Hangs, crashes, or stretches the work that the lane began at `since`.
  void stall(std::size_t lane, Queue& queue, double since);

 private:
  [[nodiscard]] bool aims_at(Damage damage, std::size_t lane) const {
    return m_damage == damage && (!m_lane || *m_lane == lane);
  }
  bool strikes(Damage damage, std::size_t lane);

  std::optional<Damage> m_damage;
  std::optional<std::size_t> m_lane;
  std::uint64_t m_seed = 0;
  std::optional<double> m_time;
  std::atomic<bool> m_struck = false;
};

}  // namespace kiln
