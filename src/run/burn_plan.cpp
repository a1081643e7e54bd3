#include "run/burn_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/select.hpp"
#include "kiln/error.hpp"

namespace kiln {

burn::Work BurnRequest::work_for(bool is_cpu) const {
  if (!cpu && !gpu) return burn::Work::all();
  return (is_cpu ? cpu : gpu).value_or(burn::Work{});
}

void require_devices(const BurnRequest& request, const std::vector<DeviceInfo>& devices,
                     const std::vector<Unavailable>& unavailable) {
  for (const bool is_cpu : {true, false}) {
    const auto& work = is_cpu ? request.cpu : request.gpu;
    const auto of_kind = [&](const DeviceInfo& device) { return device.is_cpu() == is_cpu; };
    if (!work || work->workloads.empty() || std::any_of(devices.begin(), devices.end(), of_kind))
      continue;
    std::string why = is_cpu ? "--cpu has no CPU among the selected devices"
                             : "--gpu has no accelerator to run on";
    for (const auto& [backend, reason] : unavailable) {
      if ((backend == "cpu") == is_cpu) why += fmt::format("; {}: {}", backend, reason);
    }
    throw Untestable(why);
  }
}

std::vector<BurnJob> plan_burn(const BurnRequest& request, const std::vector<DeviceInfo>& devices) {
  const auto on_host = std::count_if(devices.begin(), devices.end(),
                                     [](const DeviceInfo& one) { return one.uses_host_memory; });
  std::vector<BurnJob> jobs;
  for (const DeviceInfo& device : devices) {
    BurnJob& job = jobs.emplace_back();
    job.device = device;
    if (device.uses_host_memory) job.device.free_bytes /= static_cast<std::uint64_t>(on_host);
    job.steps = burn::plan_steps(
        {request.work_for(device.is_cpu()), request.type, request.seconds, request.brief},
        job.device);
    for (burn::Step& step : job.steps) step.swing = request.swing;
    if (job.steps.at(0).seconds < 2 * request.swing) {
      throw UsageError(
          fmt::format("--swing {:g} needs {:g} s for each workload, and on {} each has {:g} s",
                      request.swing, 2 * request.swing, device.id, job.steps[0].seconds));
    }
  }
  return jobs;
}

std::size_t target_of(const Injection& injection, const std::vector<DeviceInfo>& devices) {
  const Selection named = injection.device.empty() ? Selection() : Selection(injection.device);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const auto& cpus = devices[i].cpus;
    if (named.covers(devices[i]) &&
        (!injection.cpu || std::binary_search(cpus.begin(), cpus.end(), *injection.cpu)))
      return i;
  }
  throw UsageError(
      injection.cpu
          ? fmt::format("--inject: CPU {} is not loaded by this run", *injection.cpu)
          : fmt::format("--inject: device '{}' is not loaded by this run", injection.device));
}

}  // namespace kiln
