#include "cli/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include <ctime>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

[[noreturn]] void refuse(std::string_view option, std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("{}: '{}' is not {}", option, text, wanted));
}

}  // namespace

double parse_duration(std::string_view option, std::string_view text) {
  constexpr std::array unit_seconds{1.0, 60.0, 3600.0, 86400.0};
  const std::size_t unit =
      text.empty() ? std::string_view::npos : std::string_view("smhd").find(lower(text).back());
  const bool has_unit = unit != std::string_view::npos;
  const double seconds =
      parse_number<double>(text.substr(0, text.size() - (has_unit ? 1 : 0))).value_or(0) *
      (has_unit ? unit_seconds.at(unit) : 1);
  if (seconds >= 1e-3 && seconds <= 365 * 86400.0) return seconds;
  refuse(option, text, "a duration from 0.001 s to 365 days, such as 90, 90s, 10m or 8h");
}

std::int64_t parse_moment(std::string_view option, std::string_view text) {
  if (const auto time = parse_time(text)) return *time;
  if (text.size() < 2 || !parse_number<double>(text.substr(0, text.size() - 1)) ||
      std::isdigit(static_cast<unsigned char>(text.back())) != 0)
    refuse(option, text, "a time such as 2027-01-31 or 2027-01-31T14:00, or an age such as 24h");
  return std::time(nullptr) - static_cast<std::int64_t>(parse_duration(option, text));
}

double parse_percent(std::string_view option, std::string_view text) {
  const double percent =
      parse_number<double>(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)))
          .value_or(-1);
  if (percent >= 0 && percent < 100) return percent;
  refuse(option, text, "a percentage from 0 to below 100");
}

std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most) {
  const auto count = parse_number<std::uint64_t>(text);
  if (count && *count >= least && *count <= most) return *count;
  refuse(option, text, fmt::format("a whole number from {} to {}", least, most));
}

Type parse_type(std::string_view option, std::string_view text) {
  constexpr std::array<std::string_view, 6> names{"f64", "f32", "tf32", "f16", "bf16", "fp8"};
  return static_cast<Type>(parse_choice(option, text, names));
}

std::size_t parse_choice(std::string_view option, std::string_view text,
                         std::span<const std::string_view> choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower(text));
  if (found == choices.end())
    refuse(option, text, fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace kiln
