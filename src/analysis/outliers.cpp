#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/peers.hpp"
#include "measure/statistics.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// Like hardware at like work: the model, the CPUs that it ran on, the work and the unit.
using Kind = std::tuple<std::string_view, std::size_t, std::string_view, std::string_view>;

struct Member {
  Host* host;
  const Census::Measure* measure;
  const Census::Run* run;  // None, if it is the sum of a start's ranks.
  double value;

  // Ranks may each call another card cuda:0, and each call their own cores cpu.
  [[nodiscard]] auto device() const {
    const std::string_view identity =
        run != nullptr ? run->devices[measure->device].identity : std::string_view();
    return identity.empty() ? std::tuple(host, std::string_view(*measure->id),
                                         run != nullptr && run->local_ranks > 1 ? run->rank + 1 : 0)
                            : std::tuple(host, identity, 0U);
  }
  [[nodiscard]] std::string name() const {
    const auto [owner, identity, rank] = device();
    return *measure->id + (identity != *measure->id ? fmt::format(" {}", identity) : "") +
           (rank > 0 ? fmt::format(" of rank {}", rank - 1) : "");
  }
};

using Groups = std::map<Kind, std::vector<Member>>;

Kind kind_of(const Census::Measure& measure, std::size_t cpus) {
  return {*measure.model, cpus, *measure.work, *measure.unit};
}

// Ranks that split a CPU in a way that too few other nodes did are added up, and held against
// whole ones.
void add_sums(Host& host, Start start, const Groups& groups, Groups& sums) {
  std::map<std::string_view, std::tuple<Member, std::size_t, std::size_t>> totals;
  for (const Census::Run& run : start) {
    for (const Census::Measure& measure : run.measures) {
      const std::size_t cpus = run.devices[measure.device].cpus;
      const std::vector<Member>& peers = groups.at(kind_of(measure, cpus));
      if (cpus == 0 || *measure.unit == degrees || peers.size() > 2 * start.size()) continue;
      auto& [member, all_cpus, ranks] = totals[*measure.work];
      member = {&host, &measure, nullptr, member.value + measure.value};
      all_cpus += cpus;
      ++ranks;
    }
  }
  for (const auto& [work, total] : totals) {
    const auto& [member, cpus, ranks] = total;
    if (ranks == start.size()) sums[kind_of(*member.measure, cpus)].push_back(member);
  }
}

// One value for each device, so that a node with many runs has no more say than any other. Of an
// even count of runs, the worse of the middle two stands.
void merge_runs(std::vector<Member>& members, double sign) {
  std::ranges::sort(members, {},
                    [&](const Member& one) { return std::pair(one.device(), sign * one.value); });
  std::size_t kept = 0;
  for (std::size_t first = 0, end = 0; first < members.size(); first = end) {
    while (end < members.size() && members[end].device() == members[first].device()) ++end;
    members[kept++] = members[(first + end - 1) / 2];
  }
  members.resize(kept);
}

// How far from the median a value has to lie.
double allowance(const Spread& spread) {
  const auto count = static_cast<double>(spread.values.size());
  // Chance alone then gives an outlier in about one group in ten thousand.
  const double deviations = std::max(5.0, std::sqrt(2 * std::log(1000 * count)));
  if (spread.unit == degrees) return std::clamp(deviations * spread.deviation, 15.0, 30.0);
  // A few values say little of how much they vary.
  const double least = count < 3 ? 0.12 : (count < 5 ? 0.07 : 0.04);
  return std::clamp(deviations * spread.deviation, least * spread.median,
                    (count < 3 ? least : 0.3) * spread.median);
}

Spread judge(const Kind& kind, std::vector<Member>& members) {
  const auto& [model, cpus, work, unit] = kind;
  Spread spread{cpus == 0 ? std::string(model) : fmt::format("{} with {} CPUs", model, cpus),
                std::string(work), std::string(unit)};
  const bool is_heat = unit == degrees;
  const double sign = is_heat ? -1 : 1;
  merge_runs(members, sign);
  for (const Member& member : members) spread.values.push_back(member.value);
  spread.median = median(spread.values);
  spread.deviation = robust_deviation(spread.values);
  if (members.size() < 2) return spread;
  spread.limit = spread.median - sign * allowance(spread);
  for (const Member& member : members) {
    if (sign * member.value >= sign * *spread.limit) continue;
    spread.outliers.push_back({member.host->node.host + " " + *member.measure->id, member.value});
    if (is_heat) {
      member.host->find(
          NodeStatus::failed,
          fmt::format("{}: hot: {:.0f} °C, where its {} peers reach {:.0f} °C", member.name(),
                      member.value, members.size() - 1, spread.median));
      continue;
    }
    member.host->find(
        NodeStatus::slow,
        fmt::format("{}: slow: {} at {} is {:.0f}% below the {} of its {} peers", member.name(),
                    work, with_prefix(member.value, unit), 100 * (1 - member.value / spread.median),
                    with_prefix(spread.median, unit), members.size() - 1));
  }
  std::ranges::stable_sort(spread.outliers, {},
                           [&](const Spread::Outlier& one) { return sign * one.value; });
  return spread;
}

}  // namespace

std::vector<Spread> find_outliers(std::vector<Host>& hosts) {
  Groups groups;
  for (Host& host : hosts) {
    for (const Start start : host.starts) {
      for (const Census::Run& run : start) {
        for (const Census::Measure& measure : run.measures)
          groups[kind_of(measure, run.devices[measure.device].cpus)].push_back(
              {&host, &measure, &run, measure.value});
      }
    }
  }
  Groups sums;
  for (Host& host : hosts) {
    for (const Start start : host.starts) {
      if (start.size() > 1 && is_whole(start)) add_sums(host, start, groups, sums);
    }
  }
  std::vector<Spread> spreads;
  for (auto& [kind, members] : groups) {
    if (sums.contains(kind))
      members.insert(members.end(), sums.at(kind).begin(), sums.at(kind).end());
    spreads.push_back(judge(kind, members));
  }
  return spreads;
}

}  // namespace kiln
