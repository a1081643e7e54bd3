// The kernels that are compiled ahead of time, as SYCL.
#pragma once

#include <sycl/sycl.hpp>

#include "kiln/kernel.hpp"

namespace kiln::dpcpp {

using Submit = void (*)(sycl::handler&, sycl::nd_range<1>, std::span<const Arg>);

/// Null for any other program.
Submit compiled_for_cpus(const Program& program);
Submit compiled_for_gpus(const Program& program);

}  // namespace kiln::dpcpp
