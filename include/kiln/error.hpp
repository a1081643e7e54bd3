#pragma once

#include <stdexcept>

namespace kiln {

/// A bad command line or input file, or a limit passed. Exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The test cannot run, which says nothing of the hardware's health. Exit status 3.
struct Untestable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device failed while it was working. Exit status 1.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace kiln
