#include "device/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "build_id.hpp"
#include "kiln/error.hpp"

namespace kiln {

std::filesystem::path module_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&module_folder), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path() / "kiln";
}

std::unique_ptr<Backend> load_module(std::string_view backend) {
  const auto path = module_folder() / fmt::format("{}.so", backend);
  if (!std::filesystem::exists(path)) throw Untestable("not built");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = module == nullptr ? nullptr : dlsym(module, "kiln_make_backend");
  if (entry == nullptr) throw Untestable(fmt::format("its module does not load: {}", dlerror()));
  std::unique_ptr<Backend> made(reinterpret_cast<decltype(&kiln_make_backend)>(entry)(build_id));
  if (!made) throw Untestable(fmt::format("{} is from another build of kiln", path.string()));
  return made;
}

}  // namespace kiln
