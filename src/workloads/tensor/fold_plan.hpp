// How a reduction on the CPU is cut into tiles, and which loop takes each of them.
#pragma once

#include "simd/tensor/fold.hpp"
#include "workloads/tensor/gather.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

enum class FoldWay : std::uint8_t {
  rows,
  columns,
  groups,
  widened  ///< `slack` short rows are taken as one, and come apart in the end.
};

/// How tiles of one size are done.
struct FoldPlan {
  std::size_t outputs = 0;
  std::size_t inputs = 0;
  FoldWay way = FoldWay::columns;
  std::size_t stride = 0;
  std::size_t width = 0;
  std::size_t next_group = 0;
  std::optional<Gather> gather;  ///< If no loop takes the tile as it lies.
  std::size_t buffered = 0;      ///< Elements, between the loops.
  std::vector<Place> order;
  /// One of these two takes the outputs to z, unless they lie there side by side.
  std::optional<Gather> spread;
  std::vector<std::size_t> scattered;
};

/// The reduced dimensions come first.
Tiling fold_tiling(const Problem& problem, std::size_t threads);

FoldPlan plan_fold(const Dims& tile, const Problem& problem, std::size_t ahead);

}  // namespace kiln::tensor
