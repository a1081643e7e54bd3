#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "cli/burn_watch.hpp"
#include "cli/commands.hpp"
#include "kiln/error.hpp"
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
  std::vector<BurnJob> jobs;
  std::vector<Fault> missing;
  std::vector<std::string> warnings;
  std::vector<std::string> obstacles;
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
  const Inventory inventory = discover(options.selection);
  plan.run.unavailable = inventory.unavailable;
  auto devices = options.selection.pick(inventory.devices, inventory.unavailable);
  if (options.selection.is_default()) devices = once_each(devices);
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
  try {
    choose_devices(options, launch, plan);
    plan.jobs = plan_burn(options.burn, plan.run.devices);
  } catch (const Untestable& error) {
    plan.obstacles.emplace_back(error.what());
    return plan;
  }
  if (options.inject)
    plan.jobs[target_of(*options.inject, plan.run.devices)].inject = options.inject->text();
  if (!baseline) return plan;
  match_baseline(options, *baseline, plan);
  plan.missing = baseline->missing(plan.run.devices, [&](const DeviceInfo& device) {
    // A rank has only its share of the node's devices, so for ranks the count says nothing.
    return options.selection.covers(device) && options.burn.loads(device) &&
           (launch.local_ranks == 1 || device.is_cpu());
  });
  return plan;
}

}  // namespace

int burn_command(const Options& options) {
  std::optional<Baseline> baseline;
  if (!options.expect.empty()) baseline.emplace(options.expect, options.tolerance);
  Plan plan = make_plan(options, baseline);

  Session session(options, plan.run, {options.expect});
  for (std::string& warning : plan.warnings) session.warn(std::move(warning));
  for (std::string& obstacle : plan.obstacles) session.obstruct(std::move(obstacle));
  for (Fault& fault : plan.missing) session.add(std::move(fault));

  Supervisor supervisor;
  std::list<BurnWatch> watches;
  for (BurnJob& job : plan.jobs) {
    job.seed = options.seed;
    job.origin = session.origin();
    supervisor.start(watches.emplace_back(std::move(job), session, baseline).supervised());
  }
  supervisor.run([&] {
    std::vector<Activity> activities;
    for (const BurnWatch& watch : watches) activities.push_back(watch.activity());
    session.show(activities);
  });
  return session.finish();
}

}  // namespace kiln
