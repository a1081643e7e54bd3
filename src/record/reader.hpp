// Reading records. Errors are `UsageError`, and name the file and the line.
#pragma once

#include <filesystem>
#include <functional>

#include "record/record.hpp"

namespace kiln {

inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20;
inline constexpr int max_nesting = 64;

/// Nothing for a type of line that this version does not know.
std::optional<Line> parse_line(std::string_view text);

enum class Samples {
  all,
  hottest,  ///< One for each device, with its highest temperature alone.
};

/// Gives each run of a file in turn. One that is damaged is given as far as it could be read, and
/// without a verdict, before the error is thrown.
void for_each_record(const std::filesystem::path& path, Samples samples,
                     const std::function<void(Record&)>& take);

std::vector<Record> read_records(const std::filesystem::path& path);

/// The files named, and those with one of these endings anywhere below the folders named.
std::vector<std::filesystem::path> files_in(const std::vector<std::string>& paths,
                                            const std::vector<std::string>& endings = {".jsonl"});

}  // namespace kiln
