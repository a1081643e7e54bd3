#pragma once

namespace kiln {

/// From now on SIGINT, SIGTERM and SIGHUP are noted and do not end the program, and a closed pipe
/// or a file's size limit is an error of the write.
void catch_signals();

/// The first of those three that came, or 0.
int caught_signal();

}  // namespace kiln
