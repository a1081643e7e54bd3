#include "run/discover.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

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
  std::array<Inventory, backend_names.size()> found;
  Supervisor supervisor;
  for (std::size_t i = 0; i < backend_names.size(); ++i) {
    const std::string backend(backend_names[i]);
    if (!selection.may_use(backend)) continue;
    Inventory& own = found[i];
    supervisor.start({ListJob{backend},
                      [&own](Report& report) {
                        if (auto* listing = std::get_if<Listing>(&report))
                          own.devices = std::move(listing->devices);
                      },
                      [&own, backend](const std::optional<Loss>& loss) {
                        if (loss && own.devices.empty())
                          own.unavailable.push_back({backend, loss->message});
                      },
                      10});
  }
  supervisor.run();
  Inventory all;
  for (const Inventory& own : found) {
    all.devices.insert(all.devices.end(), own.devices.begin(), own.devices.end());
    all.unavailable.insert(all.unavailable.end(), own.unavailable.begin(), own.unavailable.end());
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
