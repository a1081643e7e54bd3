// What a backend implements. Only workers call it, since any driver may hang or crash.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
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
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// Throws `Untestable`, saying why and what to do, when the backend has no device.
  virtual std::vector<DeviceInfo> list() = 0;

  /// `info` is one that `list` gave, perhaps in another process and with fewer cores.
  virtual std::unique_ptr<Device> open(const DeviceInfo& info) = 0;
};

}  // namespace kiln
