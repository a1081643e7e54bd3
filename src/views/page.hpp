// One HTML file that needs no other, and runs no script.
#pragma once

#include <span>

#include "views/document.hpp"

namespace kiln {

/// Markup, in which all of a user's text has been escaped.
struct Html {
  std::string markup;
};

Html escaped(std::string_view text);

struct Page {
  std::optional<Outcome> outcome;  ///< None for a run that is unfinished.
  std::string verdict;
  std::vector<std::variant<Section, std::vector<Html>>> parts{};
};

Page page_of(std::span<const Record> records);
/// Charts of whatever the record has data for.
std::vector<Html> figures_of(const Record& record);

std::string as_html(const Page& page);

}  // namespace kiln
