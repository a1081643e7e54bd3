#include "workloads/burn/device_operands.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>

#include "workloads/burn/mismatch.hpp"

namespace kiln::burn {
namespace {

#include "workloads/burn/narrow.kernel.h"

u32 fraction_bits(Type type) {
  constexpr std::array<u32, 6> bits{52, 23, 10, 10, 7, 3};
  return bits.at(static_cast<std::size_t>(type));
}

Operands exact_operands(Type type, u64 key, std::size_t side) {
  if (type == Type::f64) return Operands::exact<double>(key, side);
  Operands operands = Operands::exact<float>(key, side);
  if (type == Type::f32) return operands;
  operands.anchored = false;
  // Tensor cores sum fp8 in about 13 bits before they add to the f32 total.
  operands.integer_bits = std::min(operands.integer_bits, type == Type::fp8 ? 1U : 7U);
  return operands;
}

// The error of a sum of products, as a share of the sum of their magnitudes: n·u / (1 - n·u) for a
// unit roundoff u. Tensor cores cut where others round, and align their terms first.
double error_bound(Type type, std::size_t terms) {
  const double roundoff = type == Type::f64 ? 0x1p-53 : (type == Type::f32 ? 0x1p-24 : 0x1p-22);
  const double first_order = static_cast<double>(terms + 1) * roundoff;
  const double short_sums =
      type == Type::fp8 ? static_cast<double>(std::min<std::size_t>(terms, 128)) * 0x1p-12 : 0;
  // The host's own sum, in long double, is within another 2^-11 of that.
  return 1.001 * first_order / (1 - first_order) + short_sums;
}

}  // namespace

OperandSet::OperandSet(Type type, u64 key, std::size_t side, bool exact)
    : m_type(type), m_operands(exact ? exact_operands(type, key, side) : Operands{key, side}) {}

Sums OperandSet::expected_sums(Lane& lane) const {
  constexpr std::size_t width = 1024;
  const Range all{0, m_operands.side};
  Sums of_a(all.size());
  Sums sums;
  for (std::size_t i = 0; i * width < all.size(); ++i, lane.beat())
    m_operands.sum_a(all, all.piece(i, width), of_a);
  for (std::size_t i = 0; i * width < all.size(); ++i, lane.beat()) {
    const Sums part = m_operands.sum_product(of_a, all.piece(i, width));
    sums.plain.insert(sums.plain.end(), part.plain.begin(), part.plain.end());
    sums.weighted.insert(sums.weighted.end(), part.weighted.begin(), part.weighted.end());
  }
  (m_type == Type::f64 ? add_anchor<double> : add_anchor<float>)(sums, all.size());
  return sums;
}

i32 OperandSet::anchor(bool of_a) const {
  if (!m_operands.anchored) return 0;
  return of_a ? anchor_of_a(fraction_bits(m_type)) : anchor_of_b(fraction_bits(m_type));
}

double OperandSet::value(bool of_a, std::size_t row, std::size_t column) const {
  if (m_operands.anchored && (of_a ? column : row) == 0) return anchor(of_a);
  const u32 word =
      random_word((of_a ? m_operands.row_of_a(row, 0) : m_operands.row_of_b(row, 0)).key,
                  static_cast<u32>(column));
  if (m_operands.is_exact()) return small_integer(word, m_operands.integer_bits);
  return m_type == Type::f64 ? std::bit_cast<double>(full_f64_bits(word))
                             : full_narrow_value(word, fraction_bits(m_type));
}

u64 OperandSet::stored_bits(bool of_a, std::size_t row, std::size_t column) const {
  if (std::max(row, column) >= m_operands.side) return 0;
  const double number = value(of_a, row, column);
  if (m_type == Type::f64) return bits_of(number);
  return narrowed(static_cast<float>(number), fraction_bits(m_type),
                  static_cast<u32>(size_of(m_type)));
}

template <class T>
std::optional<Mismatch> OperandSet::check(std::span<const T> got, std::size_t first_row,
                                          std::size_t column, Lane& lane) const {
  std::vector<double> b(m_operands.side);
  for (std::size_t k = 0; k < b.size(); ++k) b[k] = value(false, k, column);
  const double bound = m_operands.is_exact() ? 0 : error_bound(m_type, b.size());
  for (std::size_t i = 0; i < got.size() && !lane.overdue(); ++i, lane.beat()) {
    long double sum = 0;
    long double magnitude = 0;
    for (std::size_t k = 0; k < b.size(); ++k) {
      const long double term = static_cast<long double>(value(true, first_row + i, k)) * b[k];
      sum += term;
      magnitude += std::abs(term);
    }
    if (std::abs(got[i] - sum) <= bound * magnitude) continue;
    return mismatch(
        fmt::format("C[{},{}] is wrong in {}{}", first_row + i, column, m_operands.round_name(),
                    bound > 0 ? ", beyond the error bound" : ""),
        static_cast<T>(sum), got[i], lane.index());
  }
  return std::nullopt;
}

template std::optional<Mismatch> OperandSet::check(std::span<const double>, std::size_t,
                                                   std::size_t, Lane&) const;
template std::optional<Mismatch> OperandSet::check(std::span<const float>, std::size_t, std::size_t,
                                                   Lane&) const;

OperandWriter::OperandWriter(Lane& lane, const Setting& setting, std::size_t stride, bool a_by_rows)
    : m_lane(lane),
      m_type(setting.step.type),
      m_stride(stride),
      m_a_by_rows(a_by_rows),
      m_lines_at_once(std::clamp<std::size_t>(
          (setting.device.runs_on_host ? 1 << 24 : 1 << 29) / stride, 1, stride)),
      m_kernel(lane.queue(), product_program("operand", m_type), setting.device),
      m_found(lane.queue().allocate(m_lines_at_once * sizeof(u64), Placement::device)) {}

void OperandWriter::write(const OperandSet& set, bool is_a, Buffer& matrix) {
  run(set, is_a, matrix, false);
}

void OperandWriter::audit(const OperandSet& set, bool is_a, Buffer& matrix) {
  run(set, is_a, matrix, true);
}

void OperandWriter::run(const OperandSet& set, bool is_a, Buffer& matrix, bool audits) {
  const Operands& operands = set.operands();
  for (std::size_t first = 0; first < m_stride && !(audits && m_lane.overdue());
       first += m_lines_at_once) {
    const std::size_t lines = std::min(m_lines_at_once, m_stride - first);
    const u64 nonce = derive(1, ++m_launches);
    m_kernel(lines,
             {matrix, *m_found, nonce, is_a ? operands.key_of_a() : operands.key_of_b(),
              static_cast<u32>(operands.side), static_cast<u32>(m_stride), static_cast<u32>(first),
              u32{is_a && m_a_by_rows}, u32{is_a}, set.anchor(is_a), operands.integer_bits,
              fraction_bits(m_type), static_cast<u32>(size_of(m_type)), u32{audits}});
    std::vector<u64> found(audits ? lines : 0);
    if (audits) m_lane.queue().download(found.data(), *m_found, 0, lines * sizeof(u64));
    if (audits || lines < m_stride) m_lane.queue().finish();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != nonce) m_lane.fault([&] { return explain(set, is_a, matrix, first + i); });
    }
    m_lane.beat();
  }
}

Mismatch OperandWriter::explain(const OperandSet& set, bool is_a, const Buffer& matrix,
                                std::size_t line) {
  const std::size_t bytes = size_of(m_type);
  std::vector<u8> held(m_stride * bytes);
  m_lane.queue().download(held.data(), matrix, line * held.size(), held.size());
  m_lane.queue().finish();
  for (std::size_t i = 0; i < m_stride; ++i) {
    const auto [row, column] = is_a && m_a_by_rows ? std::pair(line, i) : std::pair(i, line);
    u64 got = 0;
    std::memcpy(&got, &held[i * bytes], bytes);
    if (const u64 right = set.stored_bits(is_a, row, column); got != right) {
      return {fmt::format("{}[{},{}] changed in memory", is_a ? 'A' : 'B', row, column),
              right,
              got,
              bytes,
              {}};
    }
  }
  return {
      fmt::format("the audit of {} misread it, or was left out", is_a ? 'A' : 'B'), 0, 0, 0, {}};
}

}  // namespace kiln::burn
