// `parts` is 1 for real numbers and 2 for complex ones.
#include "simd/linear.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>

#include "kiln/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/linear.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kiln::simd::HWY_NAMESPACE {
using std::size_t;

constexpr bool many_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;

// The lanes in the last vector of `length`, from 1 to all.
template <class T>
HWY_INLINE Partial<T> last_of(size_t length) {
  return Partial<T>((length - 1) % lanes<T> + 1);
}

// Takes the place of a `Partial` that is not.
template <class T>
struct Whole {
  HWY_INLINE Vector<T> load(const T* from) const { return hn::LoadU(hn::ScalableTag<T>(), from); }
  HWY_INLINE void store(Vector<T> value, T* to) const {
    hn::StoreU(value, hn::ScalableTag<T>(), to);
  }
};

template <class T>
void add(T* z, const T* x, const T* y, size_t length) {
  const hn::ScalableTag<T> d;
  size_t i = 0;
  _Pragma("GCC unroll 4") for (; i + lanes<T> < length; i += lanes<T>)
      hn::StoreU(hn::Add(hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, z + i);
  const Partial<T> last(length - i);
  last.store(hn::Add(last.load(x + i), last.load(y + i)), z + i);
}

template <class D>
HWY_INLINE auto narrowed(D /*d*/, hn::Vec<D> sums) {
  if constexpr (hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) <= 16) {
    return sums;
  } else {
    const hn::Half<D> half;
    return narrowed(half, hn::Add(hn::LowerHalf(half, sums), hn::UpperHalf(half, sums)));
  }
}

// The sums of a line's products with y, and for complex numbers also with y's parts swapped.
template <class T, size_t parts>
struct Products {
  Vector<T> sums[parts];

  HWY_INLINE Products() {
    for (auto& sum : sums) sum = hn::Zero(hn::ScalableTag<T>());
  }
  HWY_INLINE void add(Vector<T> x, Vector<T> y) {
    sums[0] = hn::MulAdd(x, y, sums[0]);
    if constexpr (parts == 2)
      sums[1] = hn::MulAdd(x, hn::Reverse2(hn::ScalableTag<T>(), y), sums[1]);
  }
  HWY_INLINE void merge(const Products& other) {
    for (size_t part = 0; part < parts; ++part) sums[part] = hn::Add(sums[part], other.sums[part]);
  }
  HWY_INLINE void store(T* z) const {
    const hn::ScalableTag<T> d;
    const hn::Full128<T> quarter;
    auto total = sums[0];
    // Real parts in the even lanes, and imaginary ones in the odd.
    if constexpr (parts == 2)
      total = hn::OddEven(hn::Add(sums[1], hn::Reverse2(d, sums[1])),
                          hn::Sub(total, hn::Reverse2(d, total)));
    auto few = narrowed(d, total);
    if constexpr (sizeof(T) == 4) few = hn::Add(few, hn::Shuffle1032(few));
    if constexpr (parts == 1) few = hn::Add(few, hn::Reverse2(quarter, few));
    HWY_ALIGN T values[16 / sizeof(T)];
    hn::Store(few, quarter, values);
    for (size_t part = 0; part < parts; ++part) z[part] = values[part];
  }
};

template <class T, size_t parts>
void dot(T* z, const T* x, const T* y, size_t length) {
  const hn::ScalableTag<T> d;
  constexpr size_t chains = 4;
  Products<T, parts> products[chains];

  if (length > chains * lanes<T>) {
    for (; length > chains * lanes<T>;
         length -= chains * lanes<T>, x += chains * lanes<T>, y += chains * lanes<T>) {
      KILN_UNROLL
      for (size_t c = 0; c < chains; ++c)
        products[c].add(hn::LoadU(d, x + c * lanes<T>), hn::LoadU(d, y + c * lanes<T>));
    }
    products[0].merge(products[1]);
    products[2].merge(products[3]);
    products[0].merge(products[2]);
  }
  for (; length > lanes<T>; length -= lanes<T>, x += lanes<T>, y += lanes<T>)
    products[0].add(hn::LoadU(d, x), hn::LoadU(d, y));
  const Partial<T> last(length);
  products[0].add(last.load(x), last.load(y));
  products[0].store(z);
}

template <class T, size_t parts, size_t together>
HWY_INLINE void some_dots(T* z, size_t z_step, const T* line, size_t length, size_t stride,
                          const T* y) {
  const hn::ScalableTag<T> d;
  Products<T, parts> products[together];

  size_t i = 0;
  for (; i + lanes<T> < length; i += lanes<T>) {
    const auto factor = hn::LoadU(d, y + i);
    KILN_UNROLL
    for (size_t j = 0; j < together; ++j)
      products[j].add(hn::LoadU(d, line + j * stride + i), factor);
  }
  const Partial<T> last = last_of<T>(length);
  const auto factor = last.load(y + i);
  KILN_UNROLL
  for (size_t j = 0; j < together; ++j) {
    products[j].add(last.load(line + j * stride + i), factor);
    products[j].store(z + j * z_step);
  }
}

// The lines that are read together lie far apart, so that each is part of one long run of memory.
template <class T, size_t parts>
void dots(T* z, const Lines<const T>& lines, const T* y) {
  const auto [data, length, count, stride] = lines;
  constexpr size_t together = 4;
  const size_t apart = count / together;
  for (size_t j = 0; j < apart; ++j)
    some_dots<T, parts, together>(z + j * parts, apart * parts, data + j * stride, length,
                                  apart * stride, y);
  for (size_t j = apart * together; j < count; ++j)
    dot<T, parts>(z + j * parts, data + j * stride, y, length);
}

// `rows` rows of C, `vectors` wide, of which the last is partial. With `accumulate`, C += A·B.
template <class T, size_t parts, size_t rows, size_t vectors, bool accumulate, class Last>
HWY_INLINE void multiply_tile(T* c, size_t c_stride, const T* a, size_t a_stride, const T* b,
                              size_t b_stride, size_t depth, Last last) {
  const hn::ScalableTag<T> d;
  const auto load = [&](const T* row, size_t v) __attribute__((always_inline)) HWY_ATTR {
    return v + 1 < vectors ? hn::LoadU(d, row + v * lanes<T>) : last.load(row + v * lanes<T>);
  };
  // A narrow tile keeps the two parts' products apart. That doubles its chains, and saves turning
  // B.
  constexpr size_t sets = parts == 2 && rows * vectors <= (many_registers ? 12 : 4) ? 2 : 1;
  Vector<T> sums[sets][rows][vectors];
  KILN_UNROLL
  for (size_t e = 0; e < sets * rows * vectors; ++e) {
    const size_t i = e / vectors % rows;
    sums[e / vectors / rows][i][e % vectors] =
        accumulate && e < rows * vectors ? load(c + i * c_stride, e % vectors) : hn::Zero(d);
  }
  for (size_t k = 0; k < depth; ++k, a += parts, b += b_stride) {
    Vector<T> row[vectors];
    KILN_UNROLL
    for (size_t part = 0; part < parts; ++part) {
      KILN_UNROLL
      for (size_t v = 0; v < vectors; ++v) {
        if (part == 0) row[v] = load(b, v);
        if (part == sets) row[v] = times_i<T>(row[v]);
      }
      KILN_UNROLL
      for (size_t i = 0; i < rows; ++i) {
        const auto factor = hn::Set(d, a[i * a_stride + part]);
        KILN_UNROLL
        for (size_t v = 0; v < vectors; ++v)
          sums[part % sets][i][v] = hn::MulAdd(factor, row[v], sums[part % sets][i][v]);
      }
    }
  }
  KILN_UNROLL
  for (size_t e = 0; e < rows * vectors; ++e) {
    auto sum = sums[0][e / vectors][e % vectors];
    if constexpr (sets == 2) sum = hn::Add(sum, times_i<T>(sums[1][e / vectors][e % vectors]));
    T* out = c + e / vectors * c_stride + e % vectors * lanes<T>;
    e % vectors + 1 < vectors ? hn::StoreU(sum, d, out) : last.store(sum, out);
  }
}

// All rows of a strip of C: in tiles of `rows`, and what is left in smaller ones.
template <class T, size_t parts, size_t rows, size_t vectors>
HWY_INLINE void multiply_rows(T* c, size_t c_stride, size_t count, const T* a, size_t a_stride,
                              const T* b, size_t b_stride, size_t depth, Partial<T> last) {
  // Two tiles of four are faster than one of six and one of two.
  for (; count >= rows && (rows != 6 || count != 8);
       count -= rows, c += rows * c_stride, a += rows * a_stride) {
    multiply_tile<T, parts, rows, vectors, false>(c, c_stride, a, a_stride, b, b_stride, depth,
                                                  last);
  }
  if constexpr (rows > 1) {
    if (count > 0)
      multiply_rows<T, parts, (rows > 4 ? 4 : rows - 1), vectors>(c, c_stride, count, a, a_stride,
                                                                  b, b_stride, depth, last);
  }
}

template <class T, size_t parts, size_t vectors>
HWY_NOINLINE void multiply_strip(const Lines<T>& c, const T* a, size_t a_stride,
                                 const Lines<const T>& b, size_t first, size_t width) {
  constexpr size_t most = many_registers ? (vectors == 1 ? 8 : 6) : 4;
  constexpr size_t rows = parts == 2 && many_registers ? (vectors <= 2 ? 6 : 4) : most;
  multiply_rows<T, parts, rows, vectors>(c.data + first, c.stride, c.count, a, a_stride,
                                         b.data + first, b.stride, b.count, last_of<T>(width));
}

template <class T, size_t parts>
void multiply(const Lines<T>& c, const T* a, size_t a_stride, const Lines<const T>& b) {
  constexpr size_t most = many_registers ? (parts == 2 ? 3 : 4) : 2;
  for (size_t first = 0; first < c.length;) {
    const size_t left = (c.length - first + lanes<T> - 1) / lanes<T>;
    // No lone vector is left for last, since it would make few chains.
    const size_t vectors = left == most + 1 ? most - 1 : std::min(left, most);
    const size_t width = std::min(vectors * lanes<T>, c.length - first);
    if (vectors == 1) multiply_strip<T, parts, 1>(c, a, a_stride, b, first, width);
    if (vectors == 2) multiply_strip<T, parts, 2>(c, a, a_stride, b, first, width);
    if constexpr (most >= 3) {
      if (vectors == 3) multiply_strip<T, parts, 3>(c, a, a_stride, b, first, width);
    }
    if constexpr (most >= 4) {
      if (vectors == 4) multiply_strip<T, parts, 4>(c, a, a_stride, b, first, width);
    }
    first += width;
  }
}

// A product with one row, over the vectors from `first` on, `vectors` at a time and then fewer.
template <class T, size_t parts, size_t vectors, bool accumulate>
HWY_INLINE void combine_from(size_t first, T* z, const T* lines, size_t length, size_t count,
                             size_t stride, const T* y) {
  for (; first + (vectors - 1) * lanes<T> < length; first += vectors * lanes<T>) {
    const Partial<T> last(std::min(lanes<T>, length - first - (vectors - 1) * lanes<T>));
    multiply_tile<T, parts, 1, vectors, accumulate>(z + first, 0, y, 0, lines + first, stride,
                                                    count, last);
  }
  if constexpr (vectors > 1) {
    if (first < length)
      combine_from<T, parts, vectors - 1, accumulate>(first, z, lines, length, count, stride, y);
  }
}

template <class T, size_t parts>
void combine(T* z, const Lines<const T>& lines, const T* y) {
  const auto [data, length, count, stride] = lines;
  constexpr size_t widest = (many_registers ? 8 : 4) / parts;
  // Long lines are read a few at a time and from end to end, which is what prefetchers follow.
  if (length * count * sizeof(T) <= 1 << 15 || length <= 2 * widest * lanes<T>)
    return combine_from<T, parts, widest, false>(0, z, data, length, count, stride, y);
  constexpr size_t together = 8 / parts;
  constexpr size_t vectors = 4 / parts;
  const size_t apart = (count - 1) / together;
  const size_t odd = apart * together;
  combine_from<T, parts, vectors, false>(0, z, data + odd * stride, length, count - odd, stride,
                                         y + odd * parts);
  for (size_t j = 0; j < apart; ++j) {
    T factors[together * parts];
    for (size_t e = 0; e < together * parts; ++e)
      factors[e] = y[(j + e / parts * apart) * parts + e % parts];
    const T* first = data + j * stride;
    size_t i = 0;
    for (; i + vectors * lanes<T> <= length; i += vectors * lanes<T>) {
      multiply_tile<T, parts, 1, vectors, true>(z + i, 0, factors, 0, first + i, apart * stride,
                                                together, Whole<T>());
    }
    combine_from<T, parts, vectors, true>(i, z, first, length, together, apart * stride, factors);
  }
}

template <class T, size_t parts, bool past_cache>
void spread_as(const Lines<T>& lines, const T* x, const T* y) {
  const hn::ScalableTag<T> d;
  const auto [data, length, count, stride] = lines;
  for (size_t j = 0; j < count; ++j) {
    T* z = data + j * stride;
    const auto real = hn::Set(d, y[j * parts]);
    const auto imaginary = hn::Set(d, y[j * parts + parts - 1]);
    const auto scaled = [&](Vector<T> value) __attribute__((always_inline)) HWY_ATTR {
      return parts == 1 ? hn::Mul(value, real)
                        : hn::MulAdd(times_i<T>(value), imaginary, hn::Mul(value, real));
    };
    size_t i = 0;
    // A store that straddles two cache lines costs two.
    if (length > 4 * lanes<T>) {
      i = lanes<T> - reinterpret_cast<std::uintptr_t>(z) / sizeof(T) % lanes<T>;
      const Partial<T> head(i);
      head.store(scaled(head.load(x)), z);
    }
    for (; i + lanes<T> < length; i += lanes<T>) {
      past_cache ? hn::Stream(scaled(hn::LoadU(d, x + i)), d, z + i)
                 : hn::StoreU(scaled(hn::LoadU(d, x + i)), d, z + i);
    }
    const Partial<T> last(length - i);
    last.store(scaled(last.load(x + i)), z + i);
  }
}

template <class T, size_t parts>
void spread(const Lines<T>& lines, const T* x, const T* y, bool past_cache) {
  if (!past_cache || lines.length <= 4 * lanes<T>) return spread_as<T, parts, false>(lines, x, y);
  spread_as<T, parts, true>(lines, x, y);
  hwy::FlushStream();
}

template <class T, size_t parts>
Linear<T> table() {
  return {add<T>,           dot<T, parts>,     dots<T, parts>, combine<T, parts>,
          spread<T, parts>, multiply<T, parts>};
}

Linear<double> table_f64(bool complex) { return complex ? table<double, 2>() : table<double, 1>(); }
Linear<float> table_f32(bool complex) { return complex ? table<float, 2>() : table<float, 1>(); }

}  // namespace kiln::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kiln::simd {

HWY_EXPORT(table_f64);
HWY_EXPORT(table_f32);

template <>
Linear<double> linear(bool complex) {
  return HWY_DYNAMIC_DISPATCH(table_f64)(complex);
}

template <>
Linear<float> linear(bool complex) {
  return HWY_DYNAMIC_DISPATCH(table_f32)(complex);
}

}  // namespace kiln::simd
#endif
