#include "run/share.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kiln {
namespace {

std::string claim_of(const Core& core) { return "cpu=" + std::to_string(core.cpu); }

std::string claim_of(const DeviceInfo& device) {
  return device.backend + "=" +
         (!device.uuid.empty() ? device.uuid : (!device.pci.empty() ? device.pci : device.id));
}

std::set<std::string> granted(const std::vector<Claims>& all, std::size_t rank) {
  std::map<std::string, std::vector<std::size_t>> claimants;
  for (std::size_t other = 0; other < all.size(); ++other) {
    for (const std::string& claim : all[other]) claimants[claim].push_back(other);
  }
  // Ranks may see devices in different orders, so all go by that of the first claimant.
  std::map<std::pair<std::string, std::vector<std::size_t>>, Claims> groups;
  for (std::size_t other = 0; other <= rank; ++other) {
    for (const std::string& claim : all[other]) {
      const auto& ranks = claimants[claim];
      if (ranks.front() == other)
        groups[{claim.substr(0, claim.find('=')), ranks}].push_back(claim);
    }
  }
  std::set<std::string> mine;
  for (const auto& [group, claims] : groups) {
    const auto& ranks = group.second;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if (ranks[i * ranks.size() / claims.size()] == rank) mine.insert(claims[i]);
    }
  }
  return mine;
}

}  // namespace

Claims claims_of(const std::vector<DeviceInfo>& devices) {
  Claims claims;
  for (const DeviceInfo& device : devices) {
    for (const Core& core : device.cores) claims.push_back(claim_of(core));
    if (!device.is_cpu()) claims.push_back(claim_of(device));
  }
  return claims;
}

std::vector<DeviceInfo> share_out(std::vector<DeviceInfo> devices, const std::vector<Claims>& all,
                                  std::size_t rank) {
  const auto mine = granted(all, rank);
  for (DeviceInfo& device : devices) {
    auto cores = device.cores;
    std::erase_if(cores, [&](const Core& core) { return !mine.contains(claim_of(core)); });
    device.set_cores(std::move(cores));
  }
  std::erase_if(devices, [&](const DeviceInfo& device) {
    return device.is_cpu() ? device.cores.empty() : !mine.contains(claim_of(device));
  });
  return devices;
}

}  // namespace kiln
