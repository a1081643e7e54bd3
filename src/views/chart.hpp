// Charts as SVG. Hovering over any mark shows its values.
#pragma once

#include "views/page.hpp"
#include "views/ruler.hpp"

namespace kiln {

struct Point {
  double x;
  double y;
  std::string hover{};     ///< Comes before the values.
  std::string label{};     ///< Stands beside it.
  bool has_height = true;  ///< Whether y means anything.
};

enum class Drawn { line_and_dots, line, dots, columns };

struct Series {
  std::string name;
  std::vector<Point> points{};
  Drawn drawn = Drawn::line_and_dots;
};

/// A place on the x axis.
struct Mark {
  double x;
  std::string label;
  std::string hover;
};

struct Chart {
  std::string title;
  Scale x;
  Scale y;
  std::vector<Series> series{};
  std::vector<Mark> marks{};
};

/// Empty, if there is no point to draw.
Html drawn(Chart chart);

/// A bar for each row, of its seconds in each part.
struct Stacks {
  std::string title;
  std::vector<std::string> parts;
  std::vector<std::pair<std::string, std::vector<double>>> rows{};
};

Html drawn(const Stacks& stacks);

}  // namespace kiln
