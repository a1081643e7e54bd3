#include "system/outlet.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "system/clock.hpp"

namespace kiln {

// The thread shares this, because one that is stuck in a write outlives the outlet.
struct Outlet::State {
  Descriptor file;
  bool durable = false;
  double pause = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  bool urgent = false;
  bool busy = false;
  bool closed = false;
  int error = 0;

  [[nodiscard]] bool has_work() const { return urgent || !waiting.empty(); }

  void serve() {
    constexpr double seconds_between_syncs = 3;
    double synced = 0;
    bool unsynced = false;
    std::unique_lock lock(mutex);
    while (true) {
      const auto called = [&] { return closed || has_work(); };
      if (!unsynced) changed.wait(lock, called);
      // What was last written is synced in time even if nothing follows it.
      if (!changed.wait_for(
              lock, std::chrono::duration<double>(synced + seconds_between_syncs - now()), called))
        urgent = true;
      if (!has_work()) return;
      const std::string text = std::exchange(waiting, {});
      const bool due = std::exchange(urgent, false) || now() - synced > seconds_between_syncs;
      int failure = error;
      busy = true;
      lock.unlock();
      // Nothing is written after a failure: it would join a cut line.
      for (std::string_view left = text; failure == 0 && !left.empty(); sleep_seconds(pause)) {
        const std::size_t size =
            pause > 0 ? std::min(left.find('\n'), left.size() - 1) + 1 : left.size();
        failure = write_all(file.number(), left.substr(0, size));
        left.remove_prefix(size);
      }
      if (failure == 0 && durable && due) {
        // Pipes and terminals cannot be synced.
        if (fdatasync(file.number()) != 0 && errno != EINVAL && errno != EROFS) failure = errno;
        synced = now();
      }
      lock.lock();
      unsynced = durable && !due;
      error = failure;
      busy = false;
      changed.notify_all();
    }
  }
};

Outlet::Outlet(Descriptor file, bool durable, double pause) : m_state(std::make_shared<State>()) {
  m_state->file = std::move(file);
  m_state->durable = durable;
  m_state->pause = pause;
  std::thread([state = m_state] { state->serve(); }).detach();
}

Outlet::~Outlet() {
  const std::lock_guard lock(m_state->mutex);
  m_state->closed = true;
  m_state->changed.notify_all();
}

void Outlet::write(std::string_view text, bool urgent) {
  const std::lock_guard lock(m_state->mutex);
  m_state->waiting += text;
  m_state->urgent |= urgent;
  m_state->changed.notify_all();
}

bool Outlet::idle() const {
  const std::lock_guard lock(m_state->mutex);
  return !m_state->busy && !m_state->has_work();
}

std::string Outlet::drain(double seconds) {
  write("", true);
  std::unique_lock lock(m_state->mutex);
  if (!m_state->changed.wait_for(lock, std::chrono::duration<double>(seconds),
                                 [&] { return !m_state->busy && !m_state->has_work(); })) {
    return "the write does not end";
  }
  return m_state->error == 0 ? "" : std::strerror(m_state->error);
}

}  // namespace kiln
