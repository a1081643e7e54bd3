#pragma once

#include <string_view>

#include "kiln/benchmark.hpp"

namespace kiln {

/// The only argument of a worker, which is the running program started again.
inline constexpr std::string_view worker_argument = "--kiln-worker";
inline constexpr int worker_descriptor = 3;

/// Does the one job that the supervisor sends.
int run_worker(const Suite& suite);

}  // namespace kiln
