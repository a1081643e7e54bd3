// Each command returns the exit status.
#pragma once

#include "cli/options.hpp"

namespace kiln {

/// `check` too, which is a brief `burn` of everything.
int burn_command(const Options& options);
int bench_command(const Options& options, const Suite& suite);
int devices_command(const Options& options);
int report_command(const Options& options);
int compare_command(const Options& options);
int fleet_command(const Options& options);

/// Writes lines to the file of `-o`, which may be none of the inputs.
void save(const Options& options, const std::string& lines,
          const std::vector<std::filesystem::path>& inputs);

/// Returns 0, or throws `Untestable`.
int print(const std::string& text, int descriptor = 1);

}  // namespace kiln
