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

  /// Runs `work` once per lane, all at the same time, and waits. `work` does not throw.
  virtual void on_each_lane(const std::function<void(std::size_t lane)>& work) { work(0); }

  /// The queue that a lane has to itself.
  virtual Queue& lane_queue(std::size_t lane) = 0;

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
