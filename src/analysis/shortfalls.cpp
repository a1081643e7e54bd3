#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/peers.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// Of one model on one node.
struct Stock {
  std::size_t count = 0;  // Devices, or for a CPU its CPUs.
  bool is_cpu = false;
  double memory_bytes = 0;  // The least that any has.
  std::string_view driver;
};
using Inventory = std::map<std::string_view, Stock>;

Inventory inventory_of(Start start) {
  Inventory inventory;
  std::set<std::string_view> seen;
  for (const Census::Run& run : start) {
    for (const Census::Device& device : run.devices) {
      if (device.cpus == 0 && !device.identity.empty() && !seen.insert(device.identity).second)
        continue;
      Stock& stock = inventory[*device.model];
      stock.count += std::max<std::size_t>(device.cpus, 1);
      stock.is_cpu = device.cpus > 0;
      stock.driver = *device.driver;
      if (device.memory_bytes > 0 &&
          (stock.memory_bytes == 0 || device.memory_bytes < stock.memory_bytes))
        stock.memory_bytes = device.memory_bytes;
    }
  }
  return inventory;
}

// Nodes with the same models, whose runs chose their devices alike.
using Build = std::pair<std::string_view, std::vector<std::string_view>>;
using Members = std::vector<std::pair<Host*, Inventory>>;

// One of 32 memory modules is 3%, and a kernel's own share varies by less than that.
constexpr double same_memory = 0.025;

// Calls `short_of(host, own, usual, is_fault)` for each that has less than the most common amount.
template <class Amount, class Short>
void compare(const Members& members, Amount amount, double tolerance, Short short_of) {
  std::vector<double> amounts;
  for (const auto& member : members) amounts.push_back(amount(member.second));
  std::ranges::sort(amounts);
  const auto alike = [&](double own) {
    return static_cast<std::size_t>(std::ranges::upper_bound(amounts, own * (1 + tolerance)) -
                                    std::ranges::lower_bound(amounts, own * (1 - tolerance)));
  };
  const double usual = std::ranges::max(
      amounts, {}, [&](double own) { return std::pair(own > 0 ? alike(own) : 0, own); });
  for (const auto& [host, inventory] : members) {
    const double own = amount(inventory);
    if (own > 0 && own < usual * (1 - tolerance))
      short_of(*host, own, usual, !is_a_kind(alike(own), alike(usual)));
  }
}

void report(Host& host, bool is_fault, std::string text) {
  if (is_fault) return host.find(NodeStatus::failed, std::move(text));
  host.node.notes.push_back(text + ", as have so many others that they count as a kind of node");
}

void compare_model(const Members& members, std::string_view model) {
  const char* things = members[0].second.at(model).is_cpu ? "CPUs" : "devices";
  compare(
      members, [&](const Inventory& own) { return static_cast<double>(own.at(model).count); }, 0,
      [&](Host& host, double own, double usual, bool is_fault) {
        report(
            host, is_fault,
            fmt::format("{}: fewer {} than its peers, {} against {}", model, things, own, usual));
      });
  compare(
      members, [&](const Inventory& own) { return own.at(model).memory_bytes; }, same_memory,
      [&](Host& host, double own, double usual, bool is_fault) {
        report(host, is_fault,
               fmt::format("{}: less memory than its peers, {} against {}", model,
                           with_prefix(own, "B"), with_prefix(usual, "B")));
      });
  std::map<std::string_view, std::size_t> drivers;
  for (const auto& member : members) ++drivers[member.second.at(model).driver];
  const auto usual =
      *std::ranges::max_element(drivers, {}, [](const auto& entry) { return entry.second; });
  for (const auto& [host, inventory] : members) {
    const std::string_view own = inventory.at(model).driver;
    if (!own.empty() && !usual.first.empty() && own != usual.first)
      host->node.notes.push_back(fmt::format("{}: driver {}, where {} of its peers have {}", model,
                                             own, usual.second, usual.first));
  }
}

}  // namespace

void find_shortfalls(std::vector<Host>& hosts) {
  std::map<Build, Members> builds;
  for (Host& host : hosts) {
    for (const Start start : host.starts) {
      Inventory inventory = inventory_of(start);
      if (!is_whole(start) || inventory.empty()) continue;
      Build build{*start[0].selection, {}};
      for (const auto& entry : inventory) build.second.push_back(entry.first);
      Members& members = builds[build];
      if (members.empty() || members.back().first != &host) {
        members.emplace_back(&host, std::move(inventory));
        continue;
      }
      // A later run with everything back does not hide what was missing.
      for (const auto& [model, stock] : inventory) {
        Stock& least = members.back().second.at(model);
        least = {std::min(least.count, stock.count), stock.is_cpu,
                 std::min(least.memory_bytes, stock.memory_bytes), stock.driver};
      }
    }
  }
  std::map<std::pair<std::string_view, std::string_view>, const decltype(builds)::value_type*>
      most_common_with;
  for (const auto& entry : builds) {
    for (const std::string_view model : entry.first.second) {
      compare_model(entry.second, model);
      auto& best = most_common_with[{entry.first.first, model}];
      if (best == nullptr || entry.second.size() > best->second.size()) best = &entry;
    }
  }
  // A node that has lost all of its cards looks like one that never had any, unless those are rare.
  for (const auto& [build, members] : builds) {
    const auto& [usual, peers] = *most_common_with.at({build.first, build.second[0]});
    if (is_a_kind(members.size(), peers.size()) ||
        !std::ranges::includes(usual.second, build.second))
      continue;
    std::vector<std::string_view> lacking;
    std::ranges::set_difference(usual.second, build.second, std::back_inserter(lacking));
    for (const auto& member : members)
      report(*member.first, true,
             fmt::format("fewer devices than its peers: no {}", fmt::join(lacking, " and no ")));
  }
}

}  // namespace kiln
