#include "device/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "build_id.hpp"
#include "kiln/error.hpp"
#include "system/library.hpp"

namespace kiln {

std::filesystem::path module_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&module_folder), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path() / "kiln";
}

std::unique_ptr<Backend> load_module(std::string_view backend) {
  const auto path = module_folder() / fmt::format("{}.so", backend);
  if (!std::filesystem::exists(path)) throw Untestable("not built");
  std::string error;
  const auto module = Library::open({path}, &error);
  if (!module) throw Untestable("its module does not load: " + error);
  std::unique_ptr<Backend> made(
      module->get<decltype(&kiln_make_backend)>("kiln_make_backend")(build_id));
  if (!made) throw Untestable(fmt::format("{} is from another build of kiln", path.string()));
  return made;
}

}  // namespace kiln
