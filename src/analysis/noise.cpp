#include "analysis/noise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/statistics.hpp"

namespace kiln {
namespace {

// Fewer cases than this say too little of the machine.
constexpr std::size_t many = 20;

std::vector<double> logs_of(const std::vector<double>& times) {
  std::vector<double> logs;
  for (const double time : times) {
    if (time > 0) logs.push_back(std::log(time));
  }
  return logs;
}

double range_of(const std::vector<double>& logs) {
  return logs.empty() ? 0 : std::ranges::max(logs) - std::ranges::min(logs);
}

double error_of(const Result& result) {
  const std::vector<double> logs = logs_of(result.samples);
  const auto count = static_cast<double>(logs.size());
  if (logs.size() >= 5) return 3.2 * robust_deviation(logs) / std::sqrt(count);
  if (logs.size() >= 2) return range_of(logs);
  // With one time and nothing else, only a large change can be believed.
  return result.seconds->stdev > 0 ? 2 * result.seconds->stdev / result.seconds->median : 0.07;
}

// A normal distribution's deviation, from the narrowest quarter of the values. It holds while a
// quarter of the cases have not changed.
double deviation_of_the_unchanged(std::vector<double> shifts) {
  std::ranges::sort(shifts);
  double narrowest = INFINITY;
  for (std::size_t i = shifts.size() / 4; i < shifts.size(); ++i)
    narrowest = std::min(narrowest, shifts[i] - shifts[i - shifts.size() / 4]);
  return narrowest / 0.637;
}

// What the cases together show.
struct Machine {
  double common = 0;    // The shift of them all, if they clearly moved together.
  double reach_up = 0;  // How far one case may move by chance.
  double reach_down = 0;
};

Machine machine_of(const std::vector<double>& shifts, const std::vector<double>& drifts,
                   double threshold) {
  Machine machine;
  const double middle = median(shifts);
  if (shifts.size() >= 5 && std::abs(middle) > threshold &&
      std::abs(middle) > 2.5 * robust_deviation(shifts))
    machine.common = middle;
  if (shifts.size() < many) return machine;
  // As far as rounds drift apart, unless no case has moved nearly so far in the other direction.
  const double drift = 1.1 * quantile(drifts, 0.995);
  const double scatter = 2.8 * deviation_of_the_unchanged(shifts);
  machine.reach_up = std::max(scatter, std::min(drift, 4 * (middle - quantile(shifts, 0.005))));
  machine.reach_down = std::max(scatter, std::min(drift, 4 * (quantile(shifts, 0.995) - middle)));
  return machine;
}

}  // namespace

Estimate estimate_of(const std::vector<const Result*>& results) {
  std::vector<double> medians;
  std::vector<double> errors;
  for (const Result* result : results) {
    medians.push_back(result->seconds->median);
    errors.push_back(error_of(*result));
  }
  Estimate estimate{median(medians), median(errors), range_of(logs_of(medians))};
  if (results.size() >= 3) {
    // Runs are independent, as the rounds of one are not.
    estimate.drift = results.size() < 5 ? estimate.drift / 2
                                        : 6 * robust_deviation(logs_of(medians)) /
                                              std::sqrt(static_cast<double>(results.size()));
    estimate.error /= std::sqrt(static_cast<double>(results.size()));
    return estimate;
  }
  for (const Result* result : results)
    estimate.drift = std::max(estimate.drift, range_of(logs_of(result->round_medians)));
  return estimate;
}

void judge_changes(std::span<const Pair> pairs, double threshold_share) {
  if (pairs.empty()) return;
  const double threshold = std::log1p(threshold_share);
  std::vector<double> shifts;
  std::vector<double> drifts;
  for (const Pair& pair : pairs) {
    shifts.push_back(std::log(pair.after.seconds) - std::log(pair.before.seconds));
    drifts.push_back(std::max(pair.before.drift, pair.after.drift));
  }
  const Machine machine = machine_of(shifts, drifts, threshold);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto& [before, after, change] = pairs[i];
    const double shift = shifts[i];
    const double noise = std::max(drifts[i], std::hypot(before.error, after.error));
    const double reach = shift > 0 ? machine.reach_up : machine.reach_down;
    change->old_seconds = before.seconds;
    change->new_seconds = after.seconds;
    change->ratio = after.seconds / before.seconds;
    change->low = std::exp(shift - noise);
    change->high = std::exp(shift + noise);
    change->status = Shift::unsure;
    if (std::abs(shift) <= threshold) {
      if (noise <= std::max(2 * threshold, 0.1) && machine.common == 0)
        change->status = Shift::same;
      if (noise + std::abs(shift) <= threshold && reach < std::abs(machine.common))
        change->status = Shift::same;
    } else if (std::abs(shift) > std::max(noise, reach) || shift * machine.common > 0) {
      change->status = shift > 0 ? Shift::slower : Shift::faster;
      if (std::abs(shift) <= noise)
        change->reason = "noisy by itself, but most cases moved with it";
    } else if (std::abs(shift) > noise) {
      change->reason =
          fmt::format("other cases show noise of up to {:.0f}%", 100 * std::expm1(reach));
    }
  }
}

}  // namespace kiln
