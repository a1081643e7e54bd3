#include "analysis/fleet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "analysis/peers.hpp"
#include "kiln/error.hpp"
#include "record/reader.hpp"

namespace kiln {
namespace {

// Returns the errors of the files that could not be read.
std::vector<std::string> read_all(const std::vector<std::filesystem::path>& files,
                                  const FleetRequest& request, Census& census) {
  std::vector<std::string> errors;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const auto read = [&] {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      try {
        for_each_record(files[i], Samples::hottest, [&](const Record& record) {
          const std::lock_guard lock(mutex);
          census.add(record, request.since);
        });
      } catch (const UsageError& error) {
        const std::lock_guard lock(mutex);
        errors.emplace_back(error.what());
      }
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1;
       i < std::min<std::size_t>({std::thread::hardware_concurrency(), files.size(), 8}); ++i)
    helpers.push_back(std::async(read));
  read();
  for (std::future<void>& helper : helpers) helper.get();
  std::ranges::sort(errors);
  return errors;
}

// Ranks start within moments of each other, and a rank that comes again belongs to another start.
std::vector<Start> starts_of(std::vector<Census::Run>& runs) {
  const auto launcher = [](const Census::Run& run) {
    return std::tie(*run.job, run.local_ranks, *run.selection);
  };
  std::ranges::sort(runs, {}, [&](const Census::Run& run) {
    return std::tuple_cat(launcher(run), std::tie(run.started, run.rank, run.outcome));
  });
  std::vector<Start> starts;
  std::set<unsigned> ranks;
  for (const Census::Run& run : runs) {
    const bool joins = !starts.empty() && !is_whole(starts.back()) &&
                       launcher(run) == launcher(starts.back()[0]) &&
                       run.started.value_or(0) - starts.back()[0].started.value_or(0) <= 600 &&
                       ranks.insert(run.rank).second;
    if (joins) {
      starts.back() = {starts.back().data(), starts.back().size() + 1};
    } else {
      starts.emplace_back(&run, 1);
      ranks = {run.rank};
    }
  }
  return starts;
}

void add_own_findings(Host& host) {
  std::optional<std::int64_t> last_pass;
  std::set<std::tuple<Name, std::optional<std::int64_t>, unsigned>> in_whole_starts;
  for (const Start start : host.starts) {
    if (!is_whole(start)) continue;
    for (const Census::Run& run : start) in_whole_starts.emplace(run.job, run.started, run.rank);
    if (std::ranges::all_of(start,
                            [](const Census::Run& run) { return run.outcome == Outcome::pass; }))
      last_pass = std::max(last_pass, start[0].started);
  }
  for (const Start start : host.starts) {
    for (const Census::Run& run : start) {
      // Someone stopped that run, which says nothing against a node that has since passed.
      const bool is_redone =
          run.outcome == Outcome::interrupted && run.started && run.started < last_pass;
      for (const auto& [status, reason] : run.findings) {
        if (!is_redone || status != NodeStatus::unfinished) host.find(status, reason);
      }
    }
    const bool is_copy = in_whole_starts.contains({start[0].job, start[0].started, start[0].rank});
    if (!is_whole(start) && !is_copy)
      host.find(NodeStatus::unfinished,
                fmt::format("a rank is missing: {} of its {} ranks{} left a record", start.size(),
                            start[0].local_ranks,
                            start[0].job->empty() ? "" : " in job " + *start[0].job));
  }
}

// A record has the host's own name, which may have a domain that the scheduler's name lacks.
void apply_node_names(Census& census, const std::vector<std::string>& nodes) {
  const auto short_name = [](const std::string& name) { return name.substr(0, name.find('.')); };
  std::map<std::string, std::vector<const std::string*>> by_short_name;
  for (const std::string& node : nodes) by_short_name[short_name(node)].push_back(&node);
  for (auto& [host, runs] : std::exchange(census.hosts, {})) {
    const auto found = by_short_name.find(short_name(host));
    const bool is_it = found != by_short_name.end() && found->second.size() == 1 &&
                       (*found->second[0] == found->first || host == found->first);
    auto& all = census.hosts[is_it ? *found->second[0] : host];
    std::ranges::move(runs, std::back_inserter(all));
  }
  for (const std::string& node : nodes) census.hosts[node];
}

void tidy(std::vector<std::string>& texts) {
  constexpr std::size_t most = 12;
  std::set<std::string> seen;
  std::erase_if(texts, [&](const std::string& text) { return !seen.insert(text).second; });
  if (texts.size() <= most) return;
  texts[most] = fmt::format("and {} more", texts.size() - most);
  texts.resize(most + 1);
}

Overall overall_of(const Fleet& fleet, const Census& census) {
  Overall overall;
  std::vector<std::string> counts;
  for (std::size_t i = node_status_names.size(); i-- > 0;) {
    const auto count = std::ranges::count(fleet.nodes, static_cast<NodeStatus>(i), &Node::status);
    if (count > 0 && i > 0) overall.status = Outcome::fail;
    if (count > 0) counts.push_back(fmt::format("{} {}", count, node_status_names[i]));
  }
  overall.text = fleet.nodes.empty()
                     ? "no run is left to judge"
                     : fmt::format("{} node{}: {}", fleet.nodes.size(),
                                   fleet.nodes.size() == 1 ? "" : "s", fmt::join(counts, ", "));
  if (overall.status == Outcome::pass && (fleet.nodes.empty() || !fleet.unreadable.empty()))
    overall.status = Outcome::untested;
  if (!fleet.unreadable.empty())
    overall.text += fmt::format("; files that could not be read: {}", fleet.unreadable.size());
  for (const std::string& error : fleet.unreadable) overall.notes.push_back("unreadable: " + error);
  if (census.drills > 0) {
    std::vector<std::string> hosts(census.drilled_hosts.begin(), census.drilled_hosts.end());
    tidy(hosts);
    overall.notes.push_back(
        fmt::format("drills left out: {}, on {}", census.drills, fmt::join(hosts, ", ")));
  }
  if (census.too_old > 0)
    overall.notes.push_back(fmt::format("runs left out by --since: {}", census.too_old));
  const auto alone =
      std::ranges::count_if(fleet.spreads, [](const Spread& spread) { return !spread.limit; });
  if (alone > 0)
    overall.notes.push_back(fmt::format("measurements with no peer to be held against: {}", alone));
  return overall;
}

}  // namespace

Fleet survey(const std::vector<std::filesystem::path>& files, const FleetRequest& request) {
  Census census;
  Fleet fleet;
  fleet.unreadable = read_all(files, request, census);
  if (!request.nodes.empty()) apply_node_names(census, request.nodes);
  std::vector<Host> hosts;
  hosts.reserve(census.hosts.size());
  for (auto& [name, runs] : census.hosts) {
    Host& host = hosts.emplace_back(Host{{name}, starts_of(runs)});
    if (runs.empty())
      host.find(NodeStatus::missing, census.drilled_hosts.contains(name) ? "it reported only drills"
                                                                         : "it never reported");
    add_own_findings(host);
    std::ranges::sort(host.node.reasons);
  }
  find_shortfalls(hosts);
  fleet.spreads = find_outliers(hosts);
  for (Host& host : hosts) {
    tidy(host.node.reasons);
    tidy(host.node.notes);
    fleet.nodes.push_back(std::move(host.node));
  }
  std::ranges::stable_sort(fleet.nodes, [](const Node& a, const Node& b) {
    return strverscmp(a.host.c_str(), b.host.c_str()) < 0;
  });
  fleet.overall = overall_of(fleet, census);
  return fleet;
}

}  // namespace kiln
