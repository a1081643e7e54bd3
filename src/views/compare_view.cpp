#include <fmt/format.h>

#include <algorithm>

#include "record/lines.hpp"
#include "system/text.hpp"
#include "views/chart.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

// What needs a look comes last, beside the verdict, or on a page first.
Section changes_section(std::vector<Change> changes, bool worst_first) {
  std::ranges::stable_sort(changes, {}, [](const Change& one) {
    constexpr std::array ranks{0, 1, 4, 5, 2, 3, 6};
    return ranks.at(static_cast<std::size_t>(one.status));
  });
  if (worst_first) std::ranges::reverse(changes);
  Section section{"",
                  {{{"case", "device", "old", "new", "ratio", "interval", "status", "why"}},
                   {false, false, true, true, true, true}}};
  const auto time = [](std::optional<double> seconds) {
    return seconds ? with_prefix(*seconds, "s") : "";
  };
  for (const Change& one : changes) {
    section.table.rows.push_back(
        {title_of(one.name, one.params), one.device, time(one.old_seconds), time(one.new_seconds),
         one.ratio ? fmt::format("{:.3f}", *one.ratio) : "",
         one.low ? fmt::format("{:.3f} to {:.3f}", *one.low, one.high.value_or(0)) : "",
         std::string(name_of(one.status)), one.reason});
  }
  return section;
}

Html ratios(const Comparison& comparison) {
  Chart chart{"Each case's change",
              {"new time over old", "×", true},
              {"old time", "s", true},
              {{"same", {}, Drawn::dots},
               {"slower", {}, Drawn::dots},
               {"faster", {}, Drawn::dots},
               {"unsure", {}, Drawn::dots}},
              {{1 / (1 + comparison.threshold), "", "the threshold"},
               {1 + comparison.threshold, "threshold", "the threshold"}}};
  for (const Change& one : comparison.changes) {
    const auto series = std::ranges::find(chart.series, name_of(one.status), &Series::name);
    if (one.ratio && series != chart.series.end())
      series->points.push_back({*one.ratio, one.old_seconds.value_or(0),
                                one.device + " " + title_of(one.name, one.params)});
  }
  return drawn(std::move(chart));
}

}  // namespace

std::string view(Format format, const Comparison& comparison) {
  if (format == Format::prometheus) return prometheus_view(comparison);
  if (format == Format::jsonl) {
    std::string lines;
    for (const Change& change : comparison.changes) lines += to_json_line(change);
    return lines + to_json_line(comparison.overall);
  }
  if (format == Format::csv) {
    TextTable table{{{"name", "device", "params", "status", "ratio", "low", "high", "old_seconds",
                      "new_seconds", "reason"}},
                    {}};
    for (const Change& one : comparison.changes) {
      auto& row = table.rows.emplace_back(std::vector<std::string>{
          one.name, one.device, to_text(one.params), std::string(name_of(one.status))});
      for (const auto& number : {one.ratio, one.low, one.high, one.old_seconds, one.new_seconds})
        row.push_back(number ? fmt::to_string(*number) : "");
      row.push_back(one.reason);
    }
    return as_csv(table);
  }
  if (format != Format::html)
    return as_findings(format, {changes_section(comparison.changes, false)}, comparison.overall);
  return as_html({comparison.overall.status,
                  verdict_of(comparison.overall),
                  {Section{"", {}, comparison.overall.notes}, std::vector{ratios(comparison)},
                   changes_section(comparison.changes, true)}});
}

}  // namespace kiln
