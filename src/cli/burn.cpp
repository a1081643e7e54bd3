#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "analysis/siblings.hpp"
#include "cli/burn_watch.hpp"
#include "cli/commands.hpp"
#include "device/presence.hpp"
#include "kiln/error.hpp"
#include "record/reader.hpp"
#include "run/burn_result.hpp"
#include "run/discover.hpp"
#include "run/rendezvous.hpp"
#include "run/signals.hpp"
#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// All that is settled before the record is opened, so that a bad command line replaces no file.
struct Plan {
  Run run;
  std::vector<DeviceInfo> listed;
  std::vector<BurnJob> jobs;
  std::vector<Fault> missing;
  std::vector<std::string> warnings;
  std::vector<std::string> obstacles;
  bool leads_node = true;
};

void apply_thread_limit(DeviceInfo& cpu, std::vector<std::string>& warnings) {
  // OpenMP takes a list, one number per level of nesting.
  const auto limit =
      parse_number<std::size_t>(trim(split(environment("OMP_NUM_THREADS").value_or(""), ',')[0]));
  if (!limit || *limit == 0 || *limit >= cpu.cores.size()) return;
  warnings.push_back(
      fmt::format("OMP_NUM_THREADS limits the load to {} of {} CPUs", *limit, cpu.cores.size()));
  keep_cores(cpu, *limit);
}

void choose_devices(const Options& options, const Launch& launch, Plan& plan) {
  Rendezvous rendezvous(launch);
  const Inventory inventory = discover(
      options.selection.is_default() && !options.burn.loads_accelerators() ? Selection("cpu")
                                                                           : options.selection);
  plan.run.unavailable = inventory.unavailable;
  plan.listed = once_each(inventory.devices);
  auto devices = options.selection.pick(inventory.devices, inventory.unavailable);
  devices = once_each(devices, !options.selection.is_default());
  for (const auto& [backend, reason] : inventory.broken) {
    // A driver that has no GPU to drive costs nothing but itself.
    const bool matters =
        backend != "cpu" && (reason.starts_with("MIG-") || options.selection.names(backend));
    (matters && options.burn.loads_accelerators() ? plan.obstacles : plan.warnings)
        .push_back(fmt::format("{}: {}", backend, reason));
  }
  if (options.selection.is_default() && options.burn.loads_accelerators()) {
    if (auto missing = missing_gpus(system_root(), inventory.devices))
      plan.obstacles.push_back(std::move(*missing));
  }
  require_devices(options.burn, devices, inventory.unavailable);
  for (const auto& [backend, reason] : inventory.unavailable) {
    if (backend == "cpu" && !options.burn.work_for(true).workloads.empty())
      plan.obstacles.push_back("cpu: " + reason);
  }
  std::erase_if(devices, [&](const DeviceInfo& device) { return !options.burn.loads(device); });
  const bool had_some = !devices.empty();
  plan.run.devices = take_share(std::move(devices), launch, rendezvous, plan.warnings);
  if (plan.run.devices.empty()) {
    throw Untestable(had_some ? "nothing ran: the node has more ranks than cores or devices"
                              : "nothing ran: no device has work");
  }
  for (DeviceInfo& device : plan.run.devices) {
    if (options.command == Command::burn) apply_thread_limit(device, plan.warnings);
  }
}

void match_baseline(const Options& options, const Baseline& baseline, Plan& plan) {
  plan.warnings.insert(plan.warnings.end(), baseline.warnings().begin(), baseline.warnings().end());
  std::size_t matches = 0;
  for (const BurnJob& job : plan.jobs) {
    for (const burn::Step& step : job.steps) {
      const Result result = blank_result(step, job.device);
      if (baseline.rate_for(result, job.device)) {
        ++matches;
      } else {
        plan.warnings.push_back(
            fmt::format("{}: the baseline has no {} on its like", job.device.id, title_of(result)));
      }
    }
  }
  if (matches == 0) {
    throw UsageError(
        fmt::format("{} matches nothing in this run by model, core count, workload, type and size",
                    options.expect));
  }
}

Plan make_plan(const Options& options, const std::optional<Baseline>& baseline) {
  const Launch launch = Launch::from_environment();
  Plan plan;
  plan.run = begin_run(options, launch);
  plan.leads_node = launch.local_rank == 0;
  try {
    choose_devices(options, launch, plan);
    plan.jobs = plan_burn(options.burn, plan.run.devices);
  } catch (const Untestable& error) {
    plan.obstacles.emplace_back(error.what());
  }
  const bool runs = !plan.jobs.empty();
  if (options.inject && runs)
    plan.jobs[target_of(*options.inject, plan.run.devices)].inject = options.inject->text();
  if (!baseline || caught_signal() != 0) return plan;
  if (runs) match_baseline(options, *baseline, plan);
  plan.missing =
      baseline->missing(runs ? plan.run.devices : plan.listed, [&](const DeviceInfo& device) {
        // A rank has only its share of the node's cards, so for ranks their count says nothing.
        const bool counts =
            device.is_cpu() ? runs : launch.local_ranks == 1 && (runs || !device.runs_on_host);
        return counts && options.selection.covers(device) && options.burn.loads(device);
      });
  return plan;
}

// Cray's counters where there are any, and else each device's own.
Numbers node_power(const std::list<BurnWatch>& watches, const TelemetryWatch& idle_host) {
  Numbers host = idle_host.means();
  Numbers power;
  for (const BurnWatch& watch : watches) {
    const Numbers means = watch.telemetry().means();
    const std::string& id = watch.device().id;
    if (watch.device().is_cpu()) {
      host = means;
    } else if (means.contains("power_watts")) {
      power["gpu" + id.substr(id.find(':') + 1)] = means.at("power_watts");
    }
  }
  if (host.contains("accel0_watts")) power.clear();
  for (const auto& [name, watts] : host) {
    if (name == "node_watts") power["total"] = watts;
    if (name == "power_watts") power["cpu"] = watts;
    if (name.starts_with("accel")) power["gpu" + name.substr(5, name.find('_') - 5)] = watts;
  }
  return power;
}

}  // namespace

int burn_command(const Options& options) {
  std::optional<Baseline> baseline;
  if (!options.expect.empty()) baseline.emplace(options.expect, options.tolerance);
  Plan plan = make_plan(options, baseline);

  Session session(options, plan.run,
                  baseline ? files_in({options.expect}) : std::vector<std::filesystem::path>{});
  for (std::string& warning : plan.warnings) session.warn(std::move(warning));
  for (std::string& obstacle : plan.obstacles) session.obstruct(std::move(obstacle));
  for (Fault& fault : plan.missing) session.add(std::move(fault));

  Supervisor supervisor;
  std::list<BurnWatch> watches;
  for (BurnJob& job : plan.jobs) {
    job.seed = options.seed;
    job.origin = session.origin();
    watches.emplace_back(std::move(job), session, baseline).start(supervisor);
  }
  // The power line is the node's, whichever devices are loaded.
  DeviceInfo host;
  host.id = host.backend = "cpu";
  const auto any_loaded = [&] {
    return std::any_of(watches.begin(), watches.end(), std::mem_fn(&BurnWatch::is_loaded));
  };
  TelemetryWatch idle_host(host, session, {any_loaded, {}});
  if (!watches.empty() && !watches.front().device().is_cpu())
    supervisor.start(idle_host.supervised());
  supervisor.run([&] {
    std::vector<Activity> activities;
    for (const BurnWatch& watch : watches) activities.push_back(watch.activity());
    session.show(activities);
  });
  if (caught_signal() == 0) {
    for (Fault& fault : slow_devices(session.record())) session.add(std::move(fault));
  }
  return session.finish(plan.leads_node ? node_power(watches, idle_host) : Numbers{});
}

}  // namespace kiln
