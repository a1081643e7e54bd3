#pragma once

#include <map>
#include <string>

#include "api/trial.hpp"

namespace kiln {

/// Measures a device's limits as results come to need them, each once.
class Roofs {
 public:
  explicit Roofs(Bench& bench);

  /// Sets the roof that takes longest over `work`, compute or bandwidth, and the share of it
  /// reached.
  void place(Result& result, const Work& work);

 private:
  double rate_of(const std::string& name, const Params& params);

  Bench& m_bench;
  Suite m_limits;
  std::map<std::string, double> m_rates;
};

}  // namespace kiln
