#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "system/text.hpp"
#include "views/text_table.hpp"
#include "views/views.hpp"
#include "views/words.hpp"

namespace kiln {
namespace {

std::string status_text(const Result& result) {
  if (result.status == Status::ok) return result.verified ? "verified" : "unverified";
  return fmt::format("{}: {}", result.status == Status::failed ? "FAILED" : "skipped",
                     result.reason);
}

std::string counter_text(const Result& result, const char* name,
                         fmt::format_string<double> format) {
  const auto value = result.counter(name);
  return value ? fmt::format(format, double{*value}) : "";
}

std::string burn_table(const Record& record) {
  TextTable table{{{"device", "workload", "parameters", "rate", "of peak", "time", "power",
                    "per watt", "hottest", "status", "notes"}},
                  {false, false, false, true, true, true, true, true, true}};
  for (const DeviceInfo& device : record.run.devices) {
    for (const Result& result : record.results) {
      if (result.device != device.id) continue;
      const auto peak = result.counter("peak_flops_per_second");
      const auto rate = result.rates.flops_per_second;
      const auto per_watt = result.counter("flops_per_watt");
      std::vector<std::string> notes = result.notes;
      if (const auto share = result.counter("covered_share")) {
        notes.push_back(fmt::format("covered {}, {:.{}f}% of its memory",
                                    with_prefix(result.counter("covered_bytes").value_or(0), "B"),
                                    100 * *share, *share < 0.1 ? 1 : 0));
      }
      table.rows.push_back({result.device, result.name.substr(result.name.find('.') + 1),
                            to_text(result.params), rate_text(result.rates),
                            peak && rate ? fmt::format("{:.0f}%", 100 * *rate / *peak) : "",
                            counter_text(result, "wall_seconds", "{:.1f} s"),
                            counter_text(result, "power_watts", "{:.0f} W"),
                            per_watt ? with_prefix(*per_watt, "FLOP/s") : "",
                            counter_text(result, "max_temperature_celsius", "{:.0f} °C"),
                            status_text(result), fmt::to_string(fmt::join(notes, "; "))});
    }
  }
  return table.aligned();
}

std::string faults_text(const Record& record) {
  std::string text;
  for (const Fault& fault : record.faults) {
    text += fault_text(fault, record.device(fault.device)) + '\n';
    if (!fault.expected.empty()) {
      text += printable(fmt::format("  expected {}, got {}, xor {}", fault.expected, fault.got,
                                    fault.difference)) +
              '\n';
    }
    const bool last_of_its_kind =
        &fault == &record.faults.back() || (&fault + 1)->replay != fault.replay;
    if (!fault.replay.empty() && last_of_its_kind)
      text += "  replay: " + printable(fault.replay) + '\n';
  }
  return text;
}

std::string verdict_text(const Record& record) {
  const auto count = [&](Status status) {
    return std::count_if(record.results.begin(), record.results.end(),
                         [&](const Result& result) { return result.status == status; });
  };
  std::string text;
  std::string word = "UNFINISHED";
  std::string reason;
  if (record.verdict) {
    for (const std::string& warning : record.verdict->warnings)
      text += "warning: " + printable(warning) + '\n';
    word = name_of(record.verdict->status);
    for (char& c : word) c = static_cast<char>(std::toupper(c));
    if (record.verdict->status == Outcome::untested)
      reason = " (" + printable(record.verdict->reason) + ")";
  }
  return text + fmt::format("{}: {} passed, {} failed, {} skipped{}\n", word, count(Status::ok),
                            count(Status::failed), count(Status::skipped), reason);
}

}  // namespace

std::string table_view(const Record& record) {
  const Run& run = record.run;
  std::string heading = fmt::format("kiln {} on {}, seed {}", run.version, run.host, run.seed);
  if (run.ranks > 1) heading += fmt::format(", rank {} of {}", run.rank, run.ranks);
  if (!run.inject.empty()) heading += ", DRILL: " + run.inject;
  heading = printable(heading) + '\n';
  for (const DeviceInfo& device : run.devices)
    heading += printable(fmt::format("  {}: {}", device.id, device_text(device))) + '\n';
  std::vector<std::string> parts{heading, burn_table(record), faults_text(record),
                                 verdict_text(record)};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "\n"));
}

}  // namespace kiln
