#include "views/ruler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "system/text.hpp"

namespace kiln {

std::string Scale::text(double value) const {
  return takes_prefix() ? with_prefix(value, unit) : fmt::format("{:.6g} {}", value, unit);
}

Ruler::Ruler(Scale scale, double least, double most, double from, double to)
    : m_scale(std::move(scale)),
      m_from(from),
      m_to(to),
      m_low(m_scale.from_zero ? std::min(0.0, least) : along(least)),
      m_high(along(most)) {
  const double room =
      m_high > m_low ? 0.03 * (m_high - m_low) : std::max(0.1 * std::abs(m_high), 0.5);
  m_high += room;
  if (!m_scale.from_zero) m_low -= room;
}

double Ruler::along(double value) const {
  return m_scale.is_logarithmic ? std::log10(value) : value;
}

double Ruler::value_at(double place) const {
  return m_scale.is_logarithmic ? std::pow(10, place) : place;
}

// Nobody counts a long burn in kiloseconds.
bool Ruler::has_one_prefix() const {
  return !m_scale.is_logarithmic && m_scale.takes_prefix() && (m_scale.unit != "s" || m_high < 1);
}

std::vector<double> Ruler::ticks() const {
  constexpr int most = 12;
  const double span = m_high - m_low;
  std::vector<double> ticks;
  if (m_scale.is_logarithmic && span >= 1) {
    const double decades = std::ceil(span / 7.5);
    for (int i = 0; i < most; ++i) {
      const double power = std::pow(10, (std::floor(m_low / decades) + i) * decades);
      ticks.push_back(power);
      if (span < 2.5) ticks.insert(ticks.end(), {2 * power, 5 * power});
    }
  } else {
    const double rough = (value_at(m_high) - value_at(m_low)) / 5;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    const double step =
        decade *
        (rough < 1.5 * decade ? 1 : (rough < 3.5 * decade ? 2 : (rough < 7.5 * decade ? 5 : 10)));
    for (int i = 0; i < most; ++i) ticks.push_back((std::ceil(value_at(m_low) / step) + i) * step);
  }
  std::erase_if(ticks,
                [&](double tick) { return !(along(tick) >= m_low && along(tick) <= m_high); });
  return ticks;
}

std::string Ruler::label(double tick) const {
  if (has_one_prefix()) return fmt::format("{:.6g}", tick / prefix_for(m_high).factor);
  if (!m_scale.is_logarithmic || (tick >= 0.01 && tick < 1000)) return fmt::format("{:.6g}", tick);
  const auto [factor, symbol] = prefix_for(tick);
  return fmt::format("{:.6g}{}", tick / factor, symbol);
}

std::string Ruler::title() const {
  return fmt::format("{} ({}{})", m_scale.title, has_one_prefix() ? prefix_for(m_high).symbol : "",
                     m_scale.unit);
}

}  // namespace kiln
