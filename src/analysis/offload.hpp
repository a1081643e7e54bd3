#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// For the results of one benchmark: a sentence for each accelerator, type and layout that says
/// from which size it beats the CPU, copies included. Each side counts with its best `impl`.
std::vector<std::string> offload_advice(const std::vector<const Result*>& results);

}  // namespace kiln
