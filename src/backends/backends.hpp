#pragma once

#include <memory>
#include <string>

#include "backends/cpu/backend.hpp"
#include "device/module.hpp"

namespace kiln {

/// The built-in backend or a module, narrowed to `partition` if that is not empty.
inline std::unique_ptr<Backend> make_backend(std::string_view name,
                                             const std::string& partition = "") {
  auto backend = name == "cpu" ? cpu::make_backend() : load_module(name);
  if (!partition.empty()) backend->enter(partition);
  return backend;
}

}  // namespace kiln
