#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "device/backend.hpp"

/// A module's one entry point. It returns a new backend, or null if `build` is not its own:
/// the interface is C++, so only the libkiln that it was built with can use it.
extern "C" [[gnu::visibility("default")]] kiln::Backend* kiln_make_backend(const char* build);

namespace kiln {

/// `kiln/` beside libkiln.
std::filesystem::path module_folder();

/// Loads a backend's module for good. Throws `Untestable` with the reason that it cannot.
std::unique_ptr<Backend> load_module(std::string_view backend);

}  // namespace kiln
