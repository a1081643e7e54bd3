#include "workloads/tensor/gather.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::tensor {
namespace {

// Moves the dimension that lengthens the operand's run from `rest` to `run`.
bool lengthen(Dims& run, Dims& rest, Operand operand) {
  const auto next = std::find_if(rest.begin(), rest.end(), [&](const Dim& dim) {
    return dim.strides[operand] == volume(run);
  });
  if (next == rest.end()) return false;
  run.push_back(*next);
  rest.erase(next);
  return true;
}

// The fewest windows that hold all of the offsets, at multiples of `unit`.
std::vector<std::size_t> starts_at(Offsets offsets, std::size_t lanes, std::size_t unit) {
  std::vector<std::size_t> starts(offsets.begin(), offsets.end());
  std::sort(starts.begin(), starts.end());
  std::size_t count = 0;
  for (const std::size_t offset : starts) {
    if (count == 0 || offset >= starts[count - 1] + lanes) starts[count++] = offset / unit * unit;
  }
  starts.resize(count);
  return starts;
}

std::vector<std::size_t> starts_of(Offsets offsets, std::size_t lanes) {
  const auto aligned = starts_at(offsets, lanes, lanes);
  const auto anywhere = starts_at(offsets, lanes, 1);
  return aligned.size() == anywhere.size() ? aligned : anywhere;
}

}  // namespace

Gather::Gather(const Dims& tile, std::size_t element_bytes, std::size_t bytes_ahead)
    : m_bytes(element_bytes), m_ahead(bytes_ahead), m_movers(movers(element_bytes)) {
  Dims rest = tile;
  for (Dim& dim : rest) dim.strides[of_y] = 0;
  rest = in_order_of(rest, of_z);
  if (rest[0].strides[of_x] <= 1 && rest[0].strides[of_z] == 1 &&
      rest[0].size >= 2 * m_movers.lanes) {
    m_row = rest[0];
    rest.erase(rest.begin());
  } else if (!plan_squares(rest)) {
    plan_run(rest);
  }
  m_outer_from = offsets_of(rest, of_x);
  m_outer_to = offsets_of(rest, of_z);
  const Dims source = in_order_of(tile, of_x);
  m_is_interleaved = m_ahead > 0 && m_shuffle.depth > 1 && m_outer_to.size() > 1 &&
                     even_dims(source, of_x, 1) == source.size();
}

bool Gather::plan_squares(Dims& rest) {
  Dims left = rest;
  Dims rows;
  Dims columns;
  while (volume(rows) <= volume(columns)
             ? lengthen(rows, left, of_z) || lengthen(columns, left, of_x)
             : lengthen(columns, left, of_x) || lengthen(rows, left, of_z)) {
  }
  // A square that is mostly empty, or whose rows are all one, costs more than windows do.
  const std::size_t lanes = m_movers.lanes;
  const std::size_t filled = std::min(volume(rows), lanes) * std::min(volume(columns), lanes);
  const bool repeats = !rows.empty() && rows[0].strides[of_x] == 0;
  if (repeats || std::min(volume(rows), volume(columns)) < 2 || 8 * filled <= 3 * lanes * lanes)
    return false;
  m_rows = offsets_of(rows, of_x);
  m_columns = offsets_of(columns, of_z);
  rest = left;
  return true;
}

void Gather::plan_run(Dims& rest) {
  Dims run;
  while (volume(run) < 256 && lengthen(run, rest, of_z)) {
  }
  m_rows = offsets_of(run, of_x);

  if (run.size() == 1) m_stride = run[0].strides[of_x];
  if (!run.empty()) plan_windows(run);
}

void Gather::plan_windows(const Dims& run) {
  const std::size_t lanes = m_movers.lanes;
  // The outermost dimension repeats what those inside it do.
  const std::size_t inner = m_rows.size() / run.back().size;
  const std::size_t period = std::min(std::lcm(inner, lanes), m_rows.size());
  const auto vector_at = [&](std::size_t first) {
    return Offsets(m_rows).subspan(first, std::min(lanes, period - first));
  };
  std::size_t depth = 0;
  for (std::size_t first = 0; first < period; first += lanes) {
    depth = std::max(depth, starts_of(vector_at(first), lanes).size());
    if (2 * depth > lanes) return;
  }
  // A pattern's numbers may have 64 bits, and then the upper half is the sign.
  const std::size_t words = m_movers.index_bytes / sizeof(std::int32_t);
  for (std::size_t first = 0; first < period; first += lanes) {
    const Offsets offsets = vector_at(first);
    std::vector<std::size_t> starts = starts_of(offsets, lanes);
    starts.resize(depth, starts.back());
    for (const std::size_t start : starts) {
      std::vector<std::int32_t> pattern(lanes * words, -1);
      for (std::size_t lane = 0; lane < offsets.size(); ++lane) {
        if (offsets[lane] - start >= lanes) continue;
        pattern[lane * words + words - 1] = 0;
        pattern[lane * words] = static_cast<std::int32_t>(offsets[lane] - start);
      }
      m_windows.push_back({start, m_patterns.insert(pattern).first->data()});
    }
  }
  m_shuffle = {m_windows,
               depth,
               period / inner * run.back().strides[of_x],
               m_rows.size(),
               std::ranges::max(m_rows),
               m_ahead};
}

std::size_t Gather::spare_bytes() const {
  // Short runs with ragged ends would be mostly parts of lines.
  const std::size_t run = m_rows.size() * m_bytes;
  return run >= 1024 || run % 64 == 0 ? m_columns.size() * spare_per_column : 0;
}

void Gather::past_cache(std::byte* to, const std::byte* from, std::byte* spare) const {
  if (spare_bytes() == 0) return (*this)(to, from);
  for (std::size_t i = 0; i < m_outer_to.size(); ++i)
    m_movers.transpose_past_cache(to + m_outer_to[i] * m_bytes, from + m_outer_from[i] * m_bytes,
                                  m_rows, m_columns, spare);
}

void Gather::operator()(std::byte* to, const std::byte* from) const {
  if (m_row)
    return m_movers.rows(to, m_outer_to, from, m_outer_from, m_row->size,
                         m_row->strides[of_x] == 0);
  for (std::size_t i = 0; i < m_outer_to.size(); ++i) {
    std::byte* there = to + m_outer_to[i] * m_bytes;
    const std::byte* here = from + m_outer_from[i] * m_bytes;
    if (!m_columns.empty()) {
      m_movers.transpose(there, here, m_rows, m_columns);
    } else if (!m_windows.empty()) {
      Shuffle shuffle = m_shuffle;
      if (m_is_interleaved) shuffle.next = from + (m_outer_to.size() + i) * m_rows.size() * m_bytes;
      m_movers.shuffle(there, here, shuffle);
    } else if (m_stride > 0) {
      m_movers.stride(there, here, m_rows.size(), m_stride);
    } else {
      m_movers.gather(there, here, m_rows);
    }
  }
}

}  // namespace kiln::tensor
