#include "run/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "backends/backends.hpp"
#include "kiln/error.hpp"
#include "run/bench_job.hpp"
#include "run/burn_job.hpp"
#include "run/uplink.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "telemetry/host.hpp"
#include "telemetry/nvml.hpp"

namespace kiln {
namespace {

void list_devices(const ListJob& job, Uplink& uplink) {
  const auto backend = make_backend(job.backend, job.partition);
  auto partitions = job.partition.empty() ? backend->partitions() : std::vector<std::string>{};
  uplink.send(partitions.empty() ? Listing{backend->list()} : Listing{{}, std::move(partitions)});
}

void read_sensors(const DeviceInfo& device, Uplink& uplink) {
  const auto source = device.is_cpu() ? telemetry::open_host(system_root(), device.cpus, now)
                                      : telemetry::open_nvml(device);
  if (!source) return;
  std::atomic<std::uint64_t> readings = 0;
  const Uplink::Watch watch(
      uplink,
      [&](Pulse& pulse) {
        pulse.beats = {readings};
        pulse.waiting = {false};
      },
      [] {});
  uplink.send(source->read());
  uplink.announce("", Phase::ready, usual_patience);
  // The last reading comes after the load has ended.
  for (bool last = false; !last; ++readings) {
    last = uplink.stopping(0.25);
    uplink.send(source->read());
  }
}

void on_device(const DeviceInfo& info, Uplink& uplink, const std::function<void(Device&)>& job) {
  uplink.announce("", Phase::opening, info.is_cpu() ? usual_patience : driver_patience);
  try {
    const auto backend = make_backend(info.backend, info.partition);
    const auto device = backend->open(info);
    job(*device);
    uplink.announce("", Phase::teardown, usual_patience);
  } catch (const DeviceError& error) {
    uplink.send(Fault{info.id, FaultKind::hardware, error.what()});
    throw;
  }
}

}  // namespace

int run_worker(const Suite& suite) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(worker_descriptor, F_SETFD, FD_CLOEXEC);
  // A prolog has no PATH, and PoCL crashes when it cannot find the linker.
  setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
  // If memory runs out after all, this is the process to lose.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  Channel channel{Descriptor(worker_descriptor)};
  const auto order = parse_order(channel.receive(driver_patience).value_or(""));
  if (!order) return 2;
  Uplink uplink(std::move(channel));
  Done done;
  try {
    if (const auto* list = std::get_if<ListJob>(&*order)) {
      list_devices(*list, uplink);
    } else if (const auto* sensors = std::get_if<TelemetryJob>(&*order)) {
      read_sensors(sensors->device, uplink);
    } else if (const auto* bench = std::get_if<BenchJob>(&*order)) {
      on_device(bench->device, uplink,
                [&](Device& device) { run_bench(*bench, suite, device, uplink); });
    } else if (const auto* job = std::get_if<BurnJob>(&*order)) {
      on_device(job->device, uplink, [&](Device& device) { run_burn(*job, device, uplink); });
    }
  } catch (const std::exception& error) {
    done.refusal = error.what();
  }
  uplink.send(done);
  return 0;
}

}  // namespace kiln
