#include "workloads/memory/event.hpp"

#include <algorithm>
#include <utility>

namespace kiln::memory {

void Detection::add_module(std::span<const Cell> lit) {
  const auto first = m_cells.insert(m_cells.end(), lit.begin(), lit.end());
  std::ranges::sort(first, m_cells.end(), {}, [](Cell cell) { return cell.key(); });
  m_cells.erase(std::unique(first, m_cells.end()), m_cells.end());
  m_starts.push_back(static_cast<u32>(m_cells.size()));
}

Detection Detection::within(CellRange range) const {
  Detection kept;
  for (std::size_t i = 0; i < modules(); ++i) {
    if (module(i).size() >= range.least && module(i).size() <= range.most)
      kept.add_module(module(i));
  }
  return kept;
}

// It shares nothing with the kernels: it looks each of the three rows around a cell up afresh.
std::vector<u32> flood_fill(const Detection& event) {
  std::vector<u32> all(event.cells().size());
  std::vector<std::size_t> open;
  for (std::size_t m = 0; m < event.modules(); ++m) {
    const std::span<const Cell> cells = event.module(m);
    u32* labels = all.data() + event.starts()[m];
    u32 clusters = 0;
    for (std::size_t seed = 0; seed < cells.size(); ++seed) {
      if (labels[seed] != 0) continue;
      labels[seed] = ++clusters;
      for (open = {seed}; !open.empty();) {
        const Cell cell = cells[open.back()];
        open.pop_back();
        const auto before = [](u32 channel) { return channel - (channel > 0 ? 1 : 0); };
        const auto after = [](u32 channel) { return channel + (channel < UINT32_MAX ? 1 : 0); };
        for (u64 row = before(cell.channel1); row <= after(cell.channel1); ++row) {
          const u64 last = Cell{after(cell.channel0), static_cast<u32>(row)}.key();
          auto next = std::ranges::lower_bound(
              cells, Cell{before(cell.channel0), static_cast<u32>(row)}.key(), {}, &Cell::key);
          for (; next != cells.end() && next->key() <= last; ++next) {
            const auto index = static_cast<std::size_t>(next - cells.begin());
            if (std::exchange(labels[index], clusters) == 0) open.push_back(index);
          }
        }
      }
    }
  }
  return all;
}

}  // namespace kiln::memory
