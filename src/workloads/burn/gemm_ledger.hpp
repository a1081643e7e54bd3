#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "workloads/burn/gemm_data.hpp"
#include "workloads/burn/gemm_layout.hpp"

namespace kiln::burn {

/// Hands out one round's tiles, and keeps the sums that each must have. A tile with no known sums
/// is made again, by another core where there is one. No lane ever waits for another's tile.
class Ledger {
 public:
  Ledger(const GemmLayout& layout, Window window, const std::vector<Core>& cores);

  /// The lane's next tile. Without `fresh`, only one that is waiting to be made again.
  std::optional<Tile> take(std::size_t lane, bool fresh);

  bool knows(const Tile& tile);
  void expect(const Tile& tile, Sums sums);

  struct Comparison {
    bool compared = false;  ///< Not so for the first to make a tile.
    std::optional<Sums> differs_from{};
    std::optional<std::size_t> unconfirmed_lane{};  ///< Who made what it was compared with.
  };
  Comparison settle(const Tile& tile, std::size_t lane, const Sums& sums);

 private:
  struct Entry {
    std::optional<Sums> sums;
    std::optional<std::size_t> unconfirmed_lane;
  };
  struct Waiting {
    Tile tile;
    std::size_t lane;
  };
  // The lanes of one NUMA node, and the blocks of A that they generated.
  struct Home {
    Range lanes;
    Range blocks;
    std::size_t next = 0;
    std::deque<Waiting> waiting{};
  };

  Entry& entry(const Tile& tile);

  const GemmLayout& m_layout;
  Window m_window;
  std::vector<std::size_t> m_home_of_lane;
  std::mutex m_mutex;
  std::vector<Home> m_homes;
  std::vector<Entry> m_entries;
};

}  // namespace kiln::burn
