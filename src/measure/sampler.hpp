#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "record/record.hpp"

namespace kiln {

struct Sampling {
  std::optional<double> max_seconds;  ///< For each case.
  std::optional<std::size_t> samples;
  std::optional<std::size_t> warmup;
  bool cold = false;
};

/// How long a batch of calls took.
struct Timing {
  double host = 0;
  double device = 0;
  std::vector<double> phases{};
  double waits = 1;  ///< How often the host waited for the device.
};

/// Decides how often one case is timed, in how large batches and over how many visits.
class Sampler {
 public:
  using Batch = std::function<Timing(std::size_t calls)>;

  /// A batch lasts at least `least_seconds`, so that the clock's own cost does not count.
  Sampler(Sampling sampling, double least_seconds)
      : m_sampling(sampling), m_least_seconds(least_seconds) {}

  /// Warms up, and finds the size of a batch.
  void warm_up(const Batch& batch);
  /// Takes one visit's samples. After a long `setup_seconds` it takes all that it needs at once.
  void visit(const Batch& batch, double setup_seconds, const std::function<bool()>& stopping);
  [[nodiscard]] bool is_done() const { return m_done; }

  /// Sets the result's times, each divided by `repeats`.
  void describe(Result& result, const std::vector<std::string>& phases, std::size_t repeats) const;

 private:
  /// Enlarges the batch if one that took `seconds` was too short, and says whether it did.
  bool grow(double seconds);
  [[nodiscard]] bool has_time(double share) const;

  Sampling m_sampling;
  double m_least_seconds;
  std::size_t m_calls = 1;
  double m_spent = 0;
  double m_longest = 0;
  std::vector<Timing> m_samples;  // Of one call.
  std::vector<std::size_t> m_visit_ends;
  bool m_done = false;
};

}  // namespace kiln
