// All that a benchmark of one's own needs. docs/library.md shows each way to write one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kiln/axis.hpp"
#include "kiln/state.hpp"

namespace kiln {

struct Benchmark {
  std::string name;  ///< Dotted, since a prefix selects.
  std::function<void(State&)> run;
  std::vector<Axis> axes{};
  std::string description{};
  bool is_roof = false;  ///< It measures a limit of the device, and is held against none.
  /// Why a case can run on no device, or nothing. It throws `UsageError` for a malformed value.
  std::function<std::string(const Params&)> refusal{};
  /// Where the defaults do not multiply out to cases worth running, these sweeps run in turn. An
  /// axis that the user gives replaces their values, and one that all of them set replaces them.
  std::vector<Sweep> sweeps{};
  std::vector<Sweep> light_sweeps{};
};

using Suite = std::vector<Benchmark>;

/// The benchmarks of the `kiln` program.
Suite built_in_benchmarks();

/// The whole command line. Call it first thing in `main`, and return what it returns: workers are
/// this same program, started again. With no command, it runs `default_command`.
int run(int argc, char** argv, const Suite& suite, const std::string& default_command = "bench");

}  // namespace kiln

/// A program that links `kiln::main` defines this instead of `main`.
kiln::Suite kiln_benchmarks();
