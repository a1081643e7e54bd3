#include "measure/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    // A path may have a colon too.
    if (parts.size() == 1 || !parse_size(parts[0])) {
      const auto number = parse_size(item);
      values.push_back(number ? Value(*number) : Value(std::string(trim(item))));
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
  if (axis.is_text) return to_text(value);
  if (axis.has_auto && lower(to_text(value)) == "auto") return "auto";
  if (!axis.choices.empty()) {
    const auto known = std::find(axis.choices.begin(), axis.choices.end(), lower(to_text(value)));
    return known != axis.choices.end() ? std::optional<Value>(*known) : std::nullopt;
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

// Each has values for all of the benchmark's axes.
std::vector<Sweep> sweeps_of(const Benchmark& benchmark, const Sweep& given, bool light) {
  std::vector<Sweep> sweeps =
      light && !benchmark.light_sweeps.empty() ? benchmark.light_sweeps : benchmark.sweeps;
  const auto all_set = [&](const auto& axis) {
    return std::all_of(sweeps.begin(), sweeps.end(),
                       [&](const Sweep& sweep) { return sweep.contains(axis.first); });
  };
  if (sweeps.empty() || std::any_of(given.begin(), given.end(), all_set)) sweeps = {{}};
  for (Sweep& sweep : sweeps) {
    for (const Axis& axis : benchmark.axes) {
      sweep.emplace(axis.name, light && !axis.light.empty() ? axis.light : axis.defaults);
      if (given.contains(axis.name)) sweep[axis.name] = given.at(axis.name);
    }
  }
  return sweeps;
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
  Sweep given;
  for (const std::string& text : request.axes) {
    const auto [name, values] = parse_sweep(text);
    validate(name, values, benchmarks);
    given[name].insert(given[name].end(), values.begin(), values.end());
  }
  std::vector<std::pair<const Benchmark*, Sweep>> sweeps;
  double total = 0;
  for (const Benchmark* benchmark : benchmarks) {
    for (const Sweep& sweep : sweeps_of(*benchmark, given, request.light)) {
      double product = 1;
      for (const Axis& axis : benchmark->axes)
        product *= static_cast<double>(sweep.at(axis.name).size());
      total += product;
      sweeps.emplace_back(benchmark, sweep);
    }
  }
  if (total > most_cases)
    throw UsageError(fmt::format("the axes multiply out to {:.0f} cases, and the limit is {}",
                                 total, most_cases));

  std::vector<Case> all;
  std::set<std::pair<std::string, Params>> seen;
  for (const auto& [benchmark, sweep] : sweeps) {
    std::vector<Case> cases{{benchmark->name, {}}};
    for (const Axis& axis : benchmark->axes) multiply_out(cases, axis, sweep.at(axis.name));
    for (Case& one : cases) {
      if (!seen.emplace(one.name, one.params).second) continue;
      if (one.refusal.empty() && benchmark->refusal) one.refusal = benchmark->refusal(one.params);
      all.push_back(std::move(one));
    }
  }
  const auto is_refused = [](const Case& one) { return !one.refusal.empty(); };
  if (!all.empty() && std::all_of(all.begin(), all.end(), is_refused))
    throw UsageError(all[0].refusal);
  return all;
}

}  // namespace kiln
