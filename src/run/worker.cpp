#include "run/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>
#include <fstream>

#include "backends/cpu/backend.hpp"
#include "device/module.hpp"
#include "kiln/error.hpp"
#include "run/burn_job.hpp"
#include "run/uplink.hpp"

namespace kiln {
namespace {

std::unique_ptr<Backend> make_backend(std::string_view name) {
  return name == "cpu" ? cpu::make_backend() : load_module(name);
}

void on_device(const DeviceInfo& info, Uplink& uplink, const std::function<void(Device&)>& job) {
  uplink.announce("", Phase::opening, info.is_cpu() ? usual_patience : driver_patience);
  try {
    const auto backend = make_backend(info.backend);
    const auto device = backend->open(info);
    job(*device);
    uplink.announce("", Phase::teardown, usual_patience);
  } catch (const DeviceError& error) {
    uplink.send(Fault{info.id, FaultKind::hardware, error.what()});
    throw;
  }
}

}  // namespace

int run_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(worker_descriptor, F_SETFD, FD_CLOEXEC);
  // If memory runs out after all, this is the process to lose.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  Channel channel{Descriptor(worker_descriptor)};
  const auto order = parse_order(channel.receive(driver_patience).value_or(""));
  if (!order) return 2;
  Uplink uplink(std::move(channel));
  Done done;
  try {
    if (const auto* list = std::get_if<ListJob>(&*order)) {
      uplink.send(Listing{make_backend(list->backend)->list()});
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
