#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/text.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

std::string list_of(const std::vector<Value>& values) {
  std::vector<std::string> words;
  for (const Value& value : values) words.push_back(to_text(value));
  return fmt::to_string(fmt::join(words, ","));
}

std::string line_of(const char* suite, const Sweep& sweep) {
  std::string line = fmt::format("  {} runs:", suite);
  for (const auto& [axis, values] : sweep) line += fmt::format(" {}={}", axis, list_of(values));
  return printable(line) + '\n';
}

}  // namespace

std::string benchmarks_view(const std::vector<const Benchmark*>& benchmarks) {
  std::string text;
  for (const Benchmark* benchmark : benchmarks) {
    text += printable(benchmark->description.empty()
                          ? benchmark->name
                          : benchmark->name + "  " + benchmark->description) +
            '\n';
    for (const Axis& axis : benchmark->axes) {
      std::string line = fmt::format("  {}={}", axis.name, list_of(axis.defaults));
      if (axis.choices.size() > axis.defaults.size())
        line += fmt::format("  (of {})", fmt::join(axis.choices, ","));
      if (!axis.light.empty()) line += fmt::format("  (light: {})", list_of(axis.light));
      text += printable(line) + '\n';
    }
    for (const Sweep& sweep : benchmark->sweeps) text += line_of("full", sweep);
    for (const Sweep& sweep : benchmark->light_sweeps) text += line_of("light", sweep);
  }
  return text;
}

}  // namespace kiln
