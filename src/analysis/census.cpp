#include "analysis/census.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "system/text.hpp"

namespace kiln {
namespace {

// Runs whose options choose other devices say nothing of each other's.
std::string selection_in(const std::string& command) {
  std::string chosen;
  bool takes_value = false;
  for (const std::string& word : split(command, ' ')) {
    const auto is_its = [&](std::string_view option) { return word.starts_with(option); };
    constexpr std::array options{"--device", "--cpu", "--gpu", "-c", "-g"};
    if (takes_value || word == "bench" || std::ranges::any_of(options, is_its))
      chosen += word + ' ';
    takes_value = std::ranges::count(options, word) > 0;
  }
  return chosen;
}

std::vector<Census::Finding> findings_in(const Record& record) {
  std::vector<Census::Finding> found;
  const auto add = [&](NodeStatus status, const std::string& what) {
    constexpr std::size_t most = 4;
    if (std::ranges::count(found, status, &Census::Finding::status) >=
        static_cast<std::ptrdiff_t>(most))
      return;
    const std::string rank =
        record.run.local_ranks > 1 ? fmt::format("rank {}, ", record.run.rank) : "";
    found.push_back(
        {status, record.run.started.empty()
                     ? what
                     : fmt::format("{:.400} ({}run of {:.40})", what, rank, record.run.started)});
  };
  for (const Fault& fault : record.faults) {
    const DeviceInfo* device =
        fault.kind == FaultKind::missing ? nullptr : record.device(fault.device);
    add(fault.kind == FaultKind::slow ? NodeStatus::slow : NodeStatus::failed,
        fmt::format("{}{}{}: {}: {}", fault.device,
                    fault.cpu ? fmt::format(", CPU {}", *fault.cpu) : "",
                    device != nullptr && !device->uuid.empty() ? " " + device->uuid : "",
                    name_of(fault.kind), fault.message));
  }
  for (const Result& result : record.results) {
    if (result.status == Status::failed &&
        std::ranges::count(record.faults, result.device, &Fault::device) == 0)
      add(NodeStatus::failed,
          fmt::format("{}: {} failed: {}", result.device, title_of(result), result.reason));
  }
  const auto outcome = record.verdict ? std::optional(record.verdict->status) : std::nullopt;
  if (outcome == Outcome::fail && found.empty())
    add(NodeStatus::failed, "its verdict is fail: " + record.verdict->reason);
  if (!outcome) add(NodeStatus::unfinished, "the record ends without a verdict");
  if (outcome == Outcome::untested)
    add(NodeStatus::unfinished, "it could not test: " + record.verdict->reason);
  if (outcome == Outcome::interrupted) add(NodeStatus::unfinished, "it was interrupted");
  if (outcome == Outcome::pass && std::ranges::none_of(record.results, &Result::verified) &&
      found.empty())
    add(NodeStatus::unfinished, "it verified nothing");
  return found;
}

}  // namespace

void Census::add(const Record& record, std::optional<std::int64_t> since) {
  const auto started = parse_time(record.run.started);
  if (started && started < since) {
    ++too_old;
    return;
  }
  if (!record.run.inject.empty()) {
    ++drills;
    drilled_hosts.insert(record.run.host);
    return;
  }
  Run& run = hosts[record.run.host].emplace_back(Run{
      started, name(record.run.job), name(selection_in(record.run.command)), record.run.rank,
      std::max(record.run.local_ranks, 1U),
      record.verdict ? std::optional(record.verdict->status) : std::nullopt, findings_in(record)});
  std::map<std::string_view, std::uint32_t> places;
  run.devices.reserve(record.run.devices.size());
  for (const DeviceInfo& device : record.run.devices) {
    places.emplace(device.id, run.devices.size());
    const auto driver = device.versions.find("driver");
    run.devices.push_back(
        {name(device.is_cpu() ? device.name : fmt::format("{} ({})", device.name, device.backend)),
         name(driver != device.versions.end() ? driver->second : ""),
         device.uuid.empty() ? device.pci : device.uuid, device.cpus.size(),
         static_cast<double>(device.memory_bytes)});
  }

  const auto measure = [&](const std::string& id, const std::string& work, std::string_view unit,
                           double value) {
    const auto place = places.find(id);
    if (place != places.end())
      run.measures.push_back({run.devices[place->second].model, name(work), name(std::string(unit)),
                              name(id), place->second, value});
  };
  std::map<std::string, double> hottest;
  std::map<std::string, std::set<std::string>> loads;
  for (const Result& result : record.results) {
    if (result.status != Status::ok || !result.verified) continue;
    // A link's speed depends on its slot.
    const std::string work =
        title_of(result) + (result.name == "burn.link" ? " of " + result.device : "");
    const double rate = result.rates.main().value_or(
        result.seconds && result.seconds->median > 0 ? 1 / result.seconds->median : 0);
    if (rate > 0)
      measure(
          result.device, work,
          result.rates.flops_per_second ? "FLOP/s" : (result.rates.bytes_per_second ? "B/s" : "/s"),
          rate);
    loads[result.device].insert(result.name);
    if (const auto heat = result.counter("max_temperature_celsius"))
      hottest[result.device] = std::max(hottest[result.device], *heat);
  }
  for (const Sample& sample : record.samples) {
    const auto heat = sample.telemetry.find("temperature_celsius");
    if (heat != sample.telemetry.end())
      hottest[sample.device] = std::max(hottest[sample.device], heat->second);
  }
  for (const auto& [id, heat] : hottest) {
    if (loads.contains(id))
      measure(id, fmt::format("hottest in {}", fmt::join(loads.at(id), ", ")), degrees, heat);
  }
  run.measures.shrink_to_fit();
}

}  // namespace kiln
