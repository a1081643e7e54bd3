#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "system/text.hpp"
#include "views/document.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

std::string cell(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run it as a formula.
  if (trim(text).find_first_of("=+-@") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return fmt::format("\"{}\"", fmt::join(split(text, '"'), "\"\""));
}

std::string cell(std::optional<double> number) { return number ? fmt::format("{}", *number) : ""; }

}  // namespace

std::string as_csv(const TextTable& table) {
  std::string text;
  for (const auto& row : table.rows) {
    for (const std::string& one : row) text += cell(one) + (&one == &row.back() ? '\n' : ',');
  }
  return text;
}

std::string csv_view(std::span<const Record> records) {
  std::set<std::string> axes;
  std::set<std::string> details;
  std::set<std::string> phases;
  std::set<std::string> counters;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      for (const auto& param : result.params) axes.insert(param.first);
      for (const auto& detail : result.details) details.insert(detail.first);
      for (const auto& phase : result.phases) phases.insert(phase.first);
      for (const auto& counter : result.counters) counters.insert(counter.first);
    }
  }
  std::vector<std::string> header{"name", "device"};
  const std::vector<std::string> fixed{"status",
                                       "verified",
                                       "median_seconds",
                                       "min_seconds",
                                       "max_seconds",
                                       "mean_seconds",
                                       "stdev_seconds",
                                       "flops_per_second",
                                       "bytes_per_second",
                                       "items_per_second",
                                       "roof",
                                       "reason",
                                       "notes",
                                       "model",
                                       "host",
                                       "verdict"};
  // A column's name is its own, unless an earlier column has it.
  const auto add_column = [&](const std::string& name, const std::string& prefix) {
    const bool taken = std::count(header.begin(), header.end(), name) +
                           std::count(fixed.begin(), fixed.end(), name) >
                       0;
    header.push_back(cell(taken ? prefix + name : name));
  };
  for (const std::string& axis : axes) add_column(axis, "axis_");
  header.insert(header.end(), fixed.begin(), fixed.end());
  for (const std::string& phase : phases) add_column(phase + "_seconds", "phase_");
  for (const std::string& counter : counters) add_column(counter, "counter_");
  for (const std::string& detail : details) add_column(detail, "detail_");

  std::string text = fmt::format("{}\n", fmt::join(header, ","));
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      std::vector<std::string> row{cell(result.name), cell(result.device)};
      for (const std::string& axis : axes)
        row.push_back(result.params.contains(axis) ? cell(to_text(result.params.at(axis))) : "");
      row.insert(row.end(),
                 {std::string(name_of(result.status)), result.verified ? "true" : "false"});
      for (const auto field :
           {&Summary::median, &Summary::min, &Summary::max, &Summary::mean, &Summary::stdev}) {
        row.push_back(result.seconds ? cell((*result.seconds).*field) : "");
      }
      const DeviceInfo* device = record.device(result.device);
      row.insert(row.end(),
                 {cell(result.rates.flops_per_second), cell(result.rates.bytes_per_second),
                  cell(result.rates.items_per_second), cell(result.roof), cell(result.reason),
                  cell(fmt::to_string(fmt::join(result.notes, "; "))),
                  device != nullptr ? cell(device->name) : "", cell(record.run.host),
                  std::string(record.verdict ? name_of(record.verdict->status) : "unfinished")});
      for (const std::string& phase : phases)
        row.push_back(result.phases.contains(phase) ? cell(result.phases.at(phase)) : "");
      for (const std::string& counter : counters) row.push_back(cell(result.counter(counter)));
      for (const std::string& detail : details)
        row.push_back(result.details.contains(detail) ? cell(result.details.at(detail)) : "");
      text += fmt::format("{}\n", fmt::join(row, ","));
    }
  }
  return text;
}

}  // namespace kiln
