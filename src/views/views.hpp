// Each view turns whole records into text.
#pragma once

#include <array>
#include <span>
#include <string>

#include "kiln/benchmark.hpp"
#include "record/record.hpp"

namespace kiln {

enum class Format { table, jsonl, csv, markdown, gbench, batch };

/// Those that `--format` takes.
inline constexpr std::array<std::string_view, 5> format_names{"table", "jsonl", "csv", "markdown",
                                                              "gbench"};

/// There is at least one record.
std::string view(Format format, std::span<const Record> records);

std::string table_view(const Record& record);
std::string markdown_view(const Record& record);
std::string csv_view(std::span<const Record> records);
std::string gbench_view(std::span<const Record> records);
/// The lines that site checks written for node-burn read.
std::string batch_view(const Record& record);

std::string devices_view(const Run& run);
std::string benchmarks_view(const std::vector<const Benchmark*>& benchmarks);

}  // namespace kiln
