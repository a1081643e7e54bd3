#pragma once

#include <memory>
#include <string>

#include "kiln/queue.hpp"
#include "system/library.hpp"

namespace kiln::cuda {

std::string cublas_version(const Library& cublas_lt);

/// cuBLASLt on the queue's stream, with a workspace of its own, so that results repeat bit for bit.
std::unique_ptr<Blas> make_cublas(const Library& cublas_lt, Queue& queue);

}  // namespace kiln::cuda
