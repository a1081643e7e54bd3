#include "views/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "views/words.hpp"

namespace kiln {

namespace {

std::string in_capitals(Outcome outcome) {
  std::string word(name_of(outcome));
  for (char& c : word) c = static_cast<char>(std::toupper(c));
  return word;
}

}  // namespace

std::string verdict_of(const Overall& overall) {
  return in_capitals(overall.status) + ": " + overall.text;
}

Paragraph heading_of(const Run& run) {
  Paragraph lines{fmt::format("kiln {} on {}, seed {}", run.version, run.host, run.seed)};
  if (run.ranks > 1) lines[0] += fmt::format(", rank {} of {}", run.rank, run.ranks);
  if (!run.inject.empty()) lines[0] += ", DRILL: " + run.inject;
  for (const DeviceInfo& device : run.devices)
    lines.push_back(fmt::format("  {}: {}", device.id, device_text(device)));
  return lines;
}

Paragraph faults_of(const Record& record) {
  Paragraph lines;
  for (const Fault& fault : record.faults) {
    lines.push_back(fault_text(fault, record.device(fault.device)));
    if (!fault.expected.empty())
      lines.push_back(fmt::format("  expected {}, got {}, xor {}", fault.expected, fault.got,
                                  fault.difference));
    const bool last_of_its_kind =
        &fault == &record.faults.back() || (&fault + 1)->replay != fault.replay;
    if (!fault.replay.empty() && last_of_its_kind) lines.push_back("  replay: " + fault.replay);
  }
  return lines;
}

Paragraph verdict_of(const Record& record) {
  const auto count = [&](Status status, bool verified = false) {
    return std::count_if(record.results.begin(), record.results.end(), [&](const Result& result) {
      return result.status == status && (status != Status::ok || result.verified == verified);
    });
  };
  Paragraph lines;
  std::string word = "UNFINISHED";
  std::string more = count(Status::ok) > 0 ? fmt::format(", {} unverified", count(Status::ok)) : "";
  if (count(Status::failed) == 0 && !record.faults.empty())
    more += fmt::format(", and a fault on {}", record.faults[0].device);
  if (record.verdict) {
    for (const std::string& warning : record.verdict->warnings)
      lines.push_back("warning: " + warning);
    word = in_capitals(record.verdict->status);
    if (record.verdict->status == Outcome::untested) more += " (" + record.verdict->reason + ")";
  }
  lines.push_back(fmt::format("{}: {} passed, {} failed, {} skipped{}", word,
                              count(Status::ok, true), count(Status::failed),
                              count(Status::skipped), more));
  return lines;
}

std::string rate_cell(const std::optional<double>& rate) {
  if (!rate) return "";
  const double giga = *rate / 1e9;
  return fmt::format("{:.{}f}", giga, giga >= 100 ? 0 : (giga >= 10 ? 1 : (giga >= 0.1 ? 2 : 4)));
}

Paragraph skipped_lines(const std::vector<const Result*>& results) {
  std::map<std::string, std::vector<const Result*>> skipped;
  for (const Result* result : results) {
    if (result->status == Status::skipped)
      skipped[fmt::format("on {}: {}", result->device, result->reason)].push_back(result);
  }
  Paragraph lines;
  for (const auto& [why, cases] : skipped)
    lines.push_back(fmt::format(
        "skipped {} {}",
        cases.size() == 1 ? title_of(*cases[0]) : fmt::format("{} cases", cases.size()), why));
  return lines;
}

std::string status_text(const Result& result) {
  if (result.status == Status::ok) return result.verified ? "verified" : "unverified";
  return fmt::format("{}: {}", result.status == Status::failed ? "FAILED" : "skipped",
                     result.reason);
}

std::vector<Section> sections_of(const Record& record) {
  std::vector<Section> sections{{"", {}, heading_of(record.run)}, burn_section(record)};
  for (Section& section : bench_sections(record)) sections.push_back(std::move(section));
  sections.insert(sections.end(), {{"", {}, faults_of(record)}, {"", {}, verdict_of(record)}});
  std::erase_if(sections, [](const Section& section) {
    return section.table.rows.size() < 2 && section.text.empty();
  });
  return sections;
}

}  // namespace kiln
