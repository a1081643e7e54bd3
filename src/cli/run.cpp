#include "kiln/run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "kiln/error.hpp"
#include "run/signals.hpp"
#include "run/worker.hpp"
#include "system/descriptor.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// A prolog may start with these closed, and the next file opened would then get their output.
void open_standard_streams() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int complain(const std::exception& error, int status) {
  write_all(STDERR_FILENO, "kiln: " + printable(error.what()) + '\n');
  return status;
}

}  // namespace

int run(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == worker_argument) return run_worker();
  open_standard_streams();
  try {
    const auto options = parse_options(arguments);
    if (!options) return 0;
    catch_signals();
    return options->command == Command::devices ? devices_command(*options)
                                                : burn_command(*options);
  } catch (const UsageError& error) {
    return complain(error, 2);
  } catch (const std::exception& error) {
    return complain(error, 3);
  }
}

}  // namespace kiln
