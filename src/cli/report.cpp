#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "record/lines.hpp"
#include "run/record_file.hpp"
#include "system/files.hpp"
#include "views/views.hpp"

namespace kiln {

int report_command(const Options& options) {
  std::vector<std::filesystem::path> files;
  for (const std::string& path : options.paths) {
    if (!std::filesystem::is_directory(path)) {
      files.emplace_back(path);
      continue;
    }
    auto found = entries(path);
    std::erase_if(found, [](const auto& file) { return file.extension() != ".jsonl"; });
    if (found.empty()) throw UsageError(fmt::format("{} holds no .jsonl file", path));
    files.insert(files.end(), found.begin(), found.end());
  }
  std::vector<Record> records;
  for (const auto& file : files) {
    for (Record& record : read_records(file)) records.push_back(std::move(record));
  }
  if (!options.output.empty()) {
    print(view(Format::jsonl, records),
          open_record_file(options.output, begin_run(options, {}), files).descriptor.number());
  }
  return print(view(options.format, records));
}

}  // namespace kiln
