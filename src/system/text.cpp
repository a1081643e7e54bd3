#include "system/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>
#include <ctime>
#include <locale>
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

std::optional<std::int64_t> parse_time(std::string_view text) {
  std::string whole(text);
  if (whole.size() > 10 && whole[10] == ' ') whole[10] = 'T';
  if (whole.size() > 19 && whole[19] == '.')
    whole.erase(19, whole.find_first_not_of("0123456789", 20) - 19);
  for (const char* form : {"%FT%T%z", "%FT%R%z", "%FT%T", "%FT%R", "%F"}) {
    std::tm time{};
    const char* end = strptime(whole.c_str(), form, &time);
    const long offset = time.tm_gmtoff;
    if (end != nullptr && *end == 0) return timegm(&time) - offset;
  }
  return std::nullopt;
}

Prefix prefix_for(double value) {
  constexpr std::array symbols{"p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  std::size_t index = 4;
  double factor = 1;
  for (; std::abs(value) >= 999.5 * factor && index + 1 < symbols.size(); ++index) factor *= 1000;
  for (; value != 0 && std::abs(value) < 0.9995 * factor && index > 0; --index) factor /= 1000;
  return {factor, symbols.at(index)};
}

std::string with_prefix(double value, std::string_view unit) {
  const auto [factor, symbol] = prefix_for(value);
  value /= factor;
  const bool whole = factor == 1 && unit == "B";
  const int decimals = whole || std::abs(value) >= 99.95 ? 0 : (std::abs(value) >= 9.995 ? 1 : 2);
  return fmt::format("{:.{}f} {}{}", value, decimals, symbol, unit);
}

std::string as_ranges(std::span<const unsigned> numbers, std::size_t width) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last
                         ? fmt::format("{:0{}}", numbers[first], width)
                         : fmt::format("{0:0{2}}-{1:0{2}}", numbers[first], numbers[last], width));
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

std::optional<std::string> from_utf16(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xFE")) return std::nullopt;
  std::u16string units(bytes.size() / 2 - 1, 0);
  std::memcpy(units.data(), bytes.data() + 2, 2 * units.size());
  std::string text(3 * units.size(), 0);

  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  auto* start = reinterpret_cast<char8_t*>(text.data());
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, start, start + text.size(),
           written);
  if (read != units.data() + units.size()) return std::nullopt;
  text.resize(static_cast<std::size_t>(written - start));
  return text;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view one =
        text.substr(0, lead < 0xC0 ? 1 : static_cast<std::size_t>(std::countl_one(lead)));
    const bool is_valid = lead < 0x80 || simdjson::validate_utf8(one.data(), one.size());
    const bool is_control = lead < 0x20 || lead == 0x7F || (lead == 0xC2 && one < "\xC2\xA0");
    result += is_valid && !is_control ? one : "?";
    text.remove_prefix(is_valid ? one.size() : 1);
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
