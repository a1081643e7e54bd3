

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "kiln/error.hpp"
#include "run/record_file.hpp"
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

int print(const std::string& text, int descriptor) {
  if (const int error = write_all(descriptor, text))
    throw Untestable(std::string("cannot write: ") + std::strerror(error));
  return 0;
}

void save(const Options& options, const std::string& lines,
          const std::vector<std::filesystem::path>& inputs) {
  print(lines,
        open_record_file(options.output, begin_run(options, {}), inputs).descriptor.number());
}

int run(int argc, char** argv, const Suite& suite, const std::string& default_command) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == worker_argument) return run_worker(suite);
  open_standard_streams();
  try {
    const auto options =
        parse_options(std::filesystem::path(argv[0]).filename(), arguments, default_command);
    if (!options) return 0;
    if (options->command == Command::report) return report_command(*options);
    if (options->command == Command::compare) return compare_command(*options);
    if (options->command == Command::fleet) return fleet_command(*options);
    catch_signals();
    if (options->command == Command::bench) return bench_command(*options, suite);
    return options->command == Command::devices ? devices_command(*options)
                                                : burn_command(*options);
  } catch (const UsageError& error) {
    return complain(error, 2);
  } catch (const std::exception& error) {
    return complain(error, 3);
  }
}

}  // namespace kiln
