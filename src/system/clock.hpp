#pragma once

#include <chrono>
#include <thread>

namespace kiln {

/// Seconds on a clock that never jumps, and that all processes of the node share.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline void sleep_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace kiln
