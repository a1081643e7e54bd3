#include "system/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "system/text.hpp"

namespace kiln {
namespace {

std::optional<std::uint64_t> leading_count(std::string_view text) {
  text = trim(text);
  return parse_number<std::uint64_t>(text.substr(0, text.find_first_of(" \n")));
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::optional<std::string> read_text(const std::filesystem::path& path) {
  const std::ifstream file(path);
  std::ostringstream text;
  if (!file || !(text << file.rdbuf())) return std::nullopt;
  return std::string(trim(text.str()));
}

std::optional<std::uint64_t> read_count(const std::filesystem::path& path) {
  return leading_count(read_text(path).value_or(""));
}

std::optional<std::uint64_t> read_count(const std::filesystem::path& path, std::string_view key) {
  for (const std::string& line : split(read_text(path).value_or(""), '\n')) {
    if (line.size() > key.size() && line.starts_with(key) &&
        (line[key.size()] == ' ' || line[key.size()] == ':')) {
      return leading_count(std::string_view(line).substr(key.size() + 1));
    }
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> entries(const std::filesystem::path& folder,
                                           std::string_view prefix) {
  std::vector<std::filesystem::path> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<std::filesystem::path> cache_folder(const std::string& name) {
  std::filesystem::path folder = environment("XDG_CACHE_HOME").value_or("");
  if (!folder.is_absolute()) folder = environment("HOME").value_or(".") + "/.cache";
  folder /= name;
  std::error_code error;
  if (folder.is_absolute()) std::filesystem::create_directories(folder, error);
  return folder.is_absolute() && access(folder.c_str(), W_OK) == 0 ? std::optional(folder)
                                                                   : std::nullopt;
}

std::filesystem::path system_root() { return environment("KILN_SYSTEM_ROOT").value_or("/"); }

}  // namespace kiln
