#pragma once

#include <optional>
#include <set>

#include "simd/tensor/move.hpp"
#include "workloads/tensor/layout.hpp"

namespace kiln::tensor {

/// Copies a tile from any layout to one whose innermost elements lie side by side, by a plan that
/// is made once. The source needs `slack`.
class Gather {
 public:
  /// The tile's strides of x are the source's, and those of z the destination's.
  Gather(const Dims& tile, std::size_t element_bytes, std::size_t bytes_ahead);
  Gather(Gather&&) = default;
  Gather& operator=(Gather&&) = default;
  ~Gather() = default;

  void operator()(std::byte* to, const std::byte* from) const;

  /// What `past_cache` needs, or zero if it would make ordinary stores.
  [[nodiscard]] std::size_t spare_bytes() const;
  /// The same with stores that bypass the caches.
  void past_cache(std::byte* to, const std::byte* from, std::byte* spare) const;

 private:
  void plan_windows(const Dims& run);
  /// These two take the dimensions that they cover out of `rest`.
  bool plan_squares(Dims& rest);
  void plan_run(Dims& rest);

  std::size_t m_bytes;
  std::size_t m_ahead;
  Movers m_movers;
  std::vector<std::size_t> m_outer_from;
  std::vector<std::size_t> m_outer_to;
  std::optional<Dim> m_row;         // If whole rows are copied or filled.
  std::vector<std::size_t> m_rows;  // The source of each element of a run.
  std::vector<std::size_t> m_columns;
  std::vector<Window> m_windows;
  Shuffle m_shuffle{};
  // Each run passes over the whole source, so each prefetches a part of the next tile.
  bool m_is_interleaved = false;
  std::size_t m_stride = 0;                        // If the run has one.
  std::set<std::vector<std::int32_t>> m_patterns;  // What the windows point to.
};

}  // namespace kiln::tensor
