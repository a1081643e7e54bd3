#include "views/text_table.hpp"

#include <algorithm>

#include "system/text.hpp"

namespace kiln {
namespace {

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::string TextTable::aligned() const {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < widths.size(); ++j) {
      if (!rows[i].at(j).empty())
        widths[j] = std::max({widths[j], width_of(rows[i][j]), width_of(rows[0][j])});
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t j = 0; j < widths.size(); ++j) {
      if (widths[j] == 0) continue;
      const std::string padding(widths[j] - width_of(row[j]), ' ');
      const bool right = j < right_aligned.size() && right_aligned[j];
      line += (right ? padding + printable(row[j]) : printable(row[j]) + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

}  // namespace kiln
