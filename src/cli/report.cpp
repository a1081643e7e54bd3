

#include "cli/commands.hpp"

#include "record/reader.hpp"

#include "views/views.hpp"

namespace kiln {

int report_command(const Options& options) {
  const auto files = files_in(options.paths);
  std::vector<Record> records;
  for (const auto& file : files) {
    for (Record& record : read_records(file)) records.push_back(std::move(record));
  }
  if (!options.output.empty()) save(options, view(Format::jsonl, records), files);
  return print(view(options.format, records));
}

}  // namespace kiln
