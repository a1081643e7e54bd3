#include "workloads/burn/gemm_ledger.hpp"

#include <algorithm>
#include <utility>

namespace kiln::burn {

Ledger::Ledger(const GemmLayout& layout, Window window, const std::vector<Core>& cores)
    : m_layout(layout), m_window(window), m_entries(window.blocks.size() * window.strips.size()) {
  for (std::size_t lane = 0; lane < cores.size(); ++lane) {
    const Range share = window.blocks.share(lane, cores.size());
    if (lane == 0 || cores[lane].node != cores[lane - 1].node)
      m_homes.push_back({{lane, lane}, share});
    Home& home = m_homes.back();
    home.lanes.last = lane + 1;
    home.blocks.last = std::max(share.last, home.blocks.first + 1);
    m_home_of_lane.push_back(m_homes.size() - 1);
  }
}

Ledger::Entry& Ledger::entry(const Tile& tile) {
  return m_entries[(tile.block - m_window.blocks.first) * m_window.strips.size() + tile.strip -
                   m_window.strips.first];
}

std::optional<Tile> Ledger::take(std::size_t lane, bool fresh) {
  const std::lock_guard lock(m_mutex);
  Home& home = m_homes[m_home_of_lane[lane]];
  std::erase_if(home.waiting,
                [&](const Waiting& one) { return !entry(one.tile).unconfirmed_lane; });
  auto found = std::find_if(home.waiting.begin(), home.waiting.end(),
                            [&](const Waiting& one) { return one.lane != lane; });
  // A lane repeats its own tile when it is alone, or when the others are not keeping up.
  if (found == home.waiting.end() &&
      (!fresh || home.lanes.size() == 1 || home.waiting.size() > 1)) {
    found = home.waiting.begin();
  }
  if (found != home.waiting.end()) {
    const Tile tile = found->tile;
    home.waiting.erase(found);
    return tile;
  }
  if (!fresh) return std::nullopt;
  const std::size_t number = home.next++;
  const std::size_t strips = m_window.strips.size();
  return m_layout.tile(home.blocks.first + number / strips % home.blocks.size(),
                       m_window.strips.first + number % strips);
}

bool Ledger::knows(const Tile& tile) {
  const std::lock_guard lock(m_mutex);
  return entry(tile).sums.has_value();
}

void Ledger::expect(const Tile& tile, Sums sums) {
  const std::lock_guard lock(m_mutex);
  entry(tile).sums = std::move(sums);
}

Ledger::Comparison Ledger::settle(const Tile& tile, std::size_t lane, const Sums& sums) {
  const std::lock_guard lock(m_mutex);
  Entry& known = entry(tile);
  if (!known.sums) {
    known = {sums, lane};
    m_homes[m_home_of_lane[lane]].waiting.push_back({tile, lane});
    return {};
  }
  Comparison comparison{true, std::nullopt, std::exchange(known.unconfirmed_lane, std::nullopt)};
  if (*known.sums != sums) {
    comparison.differs_from = known.sums;
    // Either may be the wrong one, so neither judges the next.
    if (comparison.unconfirmed_lane) known.sums.reset();
  }
  return comparison;
}

}  // namespace kiln::burn
