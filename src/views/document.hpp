#pragma once

#include <string>
#include <variant>
#include <vector>

#include "record/record.hpp"
#include "views/text_table.hpp"

namespace kiln {

/// Lines that belong together.
using Paragraph = std::vector<std::string>;

struct Section {
  std::string title;
  TextTable table{};
  Paragraph text{};
};

/// What a person is shown of a run, whether as plain text or as Markdown.
std::vector<Section> sections_of(const Record& record);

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
