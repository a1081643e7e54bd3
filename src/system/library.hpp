#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// A shared library, loaded for good.
class Library {
 public:
  /// The first of `names` that loads. Otherwise nothing, and `error` says why the first did not.
  static std::optional<Library> open(const std::vector<std::string>& names,
                                     std::string* error = nullptr);

  /// Null if it lacks the function.
  template <class Pointer>
  [[nodiscard]] Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(address(name, false));
  }
  /// Throws `Untestable` if it lacks the function.
  template <class Pointer>
  [[nodiscard]] Pointer get(const char* name) const {
    return reinterpret_cast<Pointer>(address(name, true));
  }
  /// Where it was found.
  [[nodiscard]] std::string path() const;

 private:
  explicit Library(void* handle) : m_handle(handle) {}
  [[nodiscard]] void* address(const char* name, bool required) const;
  void* m_handle;
};

// Declares a member that is the function of that name in the member `library`. The name is
// expanded first, because headers map some names to versioned ones.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_IMPORT_AS(name, symbol) decltype(&::name) name = library.get<decltype(&::name)>(symbol)
#define KILN_IMPORT_TEXT(name) #name
#define KILN_IMPORT(name) KILN_IMPORT_AS(name, KILN_IMPORT_TEXT(name))

}  // namespace kiln
