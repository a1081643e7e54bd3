#pragma once

#include <set>

#include "simd/tensor/move.hpp"
#include "workloads/tensor/layout.hpp"

namespace kiln::tensor {

/// Copies a tile from any layout to one whose innermost elements lie side by side, by a plan that
/// is made once. Both sides need `slack`.
class Gather {
 public:
  /// The tile's strides of x are the source's, and those of z the destination's.
  Gather(const Dims& tile, std::size_t element_bytes);
  Gather(Gather&&) = default;
  Gather& operator=(Gather&&) = default;
  ~Gather() = default;

  void operator()(std::byte* to, const std::byte* from) const;

 private:
  /// Each takes the dimensions that it covers out of `rest`, if it suits them.
  bool plan_squares(Dims& rest);
  void plan_run(Dims& rest);

  std::size_t m_bytes;
  Movers m_movers;
  std::vector<std::size_t> m_outer_from;
  std::vector<std::size_t> m_outer_to;
  std::vector<std::size_t> m_rows;  // The source of each element of a run.
  std::vector<std::size_t> m_columns;
  std::vector<Window> m_windows;
  std::size_t m_depth = 0;
  std::set<std::vector<std::int32_t>> m_patterns;  // What the windows point to.
};

}  // namespace kiln::tensor
