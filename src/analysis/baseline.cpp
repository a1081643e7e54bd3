#include "analysis/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/peers.hpp"
#include "kiln/error.hpp"
#include "measure/statistics.hpp"
#include "record/reader.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

std::string model_of(const DeviceInfo& device) {
  return device.cpus.empty() ? device.name
                             : fmt::format("{} with {} CPUs", device.name, device.cpus.size());
}

std::string case_of(const Result& result, const DeviceInfo& device) {
  return fmt::format("{}\n{}\n{}", device.backend, model_of(device), title_of(result));
}

std::string why_unfit(const Record& record) {
  if (!record.run.inject.empty()) return "it was a drill";
  if (!record.verdict) return "it is unfinished";
  const auto failed = [](const Result& result) { return result.status == Status::failed; };
  if (record.verdict->status == Outcome::fail || !record.faults.empty() ||
      std::any_of(record.results.begin(), record.results.end(), failed)) {
    return "it failed";
  }
  if (record.verdict->status == Outcome::pass) return "";
  return fmt::format("its verdict is '{}'", name_of(record.verdict->status));
}

}  // namespace

Baseline::Baseline(const std::filesystem::path& path, double tolerance_percent)
    : m_tolerance(tolerance_percent / 100) {
  const bool is_fleet = std::filesystem::is_directory(path);
  std::size_t left_out = 0;
  for (const auto& file : files_in({path})) {
    try {
      for_each_record(file, Samples::hottest, [&](const Record& record) {
        const std::string why = why_unfit(record);
        if (why.empty()) return add(record, !is_fleet);
        if (++left_out == 1)
          m_warnings = {fmt::format("{} cannot be a baseline: {}", file.string(), why)};
      });
    } catch (const UsageError& error) {
      if (!is_fleet) throw;
      if (++left_out == 1) m_warnings = {error.what()};
    }
  }
  if (left_out > 0 && (!is_fleet || m_builds.empty())) throw UsageError(m_warnings[0]);
  if (left_out > 0)
    m_warnings[0] = fmt::format("runs left out of the baseline: {}, of which the first is: {}",
                                left_out, m_warnings[0]);
}

void Baseline::add(const Record& record, bool merges) {
  Models models;
  for (const DeviceInfo& device : record.run.devices) {
    bool ran = false;
    for (const Result& result : record.results) {
      const auto rate = result.rates.main();
      if (result.device != device.id || !result.verified || rate.value_or(0) <= 0) continue;
      m_rates[case_of(result, device)].push_back(rate.value_or(0));
      ran = true;
    }
    if (ran) models[model_of(device)].push_back(device);
  }
  std::string counts;
  for (const auto& [model, devices] : models)
    counts += fmt::format("{} {}\n", devices.size(), model);
  Build& build = m_builds[merges ? "" : counts];
  ++build.runs;
  for (auto& [model, devices] : models) {
    if (devices.size() > build.models[model].size()) build.models[model] = std::move(devices);
  }
}

// The most common kind of node with these models, unless these very devices are a kind too.
const Baseline::Models& Baseline::models_like(const std::vector<DeviceInfo>& devices) const {
  std::map<std::string, std::size_t> counts;
  for (const DeviceInfo& device : devices) ++counts[model_of(device)];
  const auto shared = [&](const Build& build) {
    return std::ranges::count_if(
        counts, [&](const auto& entry) { return build.models.contains(entry.first); });
  };
  const Build& usual = std::ranges::max_element(m_builds, {}, [&](const auto& entry) {
                         return std::pair(shared(entry.second), entry.second.runs);
                       })->second;
  std::string own;
  for (const auto& [model, count] : counts) own += fmt::format("{} {}\n", count, model);
  const auto same = m_builds.find(own);
  return (same != m_builds.end() && is_a_kind(same->second.runs, usual.runs) ? same->second : usual)
      .models;
}

std::optional<double> Baseline::rate_for(const Result& result, const DeviceInfo& device) const {
  const auto found = m_rates.find(case_of(result, device));
  return found == m_rates.end() ? std::nullopt : std::optional(median(found->second));
}

std::optional<Fault> Baseline::judge(const Result& result, const DeviceInfo& device) const {
  const auto expected = rate_for(result, device);
  const auto rate = result.rates.main();
  if (!expected || !rate || *rate >= *expected * (1 - m_tolerance)) return std::nullopt;
  const char* unit = result.rates.flops_per_second ? "FLOP/s" : "B/s";
  return Fault{device.id, FaultKind::slow,
               fmt::format("{}: {} is {:.0f}% below the baseline's {}", title_of(result),
                           with_prefix(*rate, unit), 100 * (1 - *rate / *expected),
                           with_prefix(*expected, unit))};
}

std::vector<Fault> Baseline::missing(const std::vector<DeviceInfo>& devices,
                                     const std::function<bool(const DeviceInfo&)>& wanted) const {
  std::vector<Fault> faults;
  for (const auto& [model, all] : models_like(devices)) {
    std::vector<DeviceInfo> there;
    std::copy_if(all.begin(), all.end(), std::back_inserter(there), wanted);
    const auto here = static_cast<std::size_t>(std::count_if(
        devices.begin(), devices.end(),
        [&, &model = model](const DeviceInfo& one) { return model_of(one) == model; }));
    for (std::size_t i = here; i < there.size(); ++i) {
      faults.push_back({there[i].id, FaultKind::missing,
                        fmt::format("the baseline has {} of {}, and this run has {}", there.size(),
                                    model, here)});
    }
  }
  return faults;
}

}  // namespace kiln
