#include "measure/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "system/text.hpp"

namespace kiln {
namespace {

using Names = std::set<std::string>;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

[[noreturn]] void refuse_name(std::string_view what, std::string_view typed, const Names& valid) {
  std::vector<std::string> nearest(valid.begin(), valid.end());
  typed = typed.substr(0, 100);
  std::stable_sort(nearest.begin(), nearest.end(), [&](const auto& a, const auto& b) {
    return edit_distance(typed, a) < edit_distance(typed, b);
  });
  nearest.resize(std::min<std::size_t>(nearest.size(), 4));
  throw UsageError(fmt::format("there is no {} '{}'{}{}", what, typed,
                               nearest.empty() ? "" : "; the nearest are ",
                               fmt::join(nearest, ", ")));
}

std::optional<std::int64_t> parse_size(std::string_view typed) {
  const std::string text = lower(trim(typed));
  const std::size_t digits = std::min(text.find_first_not_of("-0123456789"), text.size());
  const std::map<std::string, int> shifts{{"", 0},     {"ki", 10}, {"kib", 10}, {"mi", 20},
                                          {"mib", 20}, {"gi", 30}, {"gib", 30}};
  const auto shift = shifts.find(text.substr(digits));
  auto number = parse_number<std::int64_t>(text.substr(0, digits));
  if (!number || shift == shifts.end() ||
      __builtin_mul_overflow(*number, std::int64_t{1} << shift->second, &*number))
    return std::nullopt;
  return number;
}

// One `-a` option: an axis and its values.
std::pair<std::string, std::vector<Value>> parse_sweep(const std::string& text) {
  const auto bad = [&](std::string_view why) {
    return UsageError(fmt::format("-a {:.100}: {}", text, why));
  };
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw bad("write AXIS=VALUES, as in n=64,100 or n=[100:500:100]");
  std::string name(trim(text.substr(0, equals)));
  const bool powers = name.ends_with("[pow2]");
  if (powers) name.resize(name.size() - 6);
  std::string_view list = trim(std::string_view(text).substr(equals + 1));
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);

  std::vector<Value> values;
  for (const std::string& item : split(list, ',')) {
    if (trim(item).empty()) throw bad("a value is empty");
    const auto parts = split(item, ':');
    if (parts.size() == 1) {
      const auto number = parse_size(item);
      values.push_back(number ? Value(*number) : Value(lower(trim(item))));
      continue;
    }
    const auto first = parse_size(parts[0]);
    const auto last = parse_size(parts[1]);
    const auto step = parts.size() == 2 ? 1 : parse_size(parts[2]);
    if (!first || !last || !step || parts.size() > 3 || *first < 0)
      throw bad("a range is START:STOP or START:STOP:STEP, in whole numbers");
    if (*step <= 0) throw bad("a range's step is at least 1");
    if (*last < *first) throw bad("the range runs backward");
    const auto steps = static_cast<std::size_t>((*last - *first) / *step);
    if (steps + values.size() >= most_cases)
      throw bad(fmt::format("that is more than the limit of {} cases", most_cases));
    for (std::size_t i = 0; i <= steps; ++i)
      values.emplace_back(*first + static_cast<std::int64_t>(i) * *step);
  }
  for (Value& value : powers ? std::span(values) : std::span<Value>()) {
    const auto* power = std::get_if<std::int64_t>(&value);
    if (power == nullptr || *power < 0 || *power > 62) throw bad("a power of two is from 0 to 62");
    value = std::int64_t{1} << *power;
  }
  return {name, values};
}

// The value as the axis holds it, if it is one of the axis's.
std::optional<Value> accepted(const Axis& axis, const Value& value) {
  if (!axis.choices.empty()) {
    const bool known =
        std::find(axis.choices.begin(), axis.choices.end(), to_text(value)) != axis.choices.end();
    return known ? std::optional<Value>(to_text(value)) : std::nullopt;
  }
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr && *number >= axis.least && *number <= axis.most ? std::optional(value)
                                                                            : std::nullopt;
}

void validate(const std::string& name, const std::vector<Value>& values,
              const std::vector<const Benchmark*>& benchmarks) {
  Names names;
  Names choices;
  std::vector<const Axis*> axes;
  for (const Benchmark* benchmark : benchmarks) {
    for (const Axis& axis : benchmark->axes) {
      names.insert(axis.name);
      if (axis.name != name) continue;
      axes.push_back(&axis);
      choices.insert(axis.choices.begin(), axis.choices.end());
    }
  }
  if (axes.empty()) refuse_name("axis", name, names);
  for (const Value& value : values) {
    if (std::any_of(axes.begin(), axes.end(),
                    [&](const Axis* axis) { return accepted(*axis, value); }))
      continue;
    if (!choices.empty()) refuse_name(name, to_text(value), choices);
    throw UsageError(fmt::format(
        "-a {}: '{:.100}' is not a whole number from {} to {}, with or without Ki, Mi or Gi", name,
        to_text(value), axes[0]->least, axes[0]->most));
  }
}

// The last axis varies fastest.
void multiply_out(std::vector<Case>& cases, const Axis& axis, const std::vector<Value>& values) {
  std::vector<Case> product;
  for (const Case& partial : cases) {
    for (const Value& value : values) {
      Case& one = product.emplace_back(partial);
      const auto held = accepted(axis, value);
      one.params[axis.name] = held.value_or(value);
      if (!held) one.refusal = fmt::format("{} has no {}={}", one.name, axis.name, to_text(value));
    }
  }
  cases = std::move(product);
}

}  // namespace

std::vector<std::string> given_axes(const CaseRequest& request) {
  std::vector<std::string> names;
  for (const std::string& text : request.axes) names.push_back(parse_sweep(text).first);
  return names;
}

std::vector<const Benchmark*> select_benchmarks(const Suite& suite,
                                                const std::vector<std::string>& names) {
  const auto selects = [](const std::string& name, const Benchmark& benchmark) {
    return (benchmark.name + ".").starts_with(name + ".");
  };
  Names valid;
  std::vector<const Benchmark*> selected;
  for (const Benchmark& benchmark : suite) {
    if (!valid.insert(benchmark.name).second)
      throw UsageError(fmt::format("two benchmarks are named '{}'", benchmark.name));
    if (names.empty() || std::any_of(names.begin(), names.end(),
                                     [&](const auto& name) { return selects(name, benchmark); })) {
      selected.push_back(&benchmark);
    }
  }
  for (const Benchmark& benchmark : suite)
    valid.insert(benchmark.name.substr(0, benchmark.name.find('.')));
  for (const std::string& name : names) {
    if (std::none_of(suite.begin(), suite.end(),
                     [&](const auto& benchmark) { return selects(name, benchmark); }))
      refuse_name("benchmark", name, valid);
  }
  return selected;
}

std::vector<Case> expand_cases(const Suite& suite, const CaseRequest& request) {
  const auto benchmarks = select_benchmarks(suite, request.names);
  std::map<std::string, std::vector<Value>> given;
  std::set<std::pair<std::string, Value>> seen;
  for (const std::string& text : request.axes) {
    const auto [name, values] = parse_sweep(text);
    validate(name, values, benchmarks);
    for (const Value& value : values) {
      if (seen.emplace(name, value).second) given[name].push_back(value);
    }
  }
  const auto values_of = [&](const Axis& axis) -> const std::vector<Value>& {
    if (given.contains(axis.name)) return given.at(axis.name);
    return request.light && !axis.light.empty() ? axis.light : axis.defaults;
  };
  double total = 0;
  for (const Benchmark* benchmark : benchmarks) {
    double product = 1;
    for (const Axis& axis : benchmark->axes) product *= static_cast<double>(values_of(axis).size());
    total += product;
  }
  if (total > most_cases)
    throw UsageError(fmt::format("the axes multiply out to {:.0f} cases, and the limit is {}",
                                 total, most_cases));

  std::vector<Case> all;
  for (const Benchmark* benchmark : benchmarks) {
    std::vector<Case> cases{{benchmark->name, {}}};
    for (const Axis& axis : benchmark->axes) multiply_out(cases, axis, values_of(axis));
    all.insert(all.end(), cases.begin(), cases.end());
  }
  return all;
}

}  // namespace kiln
