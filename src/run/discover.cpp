#include "run/discover.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <list>

#include "device/presence.hpp"
#include "run/rendezvous.hpp"
#include "run/share.hpp"
#include "run/supervisor.hpp"
#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// Without word from the others: a rank that the launcher has not bound sees what they all see.
std::vector<Claims> guess_claims(const std::vector<DeviceInfo>& devices, const Launch& launch) {
  std::vector<DeviceInfo> common;
  for (const DeviceInfo& device : devices) {
    const bool bound =
        device.is_cpu() && static_cast<long>(device.cpus.size()) < sysconf(_SC_NPROCESSORS_ONLN);
    if (!bound) common.push_back(device);
  }
  std::vector<Claims> all(launch.local_ranks, claims_of(common));
  all[launch.local_rank] = claims_of(devices);
  return all;
}

}  // namespace

Inventory discover(const Selection& selection) {
  struct Part {
    ListJob job;
    Listing listing{};
    std::optional<Loss> loss{};
  };
  std::list<Part> parts;
  Supervisor supervisor;
  // A large node's driver starts slowly.
  const double patience = has_gpu(system_root()) ? 60 : 10;
  const std::function<void(Part&)> start = [&](Part& part) {
    const auto on_report = [&part](Report& report) {
      if (auto* listing = std::get_if<Listing>(&report)) part.listing = std::move(*listing);
    };
    const auto on_end = [&](const std::optional<Loss>& loss) {
      part.loss = loss;
      for (const std::string& partition : part.listing.partitions)
        start(parts.emplace_back(Part{{part.job.backend, partition}}));
    };
    supervisor.start({part.job, on_report, on_end, patience});
  };
  for (const std::string_view backend : backend_names) {
    if (selection.may_use(backend)) start(parts.emplace_back(Part{{std::string(backend)}}));
  }
  supervisor.run();

  Inventory all;
  for (const std::string_view backend : backend_names) {
    std::size_t number = 0;
    for (const auto& [job, listing, loss] : parts) {
      if (job.backend != backend) continue;
      for (DeviceInfo device : listing.devices) {
        if (!device.is_cpu()) device.id = fmt::format("{}:{}", backend, number++);
        device.partition = job.partition;
        all.devices.push_back(std::move(device));
      }
      if (!loss || !listing.devices.empty()) continue;
      all.unavailable.push_back(
          {job.backend, (job.partition.empty() ? "" : job.partition + ": ") + loss->message});
      if (loss->fault || job.partition.starts_with("MIG-"))
        all.broken.push_back(all.unavailable.back());
    }
  }
  return all;
}

std::vector<DeviceInfo> take_share(std::vector<DeviceInfo> devices, const Launch& launch,
                                   Rendezvous& rendezvous, std::vector<std::string>& warnings) {
  std::vector<Claims> claims;
  if (const auto lines = rendezvous.exchange(fmt::to_string(fmt::join(claims_of(devices), " ")))) {
    for (const std::string& line : *lines) claims.push_back(split(line, ' '));
  } else {
    claims = guess_claims(devices, launch);
    warnings.push_back(
        fmt::format("not all {} ranks of this node answered, so this one's share is a guess",
                    launch.local_ranks));
  }
  devices = share_out(std::move(devices), claims, launch.local_rank);
  for (DeviceInfo& device : devices) {
    if (device.uses_host_memory) device.free_bytes /= launch.local_ranks;
    const auto allowed = static_cast<std::size_t>(std::ceil(device.cpu_quota / launch.local_ranks));
    if (allowed == 0 || allowed >= device.cores.size()) continue;
    warnings.push_back(
        fmt::format("the cgroup's quota of {:g} CPUs limits the load to {} of {} CPUs",
                    device.cpu_quota, allowed, device.cores.size()));
    keep_cores(device, allowed);
  }
  return devices;
}

}  // namespace kiln
