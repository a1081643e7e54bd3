// Reading what the kernel and the launcher say of this process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

std::optional<std::string> environment(const char* name);

/// A small file's text, without the blanks around it.
std::optional<std::string> read_text(const std::filesystem::path& path);

/// The number that a file starts with.
std::optional<std::uint64_t> read_count(const std::filesystem::path& path);

/// The number after `key` in a file of lines such as `MemTotal: 123 kB`.
std::optional<std::uint64_t> read_count(const std::filesystem::path& path, std::string_view key);

/// A folder's entries whose names start with `prefix`, sorted. None if it cannot be read.
std::vector<std::filesystem::path> entries(const std::filesystem::path& folder,
                                           std::string_view prefix = "");

/// `name` in the user's folder of caches, if that can be written to.
std::optional<std::filesystem::path> cache_folder(const std::string& name);

/// Where `/proc`, `/sys` and `/dev` are: `/`, or `KILN_SYSTEM_ROOT`.
std::filesystem::path system_root();

}  // namespace kiln
