#include "workloads/burn/gemm_store.hpp"

#include <fmt/format.h>

#include "workloads/burn/mismatch.hpp"

namespace kiln::burn {

template <class T>
OperandStore<T>::OperandStore(const GemmLayout& layout, Queue& queue)
    : m_layout(layout),
      m_a(queue.allocate(layout.side() * layout.stride_of_a() * sizeof(T), Placement::device)),
      m_b(queue.allocate(layout.side() * layout.side() * sizeof(T), Placement::device)) {}

template <class T>
simd::Matrix<const T> OperandStore<T>::a(const Tile& tile) const {
  return {m_a->template host<T>() + tile.rows.first * m_layout.stride_of_a(), tile.rows.size(),
          m_layout.side(), m_layout.stride_of_a()};
}

template <class T>
simd::Matrix<const T> OperandStore<T>::b(const Tile& tile) const {
  return {m_b->template host<T>() + tile.columns.first * m_layout.side(), m_layout.side(),
          tile.columns.size(), tile.columns.size()};
}

template <class T>
OperandStore<T>::Share::Share(const OperandStore& store, Window window, std::size_t part,
                              std::size_t parts)
    : m_store(store), m_rows_of_a(store.m_layout.rows(window.blocks).share(part, parts)) {
  const std::size_t side = store.m_layout.side();
  m_rows_of_b = Range{window.strips.first * side, window.strips.last * side}.share(part, parts);
}

template <class T>
typename OperandStore<T>::Piece OperandStore<T>::Share::operator[](std::size_t index) const {
  const GemmLayout& layout = m_store.m_layout;
  if (index < m_rows_of_a.size()) {
    const std::size_t row = m_rows_of_a.first + index;
    T* start = m_store.m_a->template host<T>() + row * layout.stride_of_a();
    return {{start, layout.side()}, true, row, 0};
  }
  const std::size_t number = m_rows_of_b.first + index - m_rows_of_a.size();
  const Range columns = layout.columns(number / layout.side());
  const std::size_t row = number % layout.side();
  T* start = m_store.m_b->template host<T>() + columns.first * layout.side() + row * columns.size();
  return {{start, columns.size()}, false, row, columns.first};
}

template <class T>
void OperandStore<T>::generate(const Operands& operands, const Piece& piece) {
  if (piece.of_a) {
    operands.fill_a(piece.row, piece.elements);
  } else {
    operands.fill_b(piece.row, piece.first_column, piece.elements);
  }
}

template <class T>
std::optional<Mismatch> OperandStore<T>::audit(const Operands& operands, const Piece& piece,
                                               std::vector<T>& spare) {
  Piece right = piece;
  right.elements = std::span(spare).first(piece.elements.size());
  generate(operands, right);
  const auto column = first_difference<T>(right.elements, piece.elements.data());
  if (!column) return std::nullopt;
  return mismatch(fmt::format("{}[{},{}] changed in memory", piece.of_a ? 'A' : 'B', piece.row,
                              piece.first_column + *column),
                  right.elements[*column], piece.elements[*column], std::nullopt);
}

template class OperandStore<double>;
template class OperandStore<float>;

}  // namespace kiln::burn
