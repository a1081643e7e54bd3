#pragma once

#include <cstddef>
#include <memory>

#include "kiln/blas.hpp"

namespace kiln::cpu {

/// The library that `KILN_BLAS` names, or else the first of OpenBLAS, MKL, BLIS and the system's
/// that loads. Throws `Untestable`.
std::unique_ptr<Blas> load_cblas(std::size_t threads);

}  // namespace kiln::cpu
