#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/text.hpp"
#include "views/document.hpp"

namespace kiln {

std::string as_text(const std::vector<Section>& sections) {
  std::vector<std::string> parts;
  for (const Section& section : sections) {
    std::string& text =
        parts.emplace_back(section.title.empty() ? "" : printable(section.title) + '\n');
    if (section.table.rows.size() > 1) text += section.table.aligned();
    for (const std::string& line : section.text) text += printable(line) + '\n';
  }
  return fmt::to_string(fmt::join(parts, "\n"));
}

}  // namespace kiln
