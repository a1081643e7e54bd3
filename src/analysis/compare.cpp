#include "analysis/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "analysis/noise.hpp"
#include "measure/statistics.hpp"
#include "record/gbench_file.hpp"

namespace kiln {
namespace {

using Results = std::vector<Result*>;
using Key = std::tuple<std::string, Params, std::string, std::string>;
// The results of each device that has the backend and the model, before and after.
using Sides = std::array<std::map<std::string, Results>, 2>;

void gather(std::vector<Record>& records, std::size_t side, bool by_name,
            std::map<Key, Sides>& cases) {
  for (Record& record : records) {
    for (Result& result : record.results) {
      if (!result.samples.empty() && result.status == Status::ok &&
          !(result.seconds && result.seconds->median > 0))
        result.seconds = summarize(result.samples);
      const DeviceInfo* device = record.device(result.device);
      const Key key =
          by_name ? Key{gbench_name(result), {}, "", ""}
                  : Key{result.name, result.params, device != nullptr ? device->backend : "",
                        device != nullptr ? device->name : result.device};
      cases[key][side][by_name ? "" : result.device].push_back(&result);
    }
  }
}

const Result* first_with(const Results& results, Status status) {
  const auto found = std::ranges::find(results, status, &Result::status);
  return found == results.end() ? nullptr : *found;
}

std::vector<const Result*> timed(const Results& results) {
  std::vector<const Result*> some;
  std::ranges::copy_if(results, std::back_inserter(some), [](const Result* one) {
    return one->status == Status::ok && one->seconds && one->seconds->median > 0;
  });
  return some;
}

// Where kiln chose how much an iteration does, the new times are scaled to the old amount.
double work_ratio(const Result& before, const Result& after) {
  const bool is_chosen =
      before.name == "burn.memory" || before.name == "burn.link" || before.details != after.details;
  const double old_work = before.rates.main().value_or(0) * before.seconds->median;
  const double new_work = after.rates.main().value_or(0) * after.seconds->median;
  return is_chosen && old_work > 0 && new_work > 0 ? old_work / new_work : 1;
}

class Matcher {
 public:
  void add(Change change, const Results& before, const Results& after) {
    const auto old_times = timed(before);
    const auto new_times = timed(after);
    const auto verified = [](const Result* one) { return one->verified; };
    if (const Result* failed = first_with(after, Status::failed)) {
      const bool is_new = first_with(before, Status::failed) == nullptr;
      change.status = Shift::failed;
      change.reason = (is_new ? "" : "as before: ") + failed->reason;
      ++(is_new ? new_failures : untested);
    } else if (old_times.empty() && new_times.empty()) {
      return;
    } else if (old_times.empty()) {
      change.status = Shift::added;
      if (!before.empty())
        change.reason = fmt::format("before, it {}",
                                    before[0]->status == Status::failed ? "failed" : "was skipped");
    } else if (new_times.empty()) {
      change.status = Shift::removed;
      if (!after.empty()) change.reason = "it is now skipped: " + after[0]->reason;
      untested += after.empty() ? 0 : 1;
    } else if (std::ranges::any_of(old_times, verified) &&
               !std::ranges::all_of(new_times, verified)) {
      change.status = Shift::unsure;
      change.reason = "it is now unverified";
      ++untested;
    } else {
      Estimate newer = estimate_of(new_times);
      newer.seconds *= work_ratio(*old_times[0], *new_times[0]);
      pairs.push_back({estimate_of(old_times), newer, &changes.emplace_back(std::move(change))});
      return;
    }
    changes.push_back(std::move(change));
  }

  // Like devices match by their ids. Where those differ, the rest of them count as one.
  void add(const Key& key, Sides& sides) {
    const auto change_on = [&](const std::string& device) {
      return Change{std::get<0>(key), device, std::get<1>(key)};
    };
    std::array<Results, 2> rest;
    for (const auto& [id, results] : sides[0]) {
      if (auto same = sides[1].extract(id)) {
        add(change_on(id), results, same.mapped());
      } else {
        rest[0].insert(rest[0].end(), results.begin(), results.end());
      }
    }
    for (const auto& entry : sides[1])
      rest[1].insert(rest[1].end(), entry.second.begin(), entry.second.end());
    if (!rest[0].empty() || !rest[1].empty())
      add(change_on((rest[1].empty() ? rest[0] : rest[1])[0]->device), rest[0], rest[1]);
  }

  std::deque<Change> changes;
  std::vector<Pair> pairs;
  std::size_t new_failures = 0;
  std::size_t untested = 0;
};

std::set<std::string> hardware_of(const std::vector<Record>& records) {
  std::set<std::string> all;
  for (const Record& record : records) {
    for (const DeviceInfo& device : record.run.devices) {
      std::string text = device.cpus.empty()
                             ? device.name
                             : fmt::format("{} with {} CPUs", device.name, device.cpus.size());
      for (const auto& [what, version] : device.versions)
        text += fmt::format(", {} {}", what, version);
      all.insert(text);
    }
  }
  return all;
}

std::vector<std::string> notes_on(const std::vector<Record>& before,
                                  const std::vector<Record>& after) {
  std::vector<std::string> notes;
  const auto old_hardware = hardware_of(before);
  const auto new_hardware = hardware_of(after);
  if (old_hardware != new_hardware)
    notes.push_back(fmt::format("the hardware differs: it was {}, and is {}",
                                fmt::join(old_hardware, "; "), fmt::join(new_hardware, "; ")));
  if (before[0].run.host != after[0].run.host)
    notes.push_back(
        fmt::format("the hosts differ: {} and {}", before[0].run.host, after[0].run.host));
  for (const auto& [side, records] : {std::pair("old", &before), std::pair("new", &after)}) {
    const auto drill =
        std::ranges::find_if(*records, [](const Record& one) { return !one.run.inject.empty(); });
    if (drill != records->end())
      notes.push_back(fmt::format("the {} side is a drill: {}", side, drill->run.inject));
  }
  return notes;
}

// Faults that no result carries, such as a sensor's.
std::map<std::pair<std::string, FaultKind>, std::string> faults_in(
    const std::vector<Record>& records) {
  std::map<std::pair<std::string, FaultKind>, std::string> faults;
  for (const Record& record : records) {
    for (const Fault& fault : record.faults)
      faults.emplace(std::pair(fault.device, fault.kind), fault.message);
  }
  return faults;
}

}  // namespace

Comparison compare(std::vector<Record> before, std::vector<Record> after, double threshold,
                   bool by_name) {
  std::map<Key, Sides> cases;
  gather(before, 0, by_name, cases);
  gather(after, 1, by_name, cases);
  Matcher matcher;
  for (auto& [key, sides] : cases) matcher.add(key, sides);
  judge_changes(matcher.pairs, threshold);
  Comparison comparison{{matcher.changes.begin(), matcher.changes.end()},
                        threshold,
                        {.notes = notes_on(before, after)}};
  Overall& overall = comparison.overall;

  std::vector<std::string> parts;
  for (std::size_t i = shift_names.size(); i-- > 0;) {
    const auto count =
        std::ranges::count(comparison.changes, static_cast<Shift>(i), &Change::status);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, shift_names[i]));
  }
  overall.text = fmt::to_string(fmt::join(parts, ", "));
  double logs = 0;
  for (const Pair& pair : matcher.pairs) logs += std::log(pair.change->ratio.value_or(1));
  if (matcher.pairs.empty()) {
    overall.text = "no case has a time on both sides, by name, backend, model and parameters" +
                   (parts.empty() ? "" : " (" + overall.text + ")");
  } else {
    overall.geometric_mean = std::exp(logs / static_cast<double>(matcher.pairs.size()));
    overall.text +=
        fmt::format("; geometric mean of new time over old {:.3f}", *overall.geometric_mean);
  }
  const auto old_faults = faults_in(before);
  for (const auto& [fault, message] : faults_in(after)) {
    if (old_faults.contains(fault)) continue;
    overall.notes.push_back(
        fmt::format("a new fault ({}) on {}: {}", name_of(fault.second), fault.first, message));
    ++matcher.new_failures;
  }
  const bool is_cut_short = std::ranges::any_of(after, [](const Record& one) {
    return !one.verdict || one.verdict->status == Outcome::interrupted ||
           one.verdict->status == Outcome::untested;
  });
  if (is_cut_short)
    overall.notes.emplace_back("the new side has a run that did not test all that it was asked to");
  if (std::ranges::any_of(comparison.changes, [&](const Change& one) {
        return one.status == Shift::unsure && one.ratio > 1 + threshold;
      }))
    overall.notes.emplace_back(
        "noise hides whether some cases are slower: a folder of three or more runs on each side "
        "settles more");
  if (matcher.pairs.empty() || matcher.untested > 0 || is_cut_short)
    overall.status = Outcome::untested;
  if (matcher.new_failures > 0 ||
      std::ranges::count(comparison.changes, Shift::slower, &Change::status) > 0)
    overall.status = Outcome::fail;
  return comparison;
}

}  // namespace kiln
