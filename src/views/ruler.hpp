#pragma once

#include <string>
#include <vector>

namespace kiln {

struct Scale {
  std::string title;
  std::string unit;
  bool is_logarithmic = false;
  bool from_zero = false;

  [[nodiscard]] bool takes_prefix() const {
    return unit == "s" || unit == "B" || unit == "W" || unit.ends_with("/s");
  }
  /// With its unit.
  [[nodiscard]] std::string text(double value) const;
};

/// Maps the values of a chart's axis to pixels, and finds round numbers along it.
class Ruler {
 public:
  Ruler(Scale scale, double least, double most, double from, double to);

  double operator()(double value) const {
    return m_from + (m_to - m_from) * (along(value) - m_low) / (m_high - m_low);
  }
  [[nodiscard]] double middle() const { return (m_from + m_to) / 2; }
  [[nodiscard]] std::vector<double> ticks() const;
  [[nodiscard]] std::string label(double tick) const;
  /// On a plain axis, the one prefix of all its labels is here.
  [[nodiscard]] std::string title() const;

 private:
  [[nodiscard]] double along(double value) const;
  [[nodiscard]] double value_at(double place) const;
  [[nodiscard]] bool has_one_prefix() const;

  Scale m_scale;
  double m_from;
  double m_to;
  double m_low;
  double m_high;
};

}  // namespace kiln
