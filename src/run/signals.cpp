#include "run/signals.hpp"

#include <atomic>
#include <csignal>

namespace kiln {
namespace {

std::atomic<int> first_signal = 0;

void note(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
}

}  // namespace

void catch_signals() {
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // A parent that ignores this would hide how a worker ended.
  std::signal(SIGCHLD, SIG_DFL);
}

int caught_signal() { return first_signal; }

}  // namespace kiln
