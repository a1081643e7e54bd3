#include <fmt/format.h>

#include <algorithm>

#include "views/page.hpp"

namespace kiln {

Page page_of(std::span<const Record> records) {
  const auto outcome_of = [](const Record& record) {
    return record.verdict ? std::optional(record.verdict->status) : std::nullopt;
  };
  // The worst run speaks for all.
  const Record& worst = *std::ranges::max_element(records, {}, [&](const Record& record) {
    return outcome_of(record) == Outcome::fail || !record.faults.empty()
               ? 2
               : (outcome_of(record) == Outcome::pass ? 0 : 1);
  });
  Page page{
      outcome_of(worst),
      fmt::format("{} on {}{}{}", verdict_of(worst).back(), worst.run.host,
                  worst.run.inject.empty() ? "" : ", in a DRILL",
                  records.size() > 1 ? fmt::format(", the worst of {} runs", records.size()) : "")};
  for (const Record& record : records) {
    Section first{"", {}, faults_of(record)};
    Paragraph warnings = verdict_of(record);
    if (records.size() > 1) first.title = fmt::format("{}: {}", record.run.host, warnings.back());
    warnings.back() = fmt::format("{}, started {}", record.run.command, record.run.started);
    for (const Paragraph& lines : {warnings, heading_of(record.run)})
      first.text.insert(first.text.end(), lines.begin(), lines.end());
    page.parts.insert(page.parts.end(), {first, burn_section(record), figures_of(record)});
    for (Section& section : bench_sections(record)) page.parts.emplace_back(std::move(section));
  }
  return page;
}

}  // namespace kiln
