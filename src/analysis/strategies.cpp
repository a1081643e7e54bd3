#include "analysis/strategies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/statistics.hpp"

namespace kiln {
namespace {

std::string param(const Result& result, const char* axis) {
  return result.params.contains(axis) ? to_text(result.params.at(axis)) : "";
}

double total_of(const Result* result) {
  return result->seconds ? result->seconds->median : INFINITY;
}

std::string way_of(const Result& result) {
  return fmt::format("strategy={} with feed={}", param(result, "strategy"), param(result, "feed"));
}

// Within 5%, or so near that the middle halves of their samples overlap.
bool tie(const Result& best, const Result& other) {
  if (total_of(&other) < 1.05 * total_of(&best)) return true;
  return !best.samples.empty() && !other.samples.empty() &&
         quantile(best.samples, 0.75) >= quantile(other.samples, 0.25);
}

std::string sentence_on(const Ranking& timed) {
  const Result& best = *timed[0];
  if (timed.size() == 1) return way_of(best) + " was the only way measured";
  const auto other = std::ranges::find_if(
      timed, [&](const Result* one) { return param(*one, "strategy") != param(best, "strategy"); });
  const Result& rival = other != timed.end() ? **other : *timed[1];
  if (tie(best, rival)) return fmt::format("{} and {} tie", way_of(best), way_of(rival));
  return fmt::format("the best is {}, {:.2f}× as fast as {}", way_of(best),
                     total_of(&rival) / total_of(&best), way_of(rival));
}

}  // namespace

std::vector<Ranking> rank_strategies(const std::vector<const Result*>& results) {
  std::map<std::pair<std::string, Params>, Ranking> alike;
  for (const Result* result : results) {
    Params rest = result->params;
    rest.erase("strategy");
    rest.erase("feed");
    if (result->status != Status::skipped) alike[{result->device, rest}].push_back(result);
  }
  std::vector<Ranking> rankings;
  for (auto& entry : alike)
    std::ranges::stable_sort(rankings.emplace_back(std::move(entry.second)), {}, total_of);
  return rankings;
}

std::vector<std::string> strategy_advice(const std::vector<Ranking>& rankings,
                                         const Record& record) {
  std::map<std::string, Ranking> chosen;
  const auto weight = [](const Ranking& ranking) {
    return std::tuple(ranking.size(), param(*ranking[0], "reuse") != "yes",
                      param(*ranking[0], "impl") != "loop", total_of(ranking[0]));
  };
  for (Ranking timed : rankings) {
    std::erase_if(timed, [](const Result* result) {
      return !result->seconds || result->seconds->median <= 0;
    });
    if (timed.empty()) continue;
    Ranking& own = chosen[timed[0]->device];
    if (own.empty() || weight(timed) > weight(own)) own = timed;
  }
  std::vector<std::string> sentences;
  for (const auto& [id, timed] : chosen) {
    const DeviceInfo* device = record.device(id);
    sentences.push_back(
        fmt::format("On {}{}, {}{}.", id, device != nullptr ? " (" + device->name + ")" : "",
                    sentence_on(timed),
                    device != nullptr && device->runs_on_host
                        ? "; this device is a CPU, so the advice does not carry over to a GPU"
                        : ""));
  }
  return sentences;
}

}  // namespace kiln
