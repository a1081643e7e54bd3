#include "views/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "system/text.hpp"

namespace kiln {
namespace {

constexpr double width = 600;
constexpr double right = width - 16;
constexpr double line_height = 16;
constexpr double letter_width = 6.6;
constexpr std::size_t styles = 7;

std::string words(double x, double y, const char* anchor, const std::string& text,
                  const char* more = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
                     more, escaped(fmt::format("{:.80}", text)).markup);
}

std::string hover(const std::string& text) { return "<title>" + escaped(text).markup + "</title>"; }

// Grid lines from `near` to `far` across an axis, its numbers and its title.
std::string axis(const Ruler& ruler, bool is_upright, double near, double far) {
  std::string svg;
  for (const double tick : ruler.ticks()) {
    const double at = ruler(tick);
    svg += is_upright ? fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", near, at, far) +
                            words(near - 6, at + 4, "end", ruler.label(tick))
                      : fmt::format(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", at, near, far) +
                            words(at, near + 15, "middle", ruler.label(tick));
  }
  return svg + (is_upright ? words(-ruler.middle(), 12, "middle", ruler.title(),
                                   R"x( class="strong" transform="rotate(-90)")x")
                           : words(ruler.middle(), near + 33, "middle", ruler.title(),
                                   R"( class="strong")"));
}

std::string dot(std::size_t style, double x, double y, const std::string& text,
                bool is_quiet = false) {
  constexpr std::array shapes{"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
                              "m-3.2-3.2h6.4v6.4h-6.4z", "m0-4.5l4.2 7.5h-8.4z",
                              "m0-4.6l4.6 4.6l-4.6 4.6l-4.6-4.6z", "m0 4.5l4.2-7.5h-8.4z"};
  return fmt::format(R"(<path class="dot{}" d="M{:.1f} {:.1f}{}">{}</path>)",
                     is_quiet ? " quiet" : "", x, y, shapes.at(style % shapes.size()),
                     text.empty() ? "" : hover(text));
}

std::string stroke(std::size_t style, const std::string& path) {
  constexpr std::array dashes{"none", "7 3", "2 3", "9 3 2 3"};
  return fmt::format(R"(<path class="line" stroke-dasharray="{}" d="{}"/>)",
                     dashes.at(style % dashes.size()), path);
}

// Lays entries out in rows from `y`, and moves `y` past them. `key(i, x, y)` draws an entry's
// sample.
template <class Key>
std::string legend(const std::vector<std::string>& names, double& y, Key key) {
  constexpr std::size_t most = 28;
  std::string svg;
  double x = 24;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    const double length =
        44 + letter_width * static_cast<double>(std::min<std::size_t>(names[i].size(), 80));
    if (x > 24 && x + length > width) x = 24, y += line_height;
    svg += fmt::format(R"(<g class="c{}">{}</g>)", i % styles, key(i, x, y - 4)) +
           words(x + 30, y, "start", names[i], R"( class="strong")");
    x += length;
  }
  y += 8;
  return svg;
}

Html figure(const std::string& title, double height, const std::string& svg) {
  return {
      fmt::format("<figure><figcaption>{0}</figcaption><svg role=\"img\" aria-label=\"{0}\" "
                  "viewBox=\"0 0 {1} {2}\">{3}</svg></figure>\n",
                  escaped(title).markup, width, height, svg)};
}

std::string series_markup(const Chart& chart, std::size_t style, const Ruler& x, const Ruler& y) {
  const Series& series = chart.series[style];
  std::string path;
  std::string dots;
  double thickness = 24;
  for (std::size_t i = 1; i < series.points.size(); ++i)
    thickness = std::min(thickness, x(series.points[i].x) - x(series.points[i - 1].x));
  for (const Point& point : series.points) {
    const std::string text =
        fmt::format("{}: {}{}", point.hover.empty() ? series.name : point.hover,
                    chart.x.text(point.x), point.has_height ? ", " + chart.y.text(point.y) : "");
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? "M" : "L", x(point.x), y(point.y));
    dots += series.drawn == Drawn::columns
                ? fmt::format(
                      R"(<path class="dot" d="M{:.1f} {:.1f}h{:.1f}V{:.1f}h-{:.1f}z">{}</path>)",
                      x(point.x) - 0.45 * thickness, y(0), 0.9 * thickness, y(point.y),
                      0.9 * thickness, hover(text))
                : dot(style, x(point.x), y(point.y), text,
                      series.drawn == Drawn::line && series.points.size() > 1);
    const bool is_left = x(point.x) < width * 0.65;
    if (!point.label.empty())
      dots += words(x(point.x) + (is_left ? 8 : -8), y(point.y) + 4, is_left ? "start" : "end",
                    point.label, R"( class="strong")");
  }
  const bool has_line = series.drawn == Drawn::line || series.drawn == Drawn::line_and_dots;
  return fmt::format(R"(<g class="c{}">{}{}</g>)", style % styles,
                     has_line ? stroke(style, path) : "", dots);
}

// Each part has a pattern as well as a colour, for print and for those who cannot tell them apart.
std::string block(std::size_t part, double x, double y, double length, const std::string& text) {
  constexpr double tall = 14;
  std::string lines;
  for (double at = 2; at + 4 < length; at += 7) {
    constexpr std::array strokes{"m2 6h1v2h-1z", "",       "m0 14l4-14",       "m2 0v14",
                                 "m0 0l4 14",    "m0 7h4", "m0 3l4 8m-4 0l4-8"};
    if (part % styles != 1)
      lines += fmt::format("M{:.1f} {}{}", x + at, y, strokes.at(part % styles));
  }
  return fmt::format(
      R"(<g class="c{}"><rect class="dot" x="{:.1f}" y="{}" width="{:.1f}" height="{}">{}</rect><path class="hatch" pointer-events="none" d="{}"/></g>)",
      part % styles, x, y, length, tall, hover(text), lines);
}

}  // namespace

Html drawn(Chart chart) {
  constexpr double left = 62;
  constexpr double top = 20;
  constexpr double bottom = 250;
  const auto fits = [](double value, const Scale& scale) {
    return std::abs(value) < 1e100 && (!scale.is_logarithmic || value > 1e-100);
  };
  std::vector<double> xs;
  std::vector<double> ys;
  for (Series& series : chart.series) {
    std::erase_if(series.points, [&](const Point& point) {
      return !fits(point.x, chart.x) || !fits(point.y, chart.y);
    });
    for (const Point& point : series.points) xs.push_back(point.x), ys.push_back(point.y);
  }
  if (xs.empty()) return {};
  std::erase_if(chart.series, [](const Series& series) { return series.points.empty(); });
  std::erase_if(chart.marks, [&](const Mark& mark) { return !fits(mark.x, chart.x); });
  for (const Mark& mark : chart.marks) xs.push_back(mark.x);
  const Ruler x(chart.x, std::ranges::min(xs), std::ranges::max(xs), left, right);
  const Ruler y(chart.y, std::ranges::min(ys), std::ranges::max(ys), bottom, top);

  std::string svg = axis(x, false, bottom, top) + axis(y, true, left, right);
  for (double free_from = 0; const Mark& mark : chart.marks) {
    svg += fmt::format(R"(<path class="mark" d="M{:.1f} {}V{}">{}</path>)", x(mark.x), top, bottom,
                       hover(mark.hover));
    const double half = letter_width * static_cast<double>(mark.label.size()) / 2;
    const double middle = std::max(half, std::min(x(mark.x), width - half));
    if (middle - half < free_from) continue;
    svg += words(middle, top - 6, "middle", mark.label, R"( class="alarm")");
    free_from = middle + half + 8;
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    svg += series_markup(chart, i, x, y);
    names.push_back(chart.series[i].name);
  }
  double height = bottom + 54;
  svg += legend(names, height, [&](std::size_t i, double at, double level) {
    const Drawn way = chart.series[i].drawn;
    return (way == Drawn::line || way == Drawn::line_and_dots
                ? stroke(i, fmt::format("M{} {}h24", at, level))
                : "") +
           (way != Drawn::line ? dot(way == Drawn::columns ? 1 : i, at + 12, level, "") : "");
  });
  return figure(chart.title, height, svg);
}

Html drawn(const Stacks& stacks) {
  constexpr double left = 130;
  double longest = 0;
  for (const auto& row : stacks.rows)
    longest = std::max(longest, std::accumulate(row.second.begin(), row.second.end(), 0.0));
  if (!(longest > 1e-100 && longest < 1e100)) return {};
  const Ruler x({"time", "s", false, true}, 0, longest, left, right);
  const double bottom = 8 + 20 * static_cast<double>(stacks.rows.size());
  std::string svg = axis(x, false, bottom, 4);
  for (double y = 8; const auto& [name, seconds] : stacks.rows) {
    svg += words(left - 6, y + 11, "end", name, R"( class="strong")");
    double sum = 0;
    for (std::size_t part = 0; part < seconds.size(); sum += seconds[part++]) {
      if (seconds[part] > 0)
        svg += block(
            part, x(sum), y, x(sum + seconds[part]) - x(sum),
            fmt::format("{}, {}: {}", name, stacks.parts[part], with_prefix(seconds[part], "s")));
    }
    y += 20;
  }
  double height = bottom + 54;
  svg += legend(stacks.parts, height, [&](std::size_t i, double at, double level) {
    return block(i, at, level - 7, 24, stacks.parts[i]);
  });
  return figure(stacks.title, height, svg);
}

}  // namespace kiln
