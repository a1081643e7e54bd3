#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"

namespace kiln {

inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20;
inline constexpr int max_nesting = 64;

/// One line of JSON, with its newline.
std::string to_json_line(const Line& line);

/// Nothing for a type of line that this version does not know. Throws `std::exception` for
/// anything that is not a record's line.
std::optional<Line> parse_line(std::string_view text);

/// Every run in a file. Throws `UsageError`, naming the file and the line.
std::vector<Record> read_records(const std::filesystem::path& path);

}  // namespace kiln
