#include "workloads/burn/gemm_data.hpp"

#include <bit>
#include <limits>

#include "workloads/burn/soft_float.hpp"

namespace kiln::burn {
namespace {

template <class T>
constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr T anchor = u64{3} << (mantissa_bits<T> - 1);

}  // namespace

std::size_t Sums::first_difference(const Sums& other) const {
  std::size_t column = 0;
  while (plain[column] == other.plain[column] && weighted[column] == other.weighted[column])
    ++column;
  return column;
}

template <class T>
Operands Operands::exact(u64 key, std::size_t side) {
  const auto room = static_cast<u32>(mantissa_bits<T> - 1) - static_cast<u32>(std::bit_width(side));
  return {key, side, room / 2, true};
}

template <class T>
void Operands::fill_a(std::size_t row, std::span<T> out) const {
  simd::fill_row(row_of_a(row, 0), out);
  if (anchored) out[0] = static_cast<T>(anchor_of_a(mantissa_bits<T>));
}

template <class T>
void Operands::fill_b(std::size_t row, std::size_t first, std::span<T> out) const {
  if (anchored && row == 0) {
    std::fill(out.begin(), out.end(), static_cast<T>(anchor_of_b(mantissa_bits<T>)));
  } else {
    simd::fill_row(row_of_b(row, first), out);
  }
}

void Operands::sum_a(Range rows, Range part, Sums& sums) const {
  // In pieces that the L1 cache holds.
  constexpr std::size_t width = 1024;
  for (std::size_t index = 0; index * width < part.size(); ++index) {
    const Range piece = part.piece(index, width);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      simd::add_integers(row_of_a(rows.first + i, piece.first), 1, row_weight(i), sums.view(piece));
    }
  }
}

Sums Operands::sum_product(const Sums& of_a, Range columns) const {
  Sums sums(columns.size());
  for (std::size_t k = anchored ? 1 : 0; k < side; ++k) {
    simd::add_integers(row_of_b(k, columns.first), of_a.plain[k], of_a.weighted[k], sums.view());
  }
  return sums;
}

template <class T>
void add_anchor(Sums& sums, std::size_t rows) {
  u64 weights = 0;
  for (std::size_t i = 0; i < rows; ++i) weights += row_weight(i);
  const u64 each = folded(bits_of(anchor<T>));
  for (u64& sum : sums.plain) sum += each * rows;
  for (u64& sum : sums.weighted) sum += each * weights;
}

template <class T>
Reference<T>::Reference(const Operands& operands, const simd::GemmBlocking& blocking, Range columns)
    : m_operands(operands),
      m_blocking(blocking),
      m_width(columns.size()),
      m_a(operands.side),
      m_b(operands.side * m_width) {
  for (std::size_t k = 0; k < operands.side; ++k) {
    operands.fill_b(k, columns.first, std::span(m_b).subspan(k * m_width, m_width));
  }
}

template <class T>
std::vector<T> Reference<T>::row(std::size_t index) {
  m_operands.fill_a(index, std::span(m_a));
  const auto add = [](T x, T y) { return soft_fma(x, T{1}, y); };
  std::vector<T> totals(m_width);
  std::vector<T> sums;
  for (std::size_t first = 0; first < m_a.size(); first += m_blocking.depth) {
    sums.assign(m_width, T{0});
    for (std::size_t k = first; k < std::min(first + m_blocking.depth, m_a.size()); ++k) {
      for (std::size_t j = 0; j < m_width; ++j) {
        const T b = m_b[k * m_width + j];
        sums[j] = m_blocking.fused ? soft_fma(m_a[k], b, sums[j])
                                   : add(soft_fma(m_a[k], b, -T{0}), sums[j]);
      }
    }
    for (std::size_t j = 0; j < m_width; ++j) totals[j] = add(totals[j], sums[j]);
  }
  return totals;
}

template Operands Operands::exact<double>(u64, std::size_t);
template Operands Operands::exact<float>(u64, std::size_t);
template void Operands::fill_a(std::size_t, std::span<double>) const;
template void Operands::fill_a(std::size_t, std::span<float>) const;
template void Operands::fill_b(std::size_t, std::size_t, std::span<double>) const;
template void Operands::fill_b(std::size_t, std::size_t, std::span<float>) const;
template void add_anchor<double>(Sums&, std::size_t);
template void add_anchor<float>(Sums&, std::size_t);
template class Reference<double>;
template class Reference<float>;

}  // namespace kiln::burn
