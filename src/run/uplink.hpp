#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "run/protocol.hpp"
#include "system/descriptor.hpp"

namespace kiln {

/// How long work may make no progress before it is hung.
inline constexpr double usual_patience = 8;
/// The same for a driver that starts or compiles.
inline constexpr double driver_patience = 60;

/// A worker's end of its connection. A thread of its own takes orders and sends the pulse.
class Uplink {
 public:
  explicit Uplink(Channel channel);
  Uplink(const Uplink&) = delete;
  Uplink& operator=(const Uplink&) = delete;
  ~Uplink();

  void send(const Report& report);

  /// Says what the worker is about to do, at once, and until it says something else.
  void announce(std::string step, Phase phase, double patience);

  /// Changes the patience alone, from the next pulse on.
  void allow(double patience);

  /// While it lives, `update` adds to each pulse, and `stop` is called on that order.
  class Watch {
   public:
    Watch(Uplink& uplink, std::function<void(Pulse&)> update, std::function<void()> stop);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Uplink& m_uplink;
  };

  /// Returns when all devices may start, or must stop.
  void wait_for_go();
  /// Whether it has been told to stop, or is within the time.
  [[nodiscard]] bool stopping(double seconds = 0);

 private:
  void serve();
  void send_pulse();

  Channel m_channel;
  std::mutex m_sending;
  std::mutex m_mutex;
  std::condition_variable m_ordered;
  Pulse m_pulse;
  std::function<void(Pulse&)> m_update;
  std::function<void()> m_stop;
  bool m_go = false;
  bool m_stopping = false;
  bool m_closing = false;
  std::thread m_thread;
};

}  // namespace kiln
