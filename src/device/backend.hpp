// What a backend implements. Only workers call it, since any driver may hang or crash.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/device_info.hpp"
#include "kiln/queue.hpp"

namespace kiln {

class Device {
 public:
  virtual ~Device() = default;

  /// Runs `work` on each of the first `lanes` lanes at once, and waits. `work` does not throw.
  virtual void on_lanes(std::size_t /*lanes*/, const std::function<void(std::size_t lane)>& work) {
    work(0);
  }

  /// The queue of the whole device.
  virtual Queue& queue() = 0;
  /// The queue that one lane has to itself.
  virtual Queue& lane_queue() { return queue(); }

  /// The memory that is free now, where that can only be known of an open device.
  virtual std::optional<std::uint64_t> free_bytes() { return std::nullopt; }
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// Parts of the backend that each need a process of their own, if it has such parts.
  virtual std::vector<std::string> partitions() { return {}; }
  /// Narrows this process to one of them. It comes before any other call.
  virtual void enter(const std::string& /*partition*/) {}

  /// Throws `Untestable`, saying why and what to do, when the backend has no device.
  virtual std::vector<DeviceInfo> list() = 0;

  /// `info` is one that `list` gave, perhaps in another process and with fewer cores.
  virtual std::unique_ptr<Device> open(const DeviceInfo& info) = 0;
};

}  // namespace kiln
