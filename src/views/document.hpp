#pragma once

#include <string>
#include <variant>
#include <vector>

#include "record/findings.hpp"
#include "views/text_table.hpp"

namespace kiln {

/// Lines that belong together.
using Paragraph = std::vector<std::string>;

struct Section {
  std::string title;
  TextTable table{};
  Paragraph text{};
};

std::string as_text(const std::vector<Section>& sections);
std::string as_markdown(const std::vector<Section>& sections);
std::string as_csv(const TextTable& table);

/// What a person is shown of a run: a heading, the results, the faults and the verdict.
std::vector<Section> sections_of(const Record& record);

Paragraph heading_of(const Run& run);
Paragraph faults_of(const Record& record);
/// Its warnings, and then its one line.
Paragraph verdict_of(const Record& record);
std::string verdict_of(const Overall& overall);
Section burn_section(const Record& record);
/// One for each benchmark.
std::vector<Section> bench_sections(const Record& record);

Section memory_section(const Record& record, const std::vector<const Result*>& results);

/// One for each device and reason.
Paragraph skipped_lines(const std::vector<const Result*>& results);
/// In units of 10^9.
std::string rate_cell(const std::optional<double>& rate);
std::string status_text(const Result& result);

}  // namespace kiln
