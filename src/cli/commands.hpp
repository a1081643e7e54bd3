// Each command returns the exit status.
#pragma once

#include "cli/options.hpp"

namespace kiln {

/// `check` too, which is a brief `burn` of everything.
int burn_command(const Options& options);
int devices_command(const Options& options);

}  // namespace kiln
