#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

std::vector<std::string> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

/// The number that is the whole of `text`, in any locale.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Seconds since 1970, from `2027-01-02`, `2027-01-02T13:45` or that with seconds. It is UTC,
/// unless an offset follows.
std::optional<std::int64_t> parse_time(std::string_view text);

/// A whole number, with or without Ki, Mi or Gi.
std::optional<std::int64_t> parse_size(std::string_view typed);

struct Prefix {
  double factor;
  const char* symbol;
};
/// The one that leaves from one to three digits before the point.
Prefix prefix_for(double value);

/// Three digits and a decimal prefix: `1.50 GB`, `250 µs`.
std::string with_prefix(double value, std::string_view unit);

/// `0-3,8`, of ascending numbers.
std::string as_ranges(std::span<const unsigned> numbers, std::size_t width = 1);

/// Text that starts with the mark of UTF-16, as Windows saves it, in UTF-8.
std::optional<std::string> from_utf16(std::string_view bytes);

/// With control characters and what is not UTF-8 replaced, so that a terminal shows it as text on
/// one line.
std::string printable(std::string_view text);

/// With all but letters, digits, `.`, `-` and `=` replaced.
std::string file_name_of(std::string text);

/// As one word of a POSIX shell.
std::string shell_quoted(std::string_view word);

}  // namespace kiln
