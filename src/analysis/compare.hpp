#pragma once

#include "record/findings.hpp"

namespace kiln {

/// Cases match by name, backend, model and parameters, or `by_name` by their names in Google
/// Benchmark's form. `threshold` is a share.
Comparison compare(std::vector<Record> before, std::vector<Record> after, double threshold,
                   bool by_name);

}  // namespace kiln
