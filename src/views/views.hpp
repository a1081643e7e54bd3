// Each view turns whole records into text.
#pragma once

#include <array>
#include <span>
#include <string>

#include "kiln/benchmark.hpp"
#include "record/findings.hpp"
#include "views/document.hpp"

namespace kiln {

enum class Format { table, jsonl, csv, markdown, gbench, html, prometheus, batch };

/// Those that `--format` takes.
inline constexpr std::array<std::string_view, 7> format_names{
    "table", "jsonl", "csv", "markdown", "gbench", "html", "prometheus"};

/// There is at least one record.
std::string view(Format format, std::span<const Record> records);

/// In any format but `gbench` and `batch`.
std::string view(Format format, const Fleet& fleet);
std::string view(Format format, const Comparison& comparison);

/// As a table or as Markdown, with the notes and the verdict last.
std::string as_findings(Format format, std::vector<Section> sections, const Overall& overall);

std::string table_view(const Record& record);
std::string prometheus_view(std::span<const Record> records);
std::string prometheus_view(const Fleet& fleet);
std::string prometheus_view(const Comparison& comparison);
std::string csv_view(std::span<const Record> records);
std::string gbench_view(std::span<const Record> records);
/// The lines that site checks written for node-burn read.
std::string batch_view(const Record& record);

std::string devices_view(const Run& run);
std::string benchmarks_view(const std::vector<const Benchmark*>& benchmarks);

}  // namespace kiln
