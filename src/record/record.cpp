#include "record/record.hpp"

#include <array>

namespace kiln {

void Record::add(Line line) {
  std::visit(Overloaded{[&](Run& first) { run = std::move(first); },
                        [&](Sample& sample) { samples.push_back(std::move(sample)); },
                        [&](Fault& fault) { faults.push_back(std::move(fault)); },
                        [&](Result& result) { results.push_back(std::move(result)); },
                        // Where the lines of several ranks have been mixed, a pass hides nothing.
                        [&](Verdict& last) {
                          if (!verdict || verdict->status == Outcome::pass)
                            verdict = std::move(last);
                        }},
             line);
}

const DeviceInfo* Record::device(std::string_view id) const {
  for (const DeviceInfo& info : run.devices) {
    if (info.id == id) return &info;
  }
  return nullptr;
}

std::string_view name_of(FaultKind kind) {
  constexpr std::array names{"wrong", "hung", "crashed", "hardware", "slow", "missing", ""};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Status status) {
  constexpr std::array names{"ok", "failed", "skipped", ""};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"pass", "fail", "untested", "interrupted", ""};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string to_text(const Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr ? std::to_string(*number) : std::get<std::string>(value);
}

std::string to_text(const Params& params) {
  std::string text;
  for (const auto& [axis, value] : params) {
    text += (text.empty() ? "" : " ") + axis + "=" + to_text(value);
  }
  return text;
}

std::string title_of(const std::string& name, const Params& params) {
  return params.empty() ? name : name + " " + to_text(params);
}

}  // namespace kiln
