// A block of B is packed into the L2 cache, and rows of A stream past it. Rows that are
// contiguous are read where they lie, so a thread needs no memory beyond that one block.
#include "simd/gemm.hpp"

#include <algorithm>
#include <array>

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {

using std::size_t;

// The tile's sums, a row of B and an element of A must fit in the vector registers.
constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr size_t tile_rows = has_32_registers ? 8 : (HWY_NATIVE_FMA ? 6 : 4);
constexpr size_t tile_vectors = has_32_registers ? 3 : 2;

template <class T>
constexpr size_t tile_columns = tile_vectors* lanes<T>;
template <class T>
constexpr size_t line = 64 / sizeof(T);

// A and C pass through once per block of B. On AMD a non-temporal prefetch keeps them from
// evicting it. On others that hint skips the L2 cache, and the lines are lost before their use.
inline bool prefers_non_temporal() {
#if HWY_ARCH_X86
  return __builtin_cpu_is("amd") != 0;
#else
  return false;
#endif
}

template <bool non_temporal>
HWY_INLINE void fetch(const void* address) {
  __builtin_prefetch(address, 0, non_temporal ? 0 : 2);
}

template <class T>
struct Tile {
  const T* a;
  size_t a_stride;
  const T* b;  // Packed.
  T* c;
  size_t c_stride;
  size_t depth;
  bool accumulate;
  bool non_temporal;
  std::array<const T*, 2> next_a;  // Rows that later tiles need, which this one fetches.
};

template <class T, size_t vectors, bool non_temporal>
HWY_NOINLINE void multiply_tile(const Tile<T>& tile) {
  const hn::ScalableTag<T> d;
  Vector<T> sum[tile_rows][vectors];
  KILN_UNROLL
  for (size_t i = 0; i < tile_rows; ++i) {
    KILN_UNROLL
    for (size_t j = 0; j < vectors; ++j) sum[i][j] = hn::Zero(d);
  }
  const T* a[tile_rows];
  KILN_UNROLL
  for (size_t i = 0; i < tile_rows; ++i) a[i] = tile.a + i * tile.a_stride;
  const T* b = tile.b;
  const auto steps = [&](size_t count) __attribute__((always_inline)) HWY_ATTR {
    KILN_UNROLL
    for (size_t k = 0; k < count; ++k) {
      Vector<T> row[vectors];
      KILN_UNROLL
      for (size_t j = 0; j < vectors; ++j) row[j] = hn::Load(d, b + (k * vectors + j) * lanes<T>);
      KILN_UNROLL
      for (size_t i = 0; i < tile_rows; ++i) {
        const auto factor = hn::Set(d, a[i][k]);
        KILN_UNROLL
        for (size_t j = 0; j < vectors; ++j) sum[i][j] = hn::MulAdd(factor, row[j], sum[i][j]);
      }
    }
    b += count * vectors * lanes<T>;
    KILN_UNROLL
    for (size_t i = 0; i < tile_rows; ++i) {
      a[i] += count;
      // Keeps a pointer per row. GCC would else keep an offset per element, on the stack.
      asm("" : "+r"(a[i]));
    }
  };

  constexpr size_t unrolled = 8;
  const size_t rounds = tile.depth / unrolled;
  // Late enough that C is still in the L1 cache when the sums are added to it.
  const size_t fetch_c_from = rounds - std::min(rounds, tile_rows + 4);
  for (size_t round = 0; round < rounds; ++round) {
    fetch<non_temporal>(tile.next_a[0] + round * unrolled);
    fetch<non_temporal>(tile.next_a[1] + round * unrolled);
    if (const size_t row = round - fetch_c_from; row < tile_rows) {
      KILN_UNROLL
      for (size_t j = 0; j < vectors * lanes<T>; j += line<T>) {
        fetch<non_temporal>(tile.c + row * tile.c_stride + j);
      }
    }
    steps(unrolled);
  }
  for (size_t k = 0; k < tile.depth % unrolled; ++k) steps(1);

  T* c = tile.c;
  const size_t c_stride = tile.c_stride;
  const bool accumulate = tile.accumulate;
  KILN_UNROLL
  for (size_t i = 0; i < tile_rows; ++i) {
    KILN_UNROLL
    for (size_t j = 0; j < vectors; ++j) {
      T* out = c + i * c_stride + j * lanes<T>;
      hn::StoreU(accumulate ? hn::Add(hn::LoadU(d, out), sum[i][j]) : sum[i][j], d, out);
    }
  }
}

template <class T>
HWY_INLINE void multiply_tile(const Tile<T>& tile, size_t columns) {
  if (columns <= lanes<T>) return multiply_tile<T, 1, false>(tile);
  if (columns <= (tile_vectors - 1) * lanes<T>) return multiply_tile<T, 2, false>(tile);
  if (tile.non_temporal) return multiply_tile<T, tile_vectors, HWY_ARCH_X86 != 0>(tile);
  multiply_tile<T, tile_vectors, false>(tile);
}

// A tile that C's edge cuts, or whose elements are apart, is made on the side.
template <class T>
void multiply_edge(Tile<T> tile, Matrix<T> c) {
  HWY_ALIGN std::array<T, tile_rows * tile_columns<T>> side;
  const bool accumulate = tile.accumulate;
  tile.c = side.data();
  tile.c_stride = tile_columns<T>;
  tile.accumulate = false;
  multiply_tile(tile, c.columns);
  for (size_t i = 0; i < c.rows; ++i) {
    const T* sums = &side[i * tile_columns<T>];
    for (size_t j = 0; c.column_stride != 1 && j < c.columns; ++j)
      c(i, j) = accumulate ? c(i, j) + sums[j] : sums[j];
    for (size_t j = 0; c.column_stride == 1 && j < c.columns; j += lanes<T>) {
      const Partial<T> part(std::min(lanes<T>, c.columns - j));
      const auto sum = hn::Load(hn::ScalableTag<T>(), sums + j);
      part.store(accumulate ? hn::Add(part.load(&c(i, j)), sum) : sum, &c(i, j));
    }
  }
}

// One panel per tile of columns, each row of it contiguous and padded to whole vectors. Following
// each row of a complex B by i times itself turns the product into a real one of the same cost.
template <class T, size_t parts>
void pack_b(Matrix<const T> b, T* HWY_RESTRICT packed) {
  const hn::ScalableTag<T> d;
  constexpr size_t width = tile_columns<T>;
  const auto put = [&](Vector<T> value, size_t k, size_t j, size_t v, size_t padded)
      __attribute__((always_inline)) HWY_ATTR {
    T* to = packed + parts * (j * b.rows + k * padded) + v;
    hn::Store(value, d, to);
    if constexpr (parts == 2) hn::Store(times_i<T>(value), d, to + padded);
  };
  const size_t whole = b.column_stride == 1 ? b.columns / width * width : 0;
  for (size_t k = 0; k < b.rows; ++k) {
    for (size_t j = 0; j < whole; j += width) {
      KILN_UNROLL
      for (size_t v = 0; v < width; v += lanes<T>) {
        if (v % line<T> == 0 && k + 4 < b.rows) fetch<false>(&b(k + 4, j) + v);
        put(hn::LoadU(d, &b(k, j) + v), k, j, v, width);
      }
    }
  }
  for (size_t j = whole; j < b.columns; j += width) {
    const size_t columns = std::min(width, b.columns - j);
    for (size_t k = 0; k < b.rows; ++k) {
      for (size_t v = 0; v < columns; v += lanes<T>) {
        const size_t count = std::min(lanes<T>, columns - v);
        HWY_ALIGN T gathered[lanes<T>]{};
        for (size_t e = 0; b.column_stride != 1 && e < count; ++e) gathered[e] = b(k, j + v + e);
        put(Partial<T>(count).load(b.column_stride == 1 ? &b(k, j + v) : gathered), k, j, v,
            round_up(columns, lanes<T>));
      }
    }
  }
}

template <class T>
Matrix<const T> pack_a(Matrix<const T> a, T* HWY_RESTRICT packed) {
  for (size_t i = 0; i < a.rows; ++i) {
    if (a.column_stride == 1) std::copy_n(&a(i, 0), a.columns, packed + i * a.columns);
    for (size_t k = 0; a.column_stride != 1 && k < a.columns; ++k)
      packed[i * a.columns + k] = a(i, k);
  }
  std::fill(packed + a.rows * a.columns, packed + tile_rows * a.columns, T{0});
  return {packed, a.rows, a.columns, a.columns, 1};
}

template <class T>
void multiply_block(const Gemm<T>& block, bool accumulate) {
  const auto& [a, b, c, blocking, packed_b, complex] = block;
  complex ? pack_b<T, 2>(b, packed_b) : pack_b<T, 1>(b, packed_b);
  const size_t tiles = divide_up(c.columns, tile_columns<T>);
  Tile<T> tile{};
  tile.depth = a.columns;
  tile.c_stride = c.row_stride;
  tile.accumulate = accumulate;
  tile.non_temporal = prefers_non_temporal() && c.rows * a.row_stride * sizeof(T) > 16 << 20;
  for (size_t i = 0; i < c.rows; i += tile_rows) {
    const size_t rows = std::min(tile_rows, c.rows - i);
    Matrix<const T> panel = a.part(i, 0, rows, a.columns);
    const bool in_place = rows == tile_rows && a.column_stride == 1;
    if (!in_place) panel = pack_a(panel, packed_b + blocking.depth * blocking.columns);
    tile.a = panel.data;
    tile.a_stride = panel.row_stride;
    const auto next_row = [&, &a = a](size_t row) {
      const bool exists = in_place && row < tile_rows && i + tile_rows + row < a.rows;
      return exists ? &a(i + tile_rows + row, 0) : panel.data;
    };
    for (size_t index = 0, j = 0; index < tiles; ++index, j += tile_columns<T>) {
      const size_t columns = std::min(tile_columns<T>, c.columns - j);
      tile.b = packed_b + j * a.columns;
      tile.c = &c(i, j);
      tile.next_a = {next_row(index), next_row(index + tiles)};
      if (rows == tile_rows && columns % lanes<T> == 0 && c.column_stride == 1) {
        multiply_tile(tile, columns);
      } else {
        multiply_edge(tile, c.part(i, j, rows, columns));
      }
    }
  }
}

template <class T>
bool multiply(const Gemm<T>& product, const std::function<bool()>& go_on) {
  const auto& [a, b, c, blocking, scratch, complex] = product;
  for (size_t j = 0; j < c.columns; j += blocking.columns) {
    const size_t columns = std::min(blocking.columns, c.columns - j);
    for (size_t k = 0; k < a.columns; k += blocking.depth) {
      const size_t depth = std::min(blocking.depth, a.columns - k);
      const size_t parts = complex ? 2 : 1;
      multiply_block<T>({a.part(0, k, a.rows, depth), b.part(k / parts, j, depth / parts, columns),
                         c.part(0, j, c.rows, columns), blocking, scratch, complex},
                        k > 0);
      if (go_on && !go_on()) return false;
    }
  }
  return true;
}

bool multiply_f64(const Gemm<double>& product, const std::function<bool()>& go_on) {
  return multiply(product, go_on);
}
bool multiply_f32(const Gemm<float>& product, const std::function<bool()>& go_on) {
  return multiply(product, go_on);
}
GemmBlocking register_tile(size_t element_bytes) {
  return {.tile_rows = tile_rows,
          .tile_columns = tile_columns<u8> / element_bytes,
          .fused = HWY_NATIVE_FMA != 0};
}

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(multiply_f64);
HWY_EXPORT(multiply_f32);
HWY_EXPORT(register_tile);

template <class T>
GemmBlocking gemm_blocking(std::size_t columns, std::size_t depth, std::size_t l2_bytes) {
  GemmBlocking blocking = HWY_DYNAMIC_DISPATCH(register_tile)(sizeof(T));
  // B takes half of the L2 cache. A deeper block passes over C less often, and a wider one over A.
  const std::size_t elements = std::clamp<std::size_t>(l2_bytes, 1 << 18, 1 << 21) / 2 / sizeof(T);
  const std::size_t deepest = elements >= 1 << 17 ? 448 : (elements >= 1 << 16 ? 320 : 256);
  blocking.depth = even_piece(depth, deepest, 16);
  blocking.columns = even_piece(columns, elements / deepest, blocking.tile_columns);
  return blocking;
}

template <class T>
bool gemm(const Gemm<T>& product, const std::function<bool()>& go_on) {
  const auto& [a, b, c, blocking, scratch, complex] = product;
  if (c.rows == 0) return true;
  if (c.column_stride != 1 && c.row_stride == 1) {
    return gemm<T>({b.transposed(), a.transposed(), c.transposed(), blocking, scratch}, go_on);
  }
  if (a.columns == 0) {
    for (std::size_t i = 0; i < c.rows; ++i) {
      for (std::size_t j = 0; j < c.columns; ++j) c(i, j) = 0;
    }
  }
  if constexpr (sizeof(T) == 8) {
    return HWY_DYNAMIC_DISPATCH(multiply_f64)(product, go_on);
  } else {
    return HWY_DYNAMIC_DISPATCH(multiply_f32)(product, go_on);
  }
}

template GemmBlocking gemm_blocking<double>(std::size_t, std::size_t, std::size_t);
template GemmBlocking gemm_blocking<float>(std::size_t, std::size_t, std::size_t);
template bool gemm(const Gemm<double>&, const std::function<bool()>&);
template bool gemm(const Gemm<float>&, const std::function<bool()>&);

}  // namespace kiln::simd
#endif
