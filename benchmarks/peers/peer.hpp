#pragma once

#include <fmt/format.h>

#include <memory>
#include <span>

#include "backends/cpu/pages.hpp"
#include "simd/rows.hpp"
#include "system/clock.hpp"

namespace kiln::peer {

/// Full-mantissa values on huge pages, as kiln has them.
inline std::unique_ptr<Buffer> random_doubles(std::size_t count, u64 key) {
  auto pages = std::make_unique<cpu::Pages>(count * sizeof(double));
  simd::fill_row({key}, std::span(pages->host<double>(), count));
  return pages;
}

/// Runs `once` to warm up and then for `seconds`, and prints the work done per second.
template <class Once>
void print_rate(double work, double seconds, Once once) {
  once();
  const double began = now();
  double done = 0;
  do {
    once();
    done += work;
  } while (now() - began < seconds);
  fmt::print("{}\n", done / (now() - began));
}

}  // namespace kiln::peer
