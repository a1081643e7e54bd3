// The text format that node_exporter's textfile collector reads.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "system/text.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

using Labels = std::vector<std::pair<const char*, std::string>>;

Labels operator+(Labels labels, const Labels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

// A series may appear once, so the last value given for it stands.
class Gauges {
 public:
  void set(const char* name, const char* help, const Labels& labels, std::optional<double> value) {
    std::string series;
    for (const auto& [label, text] : labels) {
      series += fmt::format("{}{}=\"", series.empty() ? "" : ",", label);
      for (const char c : printable(text))
        series += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
      series += '"';
    }
    auto& values = m_gauges[{name, help}];
    values.erase(series);
    if (value && std::isfinite(*value)) values.emplace(series, *value);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [gauge, values] : m_gauges) {
      if (!values.empty())
        text +=
            fmt::format("# HELP kiln_{0} {1}\n# TYPE kiln_{0} gauge\n", gauge.first, gauge.second);
      for (const auto& [series, value] : values)
        text += fmt::format("kiln_{}{} {}\n", gauge.first, series.empty() ? "" : "{" + series + "}",
                            value);
    }
    return text;
  }

 private:
  std::map<std::pair<std::string, std::string>, std::map<std::string, double>> m_gauges;
};

void add_run(Gauges& gauges, const Record& record) {
  const Labels run{{"host", record.run.host},
                   {"rank", std::to_string(record.run.rank)},
                   {"drill", record.run.inject}};
  const std::string_view verdict = record.verdict ? name_of(record.verdict->status) : "unfinished";
  for (const char* status : {"pass", "fail", "untested", "interrupted", "unfinished"})
    gauges.set("verdict", "1 for the verdict of the run, and 0 for the others.",
               run + Labels{{"status", status}}, verdict == status);
  gauges.set("started_timestamp_seconds", "When the run started.", run,
             parse_time(record.run.started));
  std::map<std::string, std::array<double, 6>> faults;
  for (const DeviceInfo& device : record.run.devices) {
    faults[device.id];
    gauges.set("device_info", "What a device is.",
               run + Labels{{"device", device.id},
                            {"model", device.name},
                            {"uuid", device.uuid},
                            {"pci", device.pci}},
               1);
  }
  for (const Fault& fault : record.faults)
    ++faults[fault.device].at(static_cast<std::size_t>(fault.kind));
  for (const auto& [device, counts] : faults) {
    for (std::size_t kind = 0; kind < counts.size(); ++kind)
      gauges.set("faults", "Faults of the run.",
                 run + Labels{{"device", device},
                              {"kind", std::string(name_of(static_cast<FaultKind>(kind)))}},
                 counts[kind]);
  }
  for (const Result& result : record.results) {
    const Labels own = run + Labels{{"device", result.device},
                                    {"name", result.name},
                                    {"params", to_text(result.params)}};
    gauges.set("result_verified", "1 if the result passed its check.", own, result.verified);
    gauges.set("result_failed", "1 if it failed, and 0 if it passed or was skipped.", own,
               result.status == Status::failed);
    gauges.set("result_median_seconds", "The median time of an iteration.", own,
               result.seconds ? std::optional(result.seconds->median) : std::nullopt);
    gauges.set("result_flops_per_second", "Verified operations per second.", own,
               result.rates.flops_per_second);
    gauges.set("result_bytes_per_second", "Verified bytes per second.", own,
               result.rates.bytes_per_second);
    gauges.set("result_items_per_second", "Verified items per second.", own,
               result.rates.items_per_second);
    gauges.set("result_power_watts", "Mean power under load.", own, result.counter("power_watts"));
    gauges.set("result_max_temperature_celsius", "The highest temperature under load.", own,
               result.counter("max_temperature_celsius"));
  }
}

}  // namespace

std::string prometheus_view(std::span<const Record> records) {
  std::vector<const Record*> in_time;
  for (const Record& record : records) in_time.push_back(&record);
  std::ranges::stable_sort(in_time, {},
                           [](const Record* record) { return parse_time(record->run.started); });
  Gauges gauges;
  for (const Record* record : in_time) add_run(gauges, *record);
  return gauges.text();
}

std::string prometheus_view(const Fleet& fleet) {
  Gauges gauges;
  for (const Node& node : fleet.nodes)
    gauges.set("node_status", "1 for the status of a node.",
               {{"host", node.host}, {"status", std::string(name_of(node.status))}}, 1);
  for (std::size_t i = 0; i < node_status_names.size(); ++i) {
    gauges.set("nodes", "Nodes by status.", {{"status", std::string(node_status_names[i])}},
               std::ranges::count(fleet.nodes, static_cast<NodeStatus>(i), &Node::status));
  }
  gauges.set("unreadable_files", "Records that could not be read.", {}, fleet.unreadable.size());
  return gauges.text();
}

std::string prometheus_view(const Comparison& comparison) {
  Gauges gauges;
  for (const Change& change : comparison.changes) {
    gauges.set("change_ratio", "New time over old.",
               {{"device", change.device},
                {"name", change.name},
                {"params", to_text(change.params)},
                {"status", std::string(name_of(change.status))}},
               change.ratio);
  }
  for (std::size_t i = 0; i < shift_names.size(); ++i) {
    gauges.set("changes", "Cases by status.", {{"status", std::string(shift_names[i])}},
               std::ranges::count(comparison.changes, static_cast<Shift>(i), &Change::status));
  }
  gauges.set("change_geometric_mean_ratio", "The geometric mean of the ratios.", {},
             comparison.overall.geometric_mean);
  return gauges.text();
}

}  // namespace kiln
