#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/launcher.hpp"
#include "system/descriptor.hpp"

namespace kiln {

/// Lets the ranks on one node tell each other what they can see. Local rank 0 gathers and answers,
/// over a socket in the abstract namespace: it leaves no file, and ends with its process.
class Rendezvous {
 public:
  /// Waits up to two seconds for the other ranks.
  explicit Rendezvous(const Launch& launch);

  /// Every local rank's line, in order. Nothing, for all of them, if one is not heard from.
  std::optional<std::vector<std::string>> exchange(const std::string& line);

 private:
  Launch m_launch;
  std::vector<Channel> m_peers;
};

}  // namespace kiln
