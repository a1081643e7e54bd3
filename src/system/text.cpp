#include "system/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>

namespace kiln {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank(" \t\r\n\0", 5);
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::optional<std::int64_t> parse_size(std::string_view typed) {
  const std::string text = lower(trim(typed));
  const std::size_t digits = std::min(text.find_first_not_of("-0123456789"), text.size());
  static const std::map<std::string, int> shifts{{"", 0},     {"ki", 10}, {"kib", 10}, {"mi", 20},
                                                 {"mib", 20}, {"gi", 30}, {"gib", 30}};
  const auto shift = shifts.find(text.substr(digits));
  auto number = parse_number<std::int64_t>(text.substr(0, digits));
  if (!number || shift == shifts.end() ||
      __builtin_mul_overflow(*number, std::int64_t{1} << shift->second, &*number))
    return std::nullopt;
  return number;
}

std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array prefixes{"p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  std::size_t index = 4;
  for (; std::abs(value) >= 999.5 && index + 1 < prefixes.size(); ++index) value /= 1000;
  for (; value != 0 && std::abs(value) < 0.9995 && index > 0; --index) value *= 1000;
  const bool whole = index == 4 && unit == "B";
  const int decimals = whole || std::abs(value) >= 99.95 ? 0 : (std::abs(value) >= 9.995 ? 1 : 2);
  return fmt::format("{:.{}f} {}{}", value, decimals, prefixes.at(index), unit);
}

std::string as_ranges(std::span<const unsigned> numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80 && byte < 0xA0 && result.ends_with('\xC2')) {
      result.back() = '?';  // A C1 control in UTF-8.
    } else {
      result += byte < 0x20 || byte == 0x7F ? '?' : c;
    }
  }
  return result;
}

std::string file_name_of(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.' && c != '='; },
      '_');
  return text;
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./,:=+@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  return fmt::format("'{}'", fmt::join(split(word, '\''), "'\\''"));
}

}  // namespace kiln
