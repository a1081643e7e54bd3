#include "views/views.hpp"

#include "record/lines.hpp"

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

std::string view(Format format, std::span<const Record> records) {
  if (format == Format::csv) return csv_view(records);
  if (format == Format::gbench) return gbench_view(records);
  std::string text;
  for (const Record& record : records) {
    if (format == Format::table) text += (text.empty() ? "" : "\n") + table_view(record);
    if (format == Format::markdown) text += markdown_view(record);
    if (format == Format::jsonl) text += jsonl_view(record);
    if (format == Format::batch) text += batch_view(record);
  }
  return text;
}

}  // namespace kiln
