#pragma once

#include <memory>

#include "device/backend.hpp"

namespace kiln::cpu {

std::unique_ptr<Backend> make_backend();

}  // namespace kiln::cpu
