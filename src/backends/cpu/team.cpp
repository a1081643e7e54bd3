#include "backends/cpu/team.hpp"

#include <fmt/format.h>
#include <hwy/cache_control.h>

#include <system_error>

#include "kiln/error.hpp"
#include "system/clock.hpp"

namespace kiln::cpu {
namespace {

// Spins briefly, since a wake-up costs more than a short job does, and then sleeps.
void wait_for_change(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  constexpr double spin_seconds = 1e-3;
  double give_up = 0;
  for (unsigned turn = 1; value.load(std::memory_order_acquire) == old; ++turn) {
    hwy::Pause();
    if (turn % 256 != 0) continue;
    if (give_up == 0) give_up = now() + spin_seconds;
    if (now() > give_up) value.wait(old);
  }
}

}  // namespace

Team::Team(std::size_t size) : m_size(size), m_mailboxes(size) {
  try {
    for (std::size_t member = 1; member < size; ++member) {
      m_threads.emplace_back([this, member] { serve(member); });
    }
  } catch (const std::system_error& error) {
    dismiss();
    throw Untestable(fmt::format("cannot start {} threads: {}", size, error.what()));
  }
}

Team::~Team() { dismiss(); }

void Team::dismiss() {
  for (std::size_t i = 0; i < m_threads.size(); ++i) post(i + 1, nullptr);
  for (std::thread& thread : m_threads) thread.join();
}

void Team::post(std::size_t member, const Job* job) {
  Mailbox& mailbox = m_mailboxes[member];
  mailbox.job = job;
  ++mailbox.posted;
  mailbox.posted.notify_one();
}

void Team::serve(std::size_t member) {
  Mailbox& mailbox = m_mailboxes[member];
  for (std::uint32_t seen = 0;; ++seen) {
    wait_for_change(mailbox.posted, seen);
    if (mailbox.job == nullptr) return;
    (*mailbox.job)(member);
    mailbox.done = seen + 1;
    mailbox.done.notify_one();
  }
}

void Team::run(std::size_t members, const Job& job) {
  for (std::size_t member = 1; member < members; ++member) post(member, &job);
  job(0);
  for (std::size_t member = 1; member < members; ++member) {
    const Mailbox& mailbox = m_mailboxes[member];
    wait_for_change(mailbox.done, mailbox.posted.load(std::memory_order_relaxed) - 1);
  }
}

}  // namespace kiln::cpu
