#pragma once

#include "kiln/state.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

/// Makes the inputs, times the operation, and checks every element.
void run(State& state, const Problem& problem);

}  // namespace kiln::tensor
