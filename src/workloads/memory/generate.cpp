#include <algorithm>
#include <cmath>
#include <numbers>

#include "simd/data.hpp"
#include "workloads/memory/event.hpp"

namespace kiln::memory {
namespace {

// The study's event.
constexpr std::size_t usual_modules = 38'784;
constexpr double usual_cells = 2'041'344;

// The standard library's distributions differ between its makers, and a seed must not.
class Random {
 public:
  explicit Random(u64 key) : m_key(key) {}
  u32 below(std::size_t limit) {
    return static_cast<u32>((derive(m_key, m_drawn++) >> 32) * limit >> 32);
  }
  double share() { return (below(1U << 31) + 0.5) * 0x1p-31; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(share()));
    return radius * std::cos(2 * std::numbers::pi * share());
  }

 private:
  u64 m_key;
  u64 m_drawn = 0;
};

// A pixel sensor, which grows where a module has more cells than it could hold sparsely.
class Sensor {
 public:
  std::span<const Cell> light(std::size_t count, Random& random) {
    for (const Cell cell : m_cells) m_lit[cell.channel1 * columns + cell.channel0] = false;
    m_cells.clear();
    const std::size_t rows = std::max<std::size_t>(1280, count / 4);
    m_lit.resize(std::max(m_lit.size(), rows * columns));
    while (m_cells.size() < count) {
      // Each cluster is a walk, which may cross itself.
      Cell at{random.below(columns), random.below(rows)};
      do {
        if (!m_lit[at.channel1 * columns + at.channel0]) m_cells.push_back(at);
        m_lit[at.channel1 * columns + at.channel0] = true;
        const u32 way = random.below(8);
        const u32 step = way + (way >= 4 ? 1 : 0);
        at = {at.channel0 + step % 3 - 1, at.channel1 + step / 3 - 1};
      } while (m_cells.size() < count && at.channel0 < columns && at.channel1 < rows &&
               random.share() > chance_to_end);
    }
    return m_cells;
  }

 private:
  static constexpr u32 columns = 336;
  static constexpr double chance_to_end = 0.138;  // Gives 5.4 cells to a cluster.
  std::vector<bool> m_lit;
  std::vector<Cell> m_cells;
};

}  // namespace

Detection generate(u64 seed, CellRange range, std::size_t most_modules) {
  const bool is_usual = range == CellRange{};
  const double middle = static_cast<double>(range.least + range.most) / 2;
  const std::size_t modules =
      std::min(most_modules,
               is_usual ? usual_modules
                        : static_cast<std::size_t>(std::ceil(usual_cells / std::max(middle, 1.0))));
  Random random(seed);
  Sensor sensor;
  Detection event;
  while (event.modules() < modules) {
    // Log-normal, with a mean of 52.6 and about thirty modules past 1,000.
    const double usual =
        std::clamp(std::round(std::exp(3.304 + 1.15 * random.normal())), 1.0, 4000.0);
    event.add_module(sensor.light(is_usual
                                      ? static_cast<std::size_t>(usual)
                                      : range.least + random.below(range.most - range.least + 1),
                                  random));
  }
  return event;
}

}  // namespace kiln::memory
