#include "measure/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "measure/statistics.hpp"
#include "system/clock.hpp"

namespace kiln {
namespace {

constexpr double usual_budget = 0.3;
constexpr std::size_t most_visits = 6;
// The median is known well enough at this relative standard error.
constexpr double enough = 0.001;

// From the quartiles, since a few wild samples say nothing of the median's error.
double relative_error(const std::vector<double>& values) {
  return 0.93 * (quantile(values, 0.75) - quantile(values, 0.25)) / median(values) /
         std::sqrt(static_cast<double>(values.size()));
}

template <class Part>
std::vector<double> parts_of(std::span<const Timing> samples, Part part) {
  std::vector<double> parts;
  for (const Timing& sample : samples) parts.push_back(std::invoke(part, sample));
  return parts;
}

template <class Part>
std::vector<double> medians_by_visit(std::span<const Timing> samples,
                                     const std::vector<std::size_t>& ends, Part part) {
  std::vector<double> medians;
  for (std::size_t first = 0; const std::size_t end : ends) {
    medians.push_back(median(parts_of(samples.subspan(first, end - first), part)));
    first = end;
  }
  return medians;
}

}  // namespace

bool Sampler::grow(double seconds) {
  if (m_sampling.cold || seconds >= m_least_seconds) return false;
  m_calls = static_cast<std::size_t>(static_cast<double>(m_calls) *
                                     std::min(10.0, 1.2 * m_least_seconds / seconds)) +
            1;
  return true;
}

void Sampler::warm_up(const Batch& batch) {
  if (m_sampling.warmup == 0U) return;
  const double first = batch(m_sampling.warmup.value_or(1)).host;
  if (m_sampling.cold || !m_visit_ends.empty() || (first > 1 && !m_sampling.warmup)) return;
  // Twice, so that one interruption does not leave the batch too small.
  for (int long_enough = 0; long_enough < 2;) {
    const double seconds = batch(m_calls).host;
    if (seconds > 100 * m_least_seconds) return;
    long_enough += grow(seconds) ? 0 : 1;
  }
}

bool Sampler::has_time(double share) const {
  // By default, a long iteration still gets three samples if that takes under two seconds.
  const bool is_owed =
      !m_sampling.max_seconds && m_samples.size() < 3 && m_spent + m_longest < 2 && share >= 1;
  return is_owed || m_spent < share * m_sampling.max_seconds.value_or(usual_budget);
}

void Sampler::visit(const Batch& batch, double setup_seconds,
                    const std::function<bool()>& stopping) {
  const bool at_once =
      setup_seconds + m_longest > m_sampling.max_seconds.value_or(usual_budget) / 2;
  const double share = at_once ? 1 : static_cast<double>(m_visit_ends.size() + 1) / most_visits;
  const std::size_t first = m_samples.size();
  const auto wants_more = [&] {
    if (m_sampling.samples)
      return static_cast<double>(m_samples.size()) <
             share * static_cast<double>(*m_sampling.samples) - 1e-6;
    const auto own = std::span(m_samples).subspan(first);
    return has_time(share) &&
           (own.size() % 256 != 0 || relative_error(parts_of(own, &Timing::host)) > enough);
  };
  do {
    const double began = now();
    Timing& sample = m_samples.emplace_back(batch(m_calls));
    m_spent += now() - began;
    m_longest = std::max(m_longest, sample.host);
    const auto calls = static_cast<double>(m_calls);
    // With no warm-up, or one that a compiler drew out, the batch finds its size here.
    grow(2 * sample.host);
    sample.host /= calls;
    sample.device /= calls;
    sample.waits /= calls;
    for (double& phase : sample.phases) phase /= calls;
  } while (wants_more() && !stopping());
  m_visit_ends.push_back(m_samples.size());

  if (m_sampling.samples) {
    m_done = m_samples.size() >= *m_sampling.samples;
    return;
  }
  const bool steady =
      m_visit_ends.size() >= 4 &&
      relative_error(medians_by_visit(m_samples, m_visit_ends, &Timing::host)) < enough;
  m_done = at_once || steady || m_visit_ends.size() == most_visits || !has_time(1);
}

void Sampler::describe(Result& result, const std::vector<std::string>& phases,
                       std::size_t repeats) const {
  const double on_host = median(parts_of(m_samples, &Timing::host));
  const double on_device = median(parts_of(m_samples, &Timing::device));
  // The host's time has the waits for the device in it. Far more than that is work which the
  // device's clock did not see, on another queue perhaps.
  const double wait = median(parts_of(m_samples, &Timing::waits)) * 2e-4;
  const bool agrees =
      on_device > 0 && on_device < 1.1 * on_host && on_device > 0.5 * on_host - wait;
  if (!agrees)
    result.notes.emplace_back("timed by the host's clock, since the device's disagreed with it");
  const auto seconds = [&](const Timing& sample) {
    return (agrees && sample.device > 0 ? sample.device : sample.host) /
           static_cast<double>(repeats);
  };
  const auto times = parts_of(m_samples, seconds);
  result.seconds = summarize(times);
  result.samples = thinned(times, 100);
  result.round_medians = medians_by_visit(m_samples, m_visit_ends, seconds);
  result.counters["samples"] = static_cast<double>(times.size());
  result.counters["batch"] = static_cast<double>(m_calls * repeats);
  // Medians do not add up, so each phase gets its share of the median total.
  std::vector<double> medians;
  for (std::size_t i = 0; i < phases.size(); ++i) {
    medians.push_back(
        median(parts_of(m_samples, [&](const Timing& sample) { return sample.phases[i]; })));
  }
  const double total = std::accumulate(medians.begin(), medians.end(), 0.0);
  for (std::size_t i = 0; i < phases.size(); ++i)
    result.phases[phases[i]] = medians[i] / total * result.seconds->median;
}

}  // namespace kiln
