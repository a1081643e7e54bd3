#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "analysis/offload.hpp"
#include "measure/statistics.hpp"
#include "system/text.hpp"
#include "views/document.hpp"

namespace kiln {
namespace {

using Results = std::vector<const Result*>;

// Half of the range that holds the middle half of the samples.
std::string spread_cell(const Result& result) {
  if (result.samples.size() < 2 || !result.seconds || result.seconds->median <= 0) return "";
  return fmt::format("{:.1f}%",
                     50 * (quantile(result.samples, 0.75) - quantile(result.samples, 0.25)) /
                         result.seconds->median);
}

std::string notes_cell(const Result& result) {
  std::vector<std::string> notes = result.notes;
  for (const auto& [phase, seconds] : result.phases)
    notes.push_back(phase + " " + with_prefix(seconds, "s"));
  return fmt::to_string(fmt::join(notes, "; "));
}

Params without(Params params, std::initializer_list<const char*> axes) {
  for (const char* axis : axes) params.erase(axis);
  return params;
}

// For the same work, since a device may be given more of it in an iteration.
double cost_of(const Result& result) {
  return result.rates.main() > 0 ? 1 / result.rates.main().value_or(1) : result.seconds->median;
}

// The costs of each case on its devices and in its implementations.
std::map<Params, std::vector<double>> rivals_of(const Results& results) {
  std::map<Params, std::vector<double>> rivals;
  for (const Result* result : results) {
    if (result->seconds) rivals[without(result->params, {"impl"})].push_back(cost_of(*result));
  }
  return rivals;
}

Section section_of(const std::string& name, Results results) {
  std::set<std::string> named;
  std::set<std::string> details;
  for (const Result* result : results) {
    for (const auto& detail : result->details) details.insert(detail.first);
    for (const auto& param : result->params) named.insert(param.first);
  }
  // Names before sizes, so that a sweep over a size reads downward, with its rivals side by side.
  std::vector<std::string> axes(named.begin(), named.end());
  const auto value_of = [](const Result* result, const std::string& axis) {
    const auto found = result->params.find(axis);
    return found == result->params.end() ? Value("") : found->second;
  };
  const auto rank = [&](const std::string& axis) {
    return axis == "impl" ? 2 : (value_of(results[0], axis).index() == 0 ? 1 : 0);
  };
  std::stable_sort(axes.begin(), axes.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  std::stable_sort(results.begin(), results.end(), [&](const Result* a, const Result* b) {
    for (const std::string& axis : axes) {
      const Value left = value_of(a, axis);
      const Value right = value_of(b, axis);
      if (left == right) continue;
      // 65536x4 comes before 65536x16.
      return left.index() + right.index() == 0
                 ? left < right
                 : strverscmp(to_text(left).c_str(), to_text(right).c_str()) < 0;
    }
    return false;
  });

  Section section{name, {{axes}, std::vector<bool>(axes.size() + details.size(), true)}};
  auto& rows = section.table.rows;
  rows[0].insert(rows[0].end(), details.begin(), details.end());
  rows[0].insert(rows[0].end(), {"device", "mean", "median", "min", "max", "stdev", "±", "vs best",
                                 "GFLOP/s", "GB/s", "G items/s", "of roof", "status", "notes"});
  section.table.right_aligned.push_back(false);
  section.table.right_aligned.resize(rows[0].size() - 2, true);
  // Readers of libnd4j's tables expect all five times.
  const bool has_all_times = name.starts_with("tensor.");
  const auto rivals = rivals_of(results);
  for (const Result* result : results) {
    if (result->status == Status::skipped) continue;
    auto& row = rows.emplace_back();
    for (const std::string& axis : axes) row.push_back(to_text(value_of(result, axis)));
    for (const std::string& detail : details)
      row.push_back(result->details.contains(detail) ? result->details.at(detail) : "");
    row.push_back(result->device);
    for (const auto time :
         {&Summary::mean, &Summary::median, &Summary::min, &Summary::max, &Summary::stdev}) {
      const bool is_shown = result->seconds && (has_all_times || time == &Summary::median);
      row.push_back(is_shown ? with_prefix((*result->seconds).*time, "s") : "");
    }
    std::string ratio;
    if (result->seconds) {
      const auto& times = rivals.at(without(result->params, {"impl"}));
      const double best = *std::min_element(times.begin(), times.end());
      if (times.size() > 1 && best > 0) ratio = fmt::format("{:.2f}×", cost_of(*result) / best);
    }
    const auto share = result->counter("roof_share");
    row.insert(row.end(), {has_all_times ? "" : spread_cell(*result), ratio,
                           rate_cell(result->rates.flops_per_second),
                           rate_cell(result->rates.bytes_per_second),
                           rate_cell(result->rates.items_per_second),
                           share ? fmt::format("{:.0f}% {}", 100 * *share, result->roof) : "",
                           status_text(*result), notes_cell(*result)});
  }
  section.text = offload_advice(results);
  for (std::string& line : skipped_lines(results)) section.text.push_back(std::move(line));
  return section;
}

}  // namespace

std::vector<Section> bench_sections(const Record& record) {
  std::map<std::string, Results> by_name;
  for (const Result& result : record.results) {
    if (!result.name.starts_with("burn.")) by_name[result.name].push_back(&result);
  }
  std::vector<Section> sections;
  for (const auto& [name, results] : by_name)
    sections.push_back(name.starts_with("memory.") && results[0]->params.contains("strategy")
                           ? memory_section(record, results)
                           : section_of(name, results));
  return sections;
}

}  // namespace kiln
