#include <fmt/format.h>

#include <algorithm>

#include "kernel_text/page_style.hpp"
#include "system/text.hpp"
#include "views/page.hpp"

namespace kiln {
namespace {

std::string table_of(const TextTable& table) {
  std::vector<std::size_t> filled;
  for (std::size_t j = 0; j < table.rows[0].size(); ++j) {
    if (std::any_of(table.rows.begin() + 1, table.rows.end(),
                    [&](const auto& row) { return !row[j].empty(); }))
      filled.push_back(j);
  }
  std::string html = "<table><thead>";
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    html += "<tr>";
    for (const std::size_t j : filled) {
      const bool is_number = j < table.right_aligned.size() && table.right_aligned[j];
      html += fmt::format("<{0}{1}>{2}</{0}>", i == 0 ? "th" : "td",
                          is_number ? " class=\"n\"" : "", escaped(table.rows[i][j]).markup);
    }
    html += i == 0 ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  return html + "</tbody></table>\n";
}

std::string markup_of(const Section& section) {
  if (section.table.rows.size() < 2 && section.text.empty()) return "";
  std::string html =
      section.title.empty() ? "" : "<h2>" + escaped(section.title).markup + "</h2>\n";
  if (section.table.rows.size() > 1) html += table_of(section.table);
  for (const std::string& line : section.text) html += "<p>" + escaped(line).markup + "</p>\n";
  return "<section>" + html + "</section>\n";
}

std::string markup_of(const std::vector<Html>& figures) {
  std::string html;
  for (const Html& figure : figures) html += figure.markup;
  return html.empty() ? "" : "<div class=\"figures\">\n" + html + "</div>\n";
}

}  // namespace

Html escaped(std::string_view text) {
  Html html;
  for (const char c : printable(text)) {
    const std::size_t special = std::string_view("&<>\"'").find(c);
    html.markup += special == std::string_view::npos
                       ? std::string{c}
                       : std::array{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"}.at(special);
  }
  return html;
}

std::string as_html(const Page& page) {
  std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kiln: {0}</title>
<style>
{1}</style>
</head>
<body>
<h1 class="{2}">{0}</h1>
)",
                                 escaped(page.verdict).markup, kernel_text::page_style,
                                 page.outcome ? name_of(*page.outcome) : "unfinished");
  for (const auto& part : page.parts)
    html += std::visit([](const auto& held) { return markup_of(held); }, part);
  return html + "</body>\n</html>\n";
}

}  // namespace kiln
