#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "record/lines.hpp"
#include "system/text.hpp"
#include "views/chart.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

std::string amount(double value, const std::string& unit) {
  return unit == "°C" ? fmt::format("{:.0f} °C", value) : with_prefix(value, unit);
}

// The bad nodes, the worst first, and then those with notes. Each reason has a row.
Section nodes_section(const Fleet& fleet, std::size_t most_rows) {
  std::vector<const Node*> shown;
  for (const Node& node : fleet.nodes) {
    if (node.status != NodeStatus::ok || !node.notes.empty()) shown.push_back(&node);
  }
  std::ranges::stable_sort(shown, std::greater(), &Node::status);
  Section section{"", {{{"node", "status", "why"}}, {}}};
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (section.table.rows.size() > most_rows) {
      section.text = {
          fmt::format("{} more nodes are left out here: --format csv has all.", shown.size() - i)};
      break;
    }
    std::vector<std::string> why = shown[i]->reasons;
    for (const std::string& note : shown[i]->notes) why.push_back("note: " + note);
    for (const std::string& one : why) {
      const bool is_first = &one == why.data();
      section.table.rows.push_back({is_first ? shown[i]->host : "",
                                    std::string(is_first ? name_of(shown[i]->status) : ""), one});
    }
  }
  return section;
}

// Those with outliers come first, and then the largest.
std::vector<const Spread*> foremost(const Fleet& fleet, std::size_t most) {
  std::vector<const Spread*> spreads;
  for (const Spread& spread : fleet.spreads) spreads.push_back(&spread);
  std::ranges::stable_sort(spreads, std::greater(), [](const Spread* one) {
    return std::pair(!one->outliers.empty(), one->values.size());
  });
  spreads.resize(std::min(spreads.size(), most));
  return spreads;
}

Section spreads_section(const Fleet& fleet) {
  Section section{"",
                  {{{"hardware", "work", "devices", "median", "deviation", "limit", "outliers"}},
                   {false, false, true, true, true, true, true}}};
  const auto shown = foremost(fleet, 100);
  for (const Spread* one : shown) {
    section.table.rows.push_back({one->hardware, one->work, std::to_string(one->values.size()),
                                  amount(one->median, one->unit),
                                  one->unit == "°C"
                                      ? fmt::format("{:.1f} °C", one->deviation)
                                      : fmt::format("{:.1f}%", 100 * one->deviation / one->median),
                                  one->limit ? amount(*one->limit, one->unit) : "no peers",
                                  std::to_string(one->outliers.size())});
  }
  if (shown.size() < fleet.spreads.size())
    section.text = {fmt::format("{} smaller groups are judged, and not shown.",
                                fleet.spreads.size() - shown.size())};
  return section;
}

Html distribution(const Spread& spread) {
  if (!spread.limit) return {};
  const auto [least, most] = std::ranges::minmax(spread.values);
  const double bin = (std::max(most, *spread.limit) - std::min(least, *spread.limit)) / 60;
  if (!(bin > 0 && bin < 1e100)) return {};
  std::map<double, double> counts;
  for (const double value : spread.values)
    ++counts[least + (std::floor((value - least) / bin) + 0.5) * bin];
  Chart chart{spread.hardware + ": " + spread.work,
              {spread.unit == "°C" ? "temperature" : "rate", spread.unit},
              {"count", "devices", false, true},
              {{"all", {}, Drawn::columns}, {"outliers, at any height", {}, Drawn::dots}},
              {{*spread.limit, "limit", amount(*spread.limit, spread.unit)}}};
  double tallest = 0;
  for (const auto& [middle, count] : counts) {
    chart.series[0].points.push_back({middle, count, "around"});
    tallest = std::max(tallest, count);
  }
  // One above the other, so that their names can be read.
  constexpr std::size_t named = 14;
  for (std::size_t i = 0; i < std::min<std::size_t>(spread.outliers.size(), 100); ++i) {
    const auto& [where, value] = spread.outliers[i];
    chart.series[1].points.push_back(
        {value, tallest * (i < named ? 1 - 0.064 * static_cast<double>(i) : 0.07), where,
         i < named ? where : "", false});
  }
  return drawn(std::move(chart));
}

}  // namespace

std::string view(Format format, const Fleet& fleet) {
  if (format == Format::prometheus) return prometheus_view(fleet);
  if (format == Format::jsonl) {
    std::string lines;
    for (const Node& node : fleet.nodes) lines += to_json_line(node);
    return lines + to_json_line(fleet.overall);
  }
  if (format == Format::csv) {
    TextTable table{{{"host", "status", "reasons", "notes"}}, {}};
    for (const Node& node : fleet.nodes)
      table.rows.push_back({node.host, std::string(name_of(node.status)),
                            fmt::to_string(fmt::join(node.reasons, "; ")),
                            fmt::to_string(fmt::join(node.notes, "; "))});
    return as_csv(table);
  }
  if (format != Format::html)
    return as_findings(format, {spreads_section(fleet), nodes_section(fleet, SIZE_MAX)},
                       fleet.overall);
  std::vector<Html> figures;
  for (const Spread* spread : foremost(fleet, 24)) figures.push_back(distribution(*spread));
  Paragraph notes = fleet.overall.notes;
  // The last few say what was left out.
  if (notes.size() > 200) notes.erase(notes.begin() + 195, notes.end() - 5);
  Section nodes = nodes_section(fleet, 3000);
  const bool is_long = nodes.table.rows.size() > 12;
  Page page{fleet.overall.status,
            verdict_of(fleet.overall),
            {Section{"", {}, notes}, std::move(nodes), std::move(figures), spreads_section(fleet)}};
  if (is_long) std::swap(page.parts[1], page.parts[2]);
  return as_html(page);
}

}  // namespace kiln
