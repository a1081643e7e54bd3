#include "run/burn_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/statistics.hpp"

namespace kiln {

using burn::Workload;

Result blank_result(const burn::Step& step, const DeviceInfo& device) {
  Result result;
  result.name = fmt::format("burn.{}", name_of(step.workload));
  result.device = device.id;
  if (step.is_typed()) {
    result.params = {{"n", static_cast<std::int64_t>(step.size)},
                     {"type", std::string(name_of(step.type))}};
  } else if (step.workload == Workload::memory) {
    result.params = {{"percent", static_cast<std::int64_t>(step.size)}};
  }
  if (step.swing > 0) result.params["swing"] = fmt::format("{:g}", step.swing);
  result.counters["array_bytes"] = static_cast<double>(step.bytes);
  result.notes = step.notes;
  return result;
}

Rates rates_of(const burn::Step& step, double work_per_second) {
  Rates rates;
  (step.workload == Workload::gemm ? rates.flops_per_second : rates.bytes_per_second) =
      work_per_second;
  return rates;
}

std::optional<double> Meter::read(const Crew& crew, bool last) {
  const double time = crew.elapsed();
  const bool due =
      last ? m_rates.empty() || time - m_time >= 0.5 : std::floor(time) > std::floor(m_time);
  if (!due) return std::nullopt;
  const double work = crew.work();
  m_rates.push_back((work - m_work) / (time - m_time));
  m_best = std::max(m_best, m_rates.back());
  m_time = time;
  m_work = work;
  return m_rates.back();
}

Result burn_result(const burn::Step& step, const DeviceInfo& device, const Crew& crew,
                   const Meter& meter, double peak) {
  Result result = blank_result(step, device);
  const double iteration = step.work_per_iteration(crew.covered_bytes());
  const double rate = crew.work() / crew.elapsed();
  result.counters["wall_seconds"] = crew.elapsed();
  result.counters["iterations"] = iteration > 0 ? std::floor(crew.work() / iteration) : 0;
  result.counters["verified_work"] = crew.work();
  result.counters["errors"] = static_cast<double>(crew.faults());
  if ((step.workload == Workload::memory || step.workload == Workload::gemm) &&
      crew.covered_bytes() > 0 && device.memory_bytes > 0) {
    const auto covered = static_cast<double>(crew.covered_bytes());
    result.counters["covered_bytes"] = covered;
    result.counters["covered_share"] = covered / static_cast<double>(device.memory_bytes);
  }
  std::optional<std::size_t> idle_lane;
  result.cpu_work.resize(device.cpus.size());
  for (std::size_t lane = 0; lane < device.lanes(); ++lane) {
    const double work = crew.tallies()[lane].work;
    if (work == 0) idle_lane = lane;
    if (!device.is_cpu()) continue;
    const auto place =
        std::lower_bound(device.cpus.begin(), device.cpus.end(), device.cores[lane].cpu);
    result.cpu_work[static_cast<std::size_t>(place - device.cpus.begin())] = work;
  }
  if (crew.faults() > 0) {
    result.fail(fmt::format("{} wrong result{}", crew.faults(), crew.faults() == 1 ? "" : "s"));
    return result;
  }
  if (idle_lane || iteration == 0) {
    result.status = Status::skipped;
    result.reason = fmt::format("{} finished no checked work in the time",
                                device.is_cpu() && idle_lane
                                    ? fmt::format("CPU {}", device.cores[*idle_lane].cpu)
                                    : device.id);
    return result;
  }
  result.verified = true;
  result.rates = rates_of(step, rate);
  if (peak > 0) result.counters["peak_flops_per_second"] = std::max(peak, rate);
  std::vector<double> times;
  for (const double each : meter.rates()) {
    if (each > 0) times.push_back(iteration / each);
  }
  if (times.size() < 2) times = {iteration / rate};
  result.seconds = summarize(times);
  result.samples = thinned(times, 256);
  return result;
}

}  // namespace kiln
