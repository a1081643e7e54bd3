#include "views/views.hpp"

#include "record/lines.hpp"
#include "views/page.hpp"

namespace kiln {
namespace {

std::string jsonl_view(const Record& record) {
  std::string text = to_json_line(record.run);
  for (const Sample& sample : record.samples) text += to_json_line(sample);
  for (const Fault& fault : record.faults) text += to_json_line(fault);
  for (const Result& result : record.results) text += to_json_line(result);
  return record.verdict ? text + to_json_line(*record.verdict) : text;
}

}  // namespace

std::string as_findings(Format format, std::vector<Section> sections, const Overall& overall) {
  std::erase_if(sections, [](const Section& section) { return section.table.rows.size() < 2; });
  Paragraph& last = sections.emplace_back().text;
  for (const std::string& note : overall.notes) last.push_back("note: " + note);
  last.push_back(verdict_of(overall));
  return format == Format::markdown ? as_markdown(sections) : as_text(sections);
}

std::string table_view(const Record& record) { return as_text(sections_of(record)); }

std::string view(Format format, std::span<const Record> records) {
  if (format == Format::csv) return csv_view(records);
  if (format == Format::gbench) return gbench_view(records);
  if (format == Format::prometheus) return prometheus_view(records);
  if (format == Format::html) return as_html(page_of(records));
  std::string text;
  for (const Record& record : records) {
    if (format == Format::table) text += (text.empty() ? "" : "\n") + table_view(record);
    if (format == Format::markdown) text += as_markdown(sections_of(record));
    if (format == Format::jsonl) text += jsonl_view(record);
    if (format == Format::batch) text += batch_view(record);
  }
  return text;
}

}  // namespace kiln
