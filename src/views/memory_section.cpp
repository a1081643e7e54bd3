#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/strategies.hpp"
#include "system/text.hpp"
#include "views/document.hpp"

namespace kiln {
namespace {

// The longest bar of a ranking is this wide.
constexpr double bar_width = 32;
constexpr std::array marks{"▁", "█", "▒", "▓", "░", "▄", "▔"};

std::string bar_of(const Result& result, double longest) {
  std::string bar;
  double seconds = 0;
  long drawn = 0;
  for (std::size_t i = 0; i < job_phases.size() && longest > 0; ++i) {
    const auto phase = result.phases.find(std::string(job_phases[i]));
    seconds += phase != result.phases.end() ? phase->second : 0;
    for (; drawn < std::lround(bar_width * std::min(seconds / longest, 1.0)); ++drawn)
      bar += marks.at(i);
  }
  return bar;
}

}  // namespace

Section memory_section(const Record& record, const std::vector<const Result*>& results) {
  std::map<std::string, std::set<std::string>> facts;
  const auto facts_of = [](const Result& result) {
    auto own = result.details;
    for (const auto& [axis, value] : result.params) own[axis] = to_text(value);
    return own;
  };
  const std::vector<Ranking> rankings = rank_strategies(results);
  for (const Ranking& ranking : rankings) {
    for (const Result* result : ranking) {
      for (const auto& [name, text] : facts_of(*result)) facts[name].insert(text);
    }
  }
  // What all cases share is said once, and not in a column.
  std::vector<std::string> header{"device"};
  std::string shared;
  for (const auto& [name, texts] : facts) {
    if (name == "strategy" || name == "feed") continue;
    if (texts.size() > 1) header.push_back(name);
    if (texts.size() == 1) shared += fmt::format(" {}={}", name, *texts.begin());
  }
  header.insert(header.end(), {"strategy", "feed"});
  Section section{results.at(0)->name, {{header}, std::vector<bool>(header.size())}};
  auto& rows = section.table.rows;
  rows[0].insert(rows[0].end(), {"total", "vs best"});
  rows[0].insert(rows[0].end(), job_phases.begin(), job_phases.end());
  section.table.right_aligned.resize(rows[0].size() + 1, true);
  rows[0].insert(rows[0].end(), {"GB/s", "status", "phases"});

  for (const Ranking& ranking : rankings) {
    double longest = 0;
    for (const Result* result : ranking)
      longest = std::max(longest, result->seconds.value_or(Summary{}).median);
    for (const Result* result : ranking) {
      auto own = facts_of(*result);
      auto& row = rows.emplace_back(1, result->device);
      for (const std::string& name : std::span(header).subspan(1)) row.push_back(own[name]);
      const double total = result->seconds.value_or(Summary{}).median;
      row.push_back(total > 0 ? with_prefix(total, "s") : "");
      row.push_back(total > 0 && ranking.size() > 1
                        ? fmt::format("{:.2f}×", total / ranking[0]->seconds->median)
                        : "");
      for (const std::string_view name : job_phases) {
        const auto phase = result->phases.find(std::string(name));
        row.push_back(phase != result->phases.end() && phase->second > 0
                          ? with_prefix(phase->second, "s")
                          : "");
      }
      row.insert(row.end(), {rate_cell(result->rates.bytes_per_second), status_text(*result),
                             bar_of(*result, longest)});
    }
  }
  if (!rankings.empty()) {
    std::string legend = "phases:";
    for (std::size_t i = 0; i < job_phases.size(); ++i)
      legend += fmt::format("  {} {}", marks.at(i), job_phases[i]);
    section.text = {legend, "in every row:" + shared};
  }
  for (const Paragraph& more : {skipped_lines(results), strategy_advice(rankings, record)})
    section.text.insert(section.text.end(), more.begin(), more.end());
  return section;
}

}  // namespace kiln
