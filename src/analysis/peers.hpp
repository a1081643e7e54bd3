// Holds each node against the others.
#pragma once

#include <span>

#include "analysis/census.hpp"

namespace kiln {

/// The ranks that one launcher started together on one host.
using Start = std::span<const Census::Run>;

struct Host {
  Node node;
  std::vector<Start> starts{};

  void find(NodeStatus status, std::string reason) {
    node.status = std::max(node.status, status);
    node.reasons.push_back(std::move(reason));
  }
};

inline bool is_whole(Start start) { return start.size() >= start[0].local_ranks; }

/// Slow and hot devices.
std::vector<Spread> find_outliers(std::vector<Host>& hosts);

/// Fewer devices or CPUs, less memory, and odd drivers.
void find_shortfalls(std::vector<Host>& hosts);

/// Whether so many nodes are a kind of their own beside the most common, and not its faulty ones.
inline bool is_a_kind(std::size_t nodes, std::size_t most_common) {
  return nodes >= most_common || (nodes >= 3 && 3 * nodes >= most_common);
}

}  // namespace kiln
