#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/fleet.hpp"
#include "api/drill.hpp"
#include "device/select.hpp"
#include "run/burn_plan.hpp"
#include "views/views.hpp"

namespace kiln {

enum class Command { check, burn, bench, devices, report, compare, fleet };

/// A command line that has been accepted.
struct Options {
  Command command = Command::check;
  std::string program;
  std::string line;  ///< As it was typed.
  Selection selection;
  Format format = Format::table;
  std::string output;
  std::uint64_t seed = 0;
  std::optional<Injection> inject;
  std::string inject_text;

  BurnRequest burn;
  std::string expect;
  double tolerance = 10;

  CaseRequest cases;
  Sampling sampling;
  bool list = false;
  bool no_roofs = false;
  std::string arrays;

  std::vector<std::string> paths;
  double threshold = 5;
  FleetRequest fleet;
  bool hostlist = false;
};

/// Nothing, when it has printed the help or the version. Throws `UsageError`.
std::optional<Options> parse_options(const std::string& program, std::vector<std::string> arguments,
                                     const std::string& default_command);

}  // namespace kiln
