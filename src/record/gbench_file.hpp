// Google Benchmark's JSON, read as a record.
#pragma once

#include <filesystem>

#include "record/record.hpp"

namespace kiln {

/// Nothing, if the file is something else. Throws `UsageError`.
std::optional<Record> read_gbench(const std::filesystem::path& path);

/// What a result is called there.
std::string gbench_name(const Result& result);

}  // namespace kiln
