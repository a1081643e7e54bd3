#pragma once

#include <vector>

#include "record/record.hpp"

namespace kiln {

/// The value that `share` of the values lie below. There is at least one value.
double quantile(std::vector<double> values, double share);

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

/// The median distance from the median, scaled to a normal distribution's standard deviation.
double robust_deviation(std::vector<double> values);

Summary summarize(const std::vector<double>& values);

/// At most `count` of the values, evenly spread and in order.
std::vector<double> thinned(const std::vector<double>& values, std::size_t count);

}  // namespace kiln
