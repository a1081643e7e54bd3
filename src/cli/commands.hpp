// Each command returns the exit status.
#pragma once

#include "cli/options.hpp"

namespace kiln {

/// `check` too, which is a brief `burn` of everything.
int burn_command(const Options& options);
int bench_command(const Options& options, const Suite& suite);
int devices_command(const Options& options);
int report_command(const Options& options);

/// Returns 0, or throws `Untestable`.
int print(const std::string& text, int descriptor = 1);

}  // namespace kiln
