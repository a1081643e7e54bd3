#include "analysis/hostlist.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

constexpr std::size_t most_hosts = 1'000'000;
constexpr std::size_t longest_name = 255;

[[noreturn]] void refuse(std::string_view part, std::string_view why) {
  throw UsageError(fmt::format("--nodes: '{:.100}' {}", part, why));
}

// Each of the names, followed by each number of `0001-0004,0009`.
std::vector<std::string> numbered(const std::vector<std::string>& names, std::string_view ranges) {
  std::vector<std::string> longer;
  for (const std::string& name : names) {
    for (const std::string& range : split(ranges, ',')) {
      const auto ends = split(trim(range), '-');
      const auto first = parse_number<std::uint32_t>(ends.front());
      const auto last = parse_number<std::uint32_t>(ends.back());
      if (!first || !last || ends.size() > 2 || *last < *first)
        refuse(range, "is not a number, or a range that runs upward");
      if (longer.size() + *last - *first >= most_hosts)
        refuse(ranges, "passes the limit of a million nodes");
      if (name.size() + ends[0].size() > longest_name)
        refuse(name, "is too long for a host's name");
      for (std::uint64_t i = *first; i <= *last; ++i)
        longer.push_back(fmt::format("{}{:0{}}", name, i, ends[0].size()));
    }
  }
  return longer;
}

}  // namespace

bool is_plain_host(std::string_view name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  return !name.empty() && name.size() <= longest_name && name[0] != '-' && lower(name) != "all" &&
         std::ranges::all_of(name, plain);
}

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> all;
  std::vector<std::string> names{""};
  for (std::string_view rest = list;;) {
    const std::size_t end = std::min(rest.find_first_of("[, \t\r\n"), rest.size());
    if (end > longest_name) refuse(rest, "is too long for a host's name");
    for (std::string& name : names) name += rest.substr(0, end);
    rest.remove_prefix(end);
    if (rest.starts_with('[')) {
      const std::size_t close = rest.find(']');
      if (close == std::string_view::npos) refuse(rest, "lacks its ]");
      names = numbered(names, rest.substr(1, close - 1));
      rest.remove_prefix(close + 1);
      continue;
    }
    for (std::string& name : std::exchange(names, {""})) {
      if (name.empty()) continue;
      if (!is_plain_host(name)) refuse(name, "is not a host's name");
      all.push_back(std::move(name));
    }
    if (all.size() > most_hosts) refuse(list, "passes the limit of a million nodes");
    if (rest.empty()) break;
    rest.remove_prefix(1);
  }
  if (all.empty()) refuse(list, "names no node");
  return all;
}

std::string compress_hosts(const std::vector<std::string>& names) {
  // By what comes before the number, and by its width.
  std::map<std::pair<std::string, std::size_t>, std::vector<unsigned>> families;
  for (const std::string& name : names) {
    const std::size_t digits = name.size() - (name.find_last_not_of("0123456789") + 1);
    const std::size_t width = digits <= 9 && digits < name.size() ? digits : 0;
    families[{name.substr(0, name.size() - width), width}].push_back(
        parse_number<unsigned>(name.substr(name.size() - width)).value_or(0));
  }
  std::vector<std::string> parts;
  for (auto& [family, numbers] : families) {
    std::ranges::sort(numbers);
    const auto& [stem, width] = family;
    const std::string ranges = width == 0 ? "" : as_ranges(numbers, width);
    parts.push_back(numbers.size() > 1 ? fmt::format("{}[{}]", stem, ranges) : stem + ranges);
  }
  return fmt::to_string(fmt::join(parts, ","));
}

}  // namespace kiln
