#include "run/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln {

Verdict judge(const Record& record, bool interrupted, const std::vector<std::string>& obstacles) {
  const auto first_with = [&](Status status) {
    const auto found = std::find_if(record.results.begin(), record.results.end(),
                                    [&](const Result& result) { return result.status == status; });
    return found == record.results.end() ? nullptr : &*found;
  };
  const auto reason_of = [](const Result& result) {
    return fmt::format("{}: {}: {}", result.device, title_of(result), result.reason);
  };
  if (!record.faults.empty()) {
    return {Outcome::fail,
            fmt::format("{}: {}", record.faults[0].device, record.faults[0].message),
            {}};
  }
  if (const Result* failed = first_with(Status::failed))
    return {Outcome::fail, reason_of(*failed), {}};
  if (interrupted) return {Outcome::interrupted, "", {}};
  if (!obstacles.empty()) return {Outcome::untested, obstacles[0], {}};
  const Result* skipped = first_with(Status::skipped);
  if (skipped != nullptr &&
      (skipped->name.starts_with("burn.") || first_with(Status::ok) == nullptr))
    return {Outcome::untested, reason_of(*skipped)};
  if (record.results.empty()) return {Outcome::untested, "nothing ran", {}};
  return {Outcome::pass, "", {}};
}

int exit_status(Outcome outcome, int signal) {
  if (outcome == Outcome::interrupted) return 128 + signal;
  if (outcome == Outcome::untested) return 3;
  return outcome == Outcome::pass ? 0 : 1;
}

}  // namespace kiln
