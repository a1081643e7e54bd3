#include "system/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "kiln/error.hpp"

namespace kiln {

std::optional<Library> Library::open(const std::vector<std::string>& names, std::string* error) {
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE))
      return Library(handle);
    if (error != nullptr && &name == names.data()) *error = dlerror();
  }
  return std::nullopt;
}

std::string Library::path() const {
  link_map* map = nullptr;
  return dlinfo(m_handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

void* Library::address(const char* name, bool required) const {
  void* found = dlsym(m_handle, name);
  if (found == nullptr && required) throw Untestable(fmt::format("{} lacks {}", path(), name));
  return found;
}

}  // namespace kiln
