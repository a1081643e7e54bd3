#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "kiln/queue.hpp"
#include "kiln/type.hpp"

namespace kiln {

/// A value that a check found to be wrong.
struct Mismatch {
  std::string message;
  std::uint64_t expected = 0;
  std::uint64_t got = 0;
  std::size_t bytes = 8;            ///< The width of both values.
  std::optional<std::size_t> lane;  ///< Whose work it was, if anyone's.
};

/// Elements that a kernel has just written.
struct Output {
  Buffer& buffer;
  std::size_t first = 0;
  std::size_t count = 0;
  Type type = Type::f64;
};

/// One thread's view of a burn: its queue, the clock, and where it reports. The CPU has a lane
/// per core, and an accelerator has one.
class Lane {
 public:
  virtual ~Lane() = default;

  [[nodiscard]] virtual std::size_t index() const = 0;
  virtual Queue& queue() = 0;

  /// Ends the set-up. Returns when every lane is ready, with the clock running.
  virtual void start() = 0;
  /// Stops the clock, when every lane has come here. What follows is teardown.
  virtual void stop() = 0;
  /// Waits for the device's other lanes. The last to arrive runs `then` before any goes on.
  virtual void meet(const std::function<void()>& then = {}) = 0;
  /// Seconds since the set-up began, and after `start`, since then.
  [[nodiscard]] virtual double elapsed() const = 0;
  /// Seconds left to start work in. Zero once the run is interrupted.
  [[nodiscard]] virtual double remaining() const = 0;
  /// Whether the time to finish and check what was started is up too.
  [[nodiscard]] virtual bool overdue() const = 0;

  /// Says that a piece of work has ended. A lane that stops saying so is hung.
  virtual void beat() = 0;
  /// Counts operations or bytes that `lane` did, and that have passed their check.
  virtual void credit(double work, std::size_t lane) = 0;
  /// Counts bytes of memory whose contents were checked.
  virtual void cover(std::uint64_t bytes) = 0;
  /// Counts a fault. `explain` may be slow: it is called for the first few only.
  virtual void fault(const std::function<Mismatch()>& explain) = 0;

  /// Where a fire drill strikes. Ask before each piece of work whether to leave part of it out,
  /// and show each output before it is checked. Neither may change how the work is checked.
  virtual bool skips() = 0;
  virtual void produced(const Output& output) = 0;
};

}  // namespace kiln
