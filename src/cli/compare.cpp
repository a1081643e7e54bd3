#include "analysis/compare.hpp"

#include "cli/commands.hpp"
#include "record/gbench_file.hpp"
#include "record/reader.hpp"
#include "run/verdict.hpp"

namespace kiln {

int compare_command(const Options& options) {
  std::array<std::vector<Record>, 2> sides;
  std::vector<std::filesystem::path> inputs;
  bool by_name = false;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const auto& file : files_in({options.paths.at(side)}, {".jsonl", ".json"})) {
      inputs.push_back(file);
      const auto take = [&](Record& record) { sides.at(side).push_back(std::move(record)); };
      if (auto google = read_gbench(file)) {
        take(*google);
        by_name = true;
      } else {
        for_each_record(file, Samples::hottest, take);
      }
    }
  }
  const Comparison comparison =
      compare(std::move(sides[0]), std::move(sides[1]), options.threshold / 100, by_name);
  if (!options.output.empty()) save(options, view(Format::jsonl, comparison), inputs);
  print(view(options.format, comparison));
  return exit_status(comparison.overall.status, 0);
}

}  // namespace kiln
