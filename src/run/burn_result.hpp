#pragma once

#include <vector>

#include "api/crew.hpp"
#include "record/record.hpp"
#include "workloads/burn/step.hpp"

namespace kiln {

/// A step's result with only its name, device and parameters.
Result blank_result(const burn::Step& step, const DeviceInfo& device);

Rates rates_of(const burn::Step& step, double work_per_second);

/// Cuts a run into windows of a second, and keeps the rate of each.
class Meter {
 public:
  /// The rate of the window that ends now, if one does. A `last` one may be half as long.
  std::optional<double> read(const Crew& crew, bool last);
  [[nodiscard]] const std::vector<double>& rates() const { return m_rates; }
  [[nodiscard]] double best() const { return m_best; }

 private:
  double m_time = 0;
  double m_work = 0;
  double m_best = 0;
  std::vector<double> m_rates;
};

/// The result of a crew that has finished. `peak` is the device's own limit, where it is known.
Result burn_result(const burn::Step& step, const DeviceInfo& device, const Crew& crew,
                   const Meter& meter, double peak);

}  // namespace kiln
