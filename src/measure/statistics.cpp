#include "measure/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kiln {

double quantile(std::vector<double> values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

double robust_deviation(std::vector<double> values) {
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return 1.4826 * median(std::move(values));
}

Summary summarize(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const auto [min, max] = std::minmax_element(values.begin(), values.end());
  const double mean =
      std::clamp(std::accumulate(values.begin(), values.end(), 0.0) / count, *min, *max);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {median(values), *min, *max, mean, count > 1 ? std::sqrt(squares / (count - 1)) : 0};
}

std::vector<double> thinned(const std::vector<double>& values, std::size_t count) {
  if (values.size() <= count) return values;
  std::vector<double> kept;
  for (std::size_t i = 0; i < count; ++i) kept.push_back(values[i * values.size() / count]);
  return kept;
}

}  // namespace kiln
