// The values that options take. Each throws `UsageError`, naming the option.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "kiln/type.hpp"

namespace kiln {

/// `90`, `90s`, `10m`, `8h` or `2d`.
double parse_duration(std::string_view option, std::string_view text);
/// A time as `parse_time` takes it, or a duration with its unit before now. In seconds since 1970.
std::int64_t parse_moment(std::string_view option, std::string_view text);
double parse_percent(std::string_view option, std::string_view text);
std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);
Type parse_type(std::string_view option, std::string_view text);
/// The place of `text` among `choices`.
std::size_t parse_choice(std::string_view option, std::string_view text,
                         std::span<const std::string_view> choices);

}  // namespace kiln
