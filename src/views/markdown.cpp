#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "system/text.hpp"
#include "views/document.hpp"

namespace kiln {
namespace {

// Whatever a name holds stays text: no markup, no link, no end of a cell.
std::string unmarked(std::string_view text) {
  std::string result;
  for (const char c : printable(trim(text))) {
    if (std::string_view("\\`*_[]<>|&#~$!@").find(c) != std::string_view::npos ||
        (c == '/' && result.ends_with(':')))
      result += '\\';
    result += c;
  }
  return result;
}

std::string piped(const TextTable& table) {
  std::vector<std::string> lines(table.rows.size() + 1, "|");
  for (std::size_t j = 0; j < table.rows[0].size(); ++j) {
    if (std::all_of(table.rows.begin() + 1, table.rows.end(),
                    [&](const auto& row) { return row[j].empty(); }))
      continue;
    for (std::size_t i = 0; i < table.rows.size(); ++i)
      lines[i == 0 ? 0 : i + 1] += " " + unmarked(table.rows[i][j]) + " |";
    lines[1] += j < table.right_aligned.size() && table.right_aligned[j] ? " ---: |" : " --- |";
  }
  return fmt::format("{}\n\n", fmt::join(lines, "\n"));
}

}  // namespace

std::string as_markdown(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) {
    if (!section.title.empty()) text += "### " + unmarked(section.title) + "\n\n";
    if (section.table.rows.size() > 1) text += piped(section.table);
    for (const std::string& line : section.text) text += unmarked(line) + "\n\n";
  }
  return text;
}

}  // namespace kiln
