#include <unistd.h>

#include "analysis/hostlist.hpp"
#include "cli/commands.hpp"
#include "record/reader.hpp"
#include "system/text.hpp"

namespace kiln {

int fleet_command(const Options& options) {
  const auto files = files_in(options.paths);
  const Fleet fleet = survey(files, options.fleet);
  if (!options.output.empty()) save(options, view(Format::jsonl, fleet), files);
  std::vector<std::string> messages;
  if (options.hostlist || options.format != Format::table) messages = fleet.overall.notes;
  std::vector<std::string> bad;
  for (const Node& node : fleet.nodes) {
    if (!options.hostlist || node.status == NodeStatus::ok) continue;
    if (is_plain_host(node.host)) {
      bad.push_back(node.host);
    } else {
      messages.push_back("a bad node is left out of the list, since its name is no host's: " +
                         node.host);
    }
  }
  for (const std::string& message : messages)
    print("kiln: " + printable(message) + '\n', STDERR_FILENO);
  print(options.hostlist ? compress_hosts(bad) + (bad.empty() ? "" : "\n")
                         : view(options.format, fleet));
  if (fleet.overall.status == Outcome::fail) return 1;
  if (!fleet.unreadable.empty()) return 2;
  return fleet.overall.status == Outcome::pass ? 0 : 3;
}

}  // namespace kiln
