#pragma once

#include <memory>

#include "backends/opencl/api.hpp"
#include "kiln/blas.hpp"

namespace kiln::opencl {

/// Throws `Untestable` if CLBlast is not installed.
std::unique_ptr<Blas> load_clblast(cl_command_queue queue);

}  // namespace kiln::opencl
