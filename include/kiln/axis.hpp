#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kiln {

using Value = std::variant<std::int64_t, std::string>;
/// A value for each axis.
using Params = std::map<std::string, Value>;

/// A parameter of a benchmark, which `-a` sweeps. Make a `Count`, a `Choice` or a `Text`.
struct Axis {
  std::string name;
  std::vector<Value> defaults{};
  std::vector<Value> light{};          ///< For `--suite light`, if it differs.
  std::vector<std::string> choices{};  ///< None, for a count.
  std::int64_t least = 1;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  bool is_text = false;
  bool has_auto = false;
};

/// An axis of whole numbers.
struct Count : Axis {
  Count(std::string axis, const std::vector<std::int64_t>& values,
        const std::vector<std::int64_t>& light_values = {})
      : Axis{std::move(axis),
             {values.begin(), values.end()},
             {light_values.begin(), light_values.end()}} {}

  [[nodiscard]] Count within(std::int64_t from, std::int64_t to) const {
    Count narrowed = *this;
    narrowed.least = from;
    narrowed.most = to;
    return narrowed;
  }
  /// With `auto` as its default, which leaves the number to the benchmark.
  [[nodiscard]] Count or_auto() const {
    Count widened = *this;
    widened.defaults = {"auto"};
    widened.has_auto = true;
    return widened;
  }
};

/// An axis of names, in lower case. With no `values`, all of them run.
struct Choice : Axis {
  Choice(std::string axis, const std::vector<std::string>& all,
         const std::vector<std::string>& values = {},
         const std::vector<std::string>& light_values = {})
      : Axis{std::move(axis), {}, {light_values.begin(), light_values.end()}, all} {
    for (const std::string& value : values.empty() ? all : values) defaults.emplace_back(value);
  }
};

/// An axis of any text, which the benchmark's `refusal` judges.
struct Text : Axis {
  Text(std::string axis, const std::vector<std::string>& values)
      : Axis{.name = std::move(axis), .defaults = {values.begin(), values.end()}, .is_text = true} {
  }
};

/// Values for some axes, which take the place of their defaults.
using Sweep = std::map<std::string, std::vector<Value>>;

/// 2^first, 2^(first + step), and so on up to 2^last.
inline std::vector<std::int64_t> powers_of_two(int first, int last, int step = 1) {
  std::vector<std::int64_t> values;
  for (int power = first; power <= last; power += step) values.push_back(std::int64_t{1} << power);
  return values;
}

}  // namespace kiln
