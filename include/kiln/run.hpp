#pragma once

namespace kiln {

/// The whole command line. Call it first thing in `main`, and return what it returns: workers are
/// this same program, started again.
int run(int argc, char** argv);

}  // namespace kiln
