#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/drill.hpp"
#include "device/select.hpp"
#include "run/burn_plan.hpp"

namespace kiln {

enum class Command { check, burn, devices };
enum class Format { table, jsonl, batch };

/// A command line that has been accepted.
struct Options {
  Command command = Command::check;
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
};

/// Nothing, when it has printed the help or the version. Throws `UsageError`.
std::optional<Options> parse_options(std::vector<std::string> arguments);

}  // namespace kiln
