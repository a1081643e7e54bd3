// What `fleet` and `compare` find in records.
#pragma once

#include "record/record.hpp"

namespace kiln {

/// Of two findings on one node, the later one here stands.
enum class NodeStatus { ok, missing, unfinished, slow, failed };

struct Node {
  std::string host;
  NodeStatus status = NodeStatus::ok;
  std::vector<std::string> reasons{};
  std::vector<std::string> notes{};  ///< These do not count against it.
};

/// How like devices did at like work.
struct Spread {
  struct Outlier {
    std::string where;
    double value;
  };

  std::string hardware;
  std::string work;
  std::string unit;
  std::vector<double> values{};
  double median = 0;
  double deviation = 0;           ///< From the MAD, scaled to a normal distribution's.
  std::optional<double> limit{};  ///< None, without peers to set one.
  std::vector<Outlier> outliers{};
};

enum class Shift { same, unsure, faster, slower, added, removed, failed };

struct Change {
  std::string name;
  std::string device;
  Params params;
  Shift status = Shift::same;
  std::string reason{};
  std::optional<double> old_seconds{};
  std::optional<double> new_seconds{};
  std::optional<double> ratio{};  ///< New time over old.
  std::optional<double> low{};
  std::optional<double> high{};
};

/// The last line of either.
struct Overall {
  Outcome status = Outcome::pass;
  std::string text{};
  std::optional<double> geometric_mean{};
  std::vector<std::string> notes{};
};

struct Fleet {
  std::vector<Node> nodes;  ///< In the order of their names.
  std::vector<Spread> spreads;
  std::vector<std::string> unreadable;
  Overall overall;
};

struct Comparison {
  std::vector<Change> changes;
  double threshold = 0;  ///< As a share.
  Overall overall;
};

inline constexpr std::array<std::string_view, 5> node_status_names{"ok", "missing", "unfinished",
                                                                   "slow", "failed"};
inline constexpr std::array<std::string_view, 7> shift_names{"same",  "unsure",  "faster", "slower",
                                                             "added", "removed", "failed"};

inline std::string_view name_of(NodeStatus status) {
  return node_status_names.at(static_cast<std::size_t>(status));
}
inline std::string_view name_of(Shift shift) {
  return shift_names.at(static_cast<std::size_t>(shift));
}

}  // namespace kiln
