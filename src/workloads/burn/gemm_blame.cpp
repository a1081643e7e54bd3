#include "workloads/burn/gemm_blame.hpp"

#include <fmt/format.h>

#include "workloads/burn/mismatch.hpp"

namespace kiln::burn {
namespace {

std::string element_name(const Tile& tile, std::size_t row, std::size_t column) {
  return fmt::format("C[{},{}]", tile.rows.first + row, tile.columns.first + column);
}

u64 unfolded(u64 value) {
  const u64 guess = value - (value >> 52);
  return folded(guess) == value ? guess : value - (guess >> 52);
}

}  // namespace

// If they differ in one element, the weighted sums differ by its row's weight times as much as
// the plain ones.
template <class T>
Mismatch locate(const Tile& tile, simd::Matrix<const T> c, const Sums& own, const Sums& other) {
  const std::size_t column = own.first_difference(other);
  const u64 change = other.plain[column] - own.plain[column];
  for (std::size_t row = 0; row < c.rows; ++row) {
    if (change * row_weight(row) != other.weighted[column] - own.weighted[column]) continue;
    const u64 here = bits_of(c(row, column));
    return {element_name(tile, row, column), here, unfolded(folded(here) + change), sizeof(T), {}};
  }
  return mismatch(fmt::format("the checksum of C[{}:{},{}]", tile.rows.first, tile.rows.last,
                              tile.columns.first + column),
                  own.weighted[column], other.weighted[column], std::nullopt);
}

template <class T>
std::optional<Mismatch> check_elements(const MadeTile<T>& made, Range rows, Range columns,
                                       Lane& lane) {
  const Tile& tile = made.tile;
  Reference<T> reference(made.operands, made.blocking,
                         {tile.columns.first + columns.first, tile.columns.first + columns.last});
  for (std::size_t row = rows.first; row < rows.last && !lane.overdue(); ++row) {
    const std::vector<T> right = reference.row(tile.rows.first + row);
    if (const auto j = first_difference<T>(right, &made.c(row, columns.first))) {
      return mismatch(fmt::format("{} is wrong in {}", element_name(tile, row, columns.first + *j),
                                  made.operands.round_name()),
                      right[*j], made.c(row, columns.first + *j), lane.index());
    }
    lane.beat();
  }
  return std::nullopt;
}

template <class T>
Mismatch explain_difference(const MadeTile<T>& made, const Sums& own, const Sums& other,
                            std::optional<std::size_t> other_lane, Lane& lane) {
  const std::size_t column = own.first_difference(other);
  if (auto wrong = check_elements(made, {0, made.c.rows}, {column, column + 1}, lane))
    return *wrong;
  Mismatch found = locate(made.tile, made.c, own, other);
  if (lane.overdue() || !other_lane) {
    std::swap(found.expected, found.got);
    found.message += fmt::format(" is not as expected in {}", made.operands.round_name());
    return found;
  }
  found.message += fmt::format(" is wrong in {}", made.operands.round_name());
  found.lane = other_lane;
  return found;
}

template <class T>
Mismatch explain_change(const Tile& tile, simd::Matrix<const T> c, const Sums& now,
                        const Sums& before) {
  Mismatch found = locate(tile, c, now, before);
  std::swap(found.expected, found.got);
  found.message += " changed in memory after it was checked";
  return found;
}

template std::optional<Mismatch> check_elements(const MadeTile<double>&, Range, Range, Lane&);
template std::optional<Mismatch> check_elements(const MadeTile<float>&, Range, Range, Lane&);
template Mismatch explain_difference(const MadeTile<double>&, const Sums&, const Sums&,
                                     std::optional<std::size_t>, Lane&);
template Mismatch explain_difference(const MadeTile<float>&, const Sums&, const Sums&,
                                     std::optional<std::size_t>, Lane&);
template Mismatch locate(const Tile&, simd::Matrix<const double>, const Sums&, const Sums&);
template Mismatch locate(const Tile&, simd::Matrix<const float>, const Sums&, const Sums&);
template Mismatch explain_change(const Tile&, simd::Matrix<const double>, const Sums&, const Sums&);
template Mismatch explain_change(const Tile&, simd::Matrix<const float>, const Sums&, const Sums&);

}  // namespace kiln::burn
