#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "system/descriptor.hpp"

namespace kiln {

/// Writes to a file from a thread of its own, so that a slow disk or a full pipe delays nobody.
class Outlet {
 public:
  /// With `durable`, what was written reaches the disk within a few seconds.
  /// With a `pause`, each line is written by itself, with so many seconds after it.
  Outlet(Descriptor file, bool durable, double pause = 0);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  /// With `urgent`, a durable outlet syncs right after it.
  void write(std::string_view text, bool urgent = false);
  [[nodiscard]] bool idle() const;

  /// Waits until all is written and synced. Returns what went wrong, or empty text.
  std::string drain(double seconds);

 private:
  struct State;
  std::shared_ptr<State> m_state;
};

}  // namespace kiln
