#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "kiln/error.hpp"
#include "record/lines.hpp"
#include "run/discover.hpp"
#include "run/record_file.hpp"
#include "run/rendezvous.hpp"
#include "run/signals.hpp"
#include "views/views.hpp"

namespace kiln {

int devices_command(const Options& options) {
  const Launch launch = Launch::from_environment();
  Rendezvous rendezvous(launch);
  const Inventory inventory = discover(options.selection);
  if (caught_signal() != 0) return 128 + caught_signal();
  Run run = begin_run(options, launch);
  std::vector<std::string> warnings;
  run.devices = take_share(options.selection.pick(inventory.devices, inventory.unavailable), launch,
                           rendezvous, warnings);
  run.unavailable = inventory.unavailable;
  for (DeviceInfo& device : run.devices) device.cores.clear();

  for (const std::string& warning : warnings) print("warning: " + warning + '\n', STDERR_FILENO);
  if (!options.output.empty())
    print(to_json_line(run), open_record_file(options.output, run, {}).descriptor.number());
  return print(options.format == Format::jsonl ? to_json_line(run) : devices_view(run));
}

}  // namespace kiln
