// From column sums that differ to the element, its values, and who made it.
#pragma once

#include <optional>

#include "workloads/burn/gemm_data.hpp"
#include "workloads/burn/gemm_layout.hpp"

namespace kiln::burn {

/// A tile as one lane has just made it.
template <class T>
struct MadeTile {
  Tile tile;
  simd::Matrix<const T> c;
  const Operands& operands;
  const simd::GemmBlocking& blocking;
};

/// Compares `columns` of one row, both counted within the tile, with integer arithmetic.
template <class T>
std::optional<Mismatch> check_elements(const MadeTile<T>& made, Range rows, Range columns,
                                       Lane& lane);

/// `other` are the sums that the tile should have had, made by `other_lane` if by any.
template <class T>
Mismatch explain_difference(const MadeTile<T>& made, const Sums& own, const Sums& other,
                            std::optional<std::size_t> other_lane, Lane& lane);

/// An element of `c` that explains its sums differing from `other`, as `expected`, and what it was
/// behind `other`, as `got`. Where no one element does, the two sums. The message is its name.
template <class T>
Mismatch locate(const Tile& tile, simd::Matrix<const T> c, const Sums& own, const Sums& other);

/// For a tile that had the sums `before` when it was checked, and has `now`.
template <class T>
Mismatch explain_change(const Tile& tile, simd::Matrix<const T> c, const Sums& now,
                        const Sums& before);

}  // namespace kiln::burn
