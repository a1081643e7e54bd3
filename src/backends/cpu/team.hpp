#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace kiln::cpu {

/// Threads that stay alive between jobs. The thread that makes the team is its member 0.
class Team {
 public:
  using Job = std::function<void(std::size_t member)>;

  explicit Team(std::size_t size);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] std::size_t size() const { return m_size; }

  /// Runs `job` on the first `members` members, and waits. `job` does not throw.
  void run(std::size_t members, const Job& job);

 private:
  // A cache line each, so that waking one member disturbs no other.
  struct alignas(128) Mailbox {
    std::atomic<std::uint32_t> posted{0};
    std::atomic<std::uint32_t> done{0};
    const Job* job = nullptr;
  };

  void serve(std::size_t member);
  void post(std::size_t member, const Job* job);
  void dismiss();

  std::size_t m_size;
  std::vector<Mailbox> m_mailboxes;
  std::vector<std::thread> m_threads;
};

}  // namespace kiln::cpu
