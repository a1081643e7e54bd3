#include "run/uplink.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace kiln {

Uplink::Uplink(Channel channel) : m_channel(std::move(channel)) {
  m_pulse.patience = driver_patience;
  m_thread = std::thread([this] { serve(); });
}

Uplink::~Uplink() {
  {
    const std::lock_guard lock(m_mutex);
    m_closing = true;
  }
  shutdown(m_channel.descriptor(), SHUT_RD);
  m_thread.join();
}

void Uplink::send(const Report& report) {
  const std::string message = to_message(report);
  const std::lock_guard lock(m_sending);
  m_channel.send(message);
}

void Uplink::announce(std::string step, Phase phase, double patience) {
  const std::lock_guard lock(m_mutex);
  m_pulse.step = std::move(step);
  m_pulse.phase = phase;
  m_pulse.patience = patience;
  send_pulse();
}

void Uplink::allow(double patience) {
  const std::lock_guard lock(m_mutex);
  m_pulse.patience = patience;
}

void Uplink::send_pulse() {
  Pulse pulse = m_pulse;
  if (m_update) m_update(pulse);
  m_pulse.done = pulse.done;
  m_pulse.faults = pulse.faults;
  send(pulse);
}

void Uplink::serve() {
  while (true) {
    const auto line = m_channel.receive(0.1);
    const std::lock_guard lock(m_mutex);
    if (m_closing) return;
    // The supervisor is gone, and nobody wants the rest.
    if (m_channel.closed()) _exit(3);
    if (const auto order = line ? parse_order(*line) : std::nullopt) {
      m_go = true;
      m_stopping |= std::holds_alternative<Stop>(*order);
      if (m_stopping && m_stop) m_stop();
      m_ordered.notify_all();
    }
    send_pulse();
  }
}

void Uplink::wait_for_go() {
  std::unique_lock lock(m_mutex);
  m_ordered.wait(lock, [&] { return m_go; });
}

bool Uplink::stopping(double seconds) {
  std::unique_lock lock(m_mutex);
  return m_ordered.wait_for(lock, std::chrono::duration<double>(seconds),
                            [&] { return m_stopping; });
}

Uplink::Watch::Watch(Uplink& uplink, std::function<void(Pulse&)> update, std::function<void()> stop)
    : m_uplink(uplink) {
  const std::lock_guard lock(uplink.m_mutex);
  uplink.m_update = std::move(update);
  uplink.m_stop = std::move(stop);
  if (uplink.m_stopping) uplink.m_stop();
}

Uplink::Watch::~Watch() {
  const std::lock_guard lock(m_uplink.m_mutex);
  m_uplink.m_update = nullptr;
  m_uplink.m_stop = nullptr;
}

}  // namespace kiln
