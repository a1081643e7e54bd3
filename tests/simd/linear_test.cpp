#include "simd/linear.hpp"

#include <complex>

#include "backends/cpu/pages.hpp"
#include "simd/gemm.hpp"
#include "simd/rows.hpp"
#include "support/each_isa.hpp"
#include "support/property.hpp"

namespace kiln::simd {
namespace {

using test::pick;

KILN_ON_EACH_ISA(LinearKernels);

// Small integers, so that the order of summing does not matter. Vectors of exactly the size needed
// let the address sanitizer see an overrun.
template <class Number>
struct Case {
  using T = decltype(std::real(Number{}));
  static constexpr std::size_t parts = std::is_same_v<Number, T> ? 1 : 2;
  using Numbers = std::vector<Number>;

  static T* flat(Numbers& numbers) { return reinterpret_cast<T*>(numbers.data()); }
  static Numbers random(std::size_t count) {
    Numbers numbers(count);
    fill_row({pick(0, 1 << 30), 0, 3}, std::span(flat(numbers), count * parts));
    return numbers;
  }
  // By rows.
  static Numbers product(const Numbers& a, const Numbers& b, std::size_t depth) {
    const std::size_t columns = b.size() / depth;
    Numbers c(a.size() / depth * columns);
    for (std::size_t e = 0; e < c.size(); ++e) {
      for (std::size_t k = 0; k < depth; ++k)
        c[e] += a[e / columns * depth + k] * b[k * columns + e % columns];
    }
    return c;
  }

  static void vectors() {
    const auto kernels = linear<T>(parts == 2);
    const std::size_t n = pick(1, pick(0, 1) == 0 ? 20 : 300);
    const std::size_t count = pick(1, n > 250 ? 45 : 9);
    Numbers x = random(n);
    Numbers y = random(n);
    Numbers factors = random(count);
    Numbers matrix = random(count * n);
    const Lines<const T> lines{flat(matrix), n * parts, count, n * parts};

    Numbers z = random(n);
    kernels.add(flat(z), flat(x), flat(y), n * parts);
    for (std::size_t i = 0; i < n; ++i) RC_ASSERT(z[i] == x[i] + y[i]);
    kernels.combine(flat(z), lines, flat(factors));
    RC_ASSERT(z == product(factors, matrix, count));
    z = random(1);
    kernels.dot(flat(z), flat(x), flat(y), n * parts);
    RC_ASSERT(z == product(x, y, n));
    z = random(count);
    kernels.dots(flat(z), lines, flat(y));
    RC_ASSERT(z == product(matrix, y, n));
    kernels.spread({flat(matrix), n * parts, count, n * parts}, flat(x), flat(factors),
                   pick(0, 1) == 1);
    RC_ASSERT(matrix == product(factors, x, 1));
  }

  static void matrices() {
    const std::size_t m = pick(1, 19);
    const std::size_t n = pick(1, 150 / parts);
    const std::size_t k = pick(1, 20);
    Numbers a = random(m * k);
    Numbers b = random(k * n);
    const Numbers expected = product(a, b, k);
    Numbers c = random(m * n);
    linear<T>(parts == 2)
        .multiply({flat(c), n * parts, m, n * parts}, flat(a), k * parts,
                  {flat(b), n * parts, k, n * parts});
    RC_ASSERT(c == expected);

    c = random(m * n);
    GemmBlocking blocking = gemm_blocking<T>(n, k, 0);
    blocking.depth = 16;
    const cpu::Pages scratch(blocking.scratch_elements() * sizeof(T));
    gemm<T>({{flat(a), m, k * parts, k * parts},
             {flat(b), k, n * parts, n * parts},
             {flat(c), m, n * parts, n * parts},
             blocking,
             scratch.host<T>(),
             parts == 2});
    RC_ASSERT(c == expected);
  }
};

TEST_P(LinearKernels, OnVectorsMatchTheTextbook) {
  for (const auto check : {Case<float>::vectors, Case<double>::vectors,
                           Case<std::complex<float>>::vectors, Case<std::complex<double>>::vectors})
    test::for_all(50, check);
}

TEST_P(LinearKernels, OnMatricesMatchTheTextbook) {
  for (const auto check :
       {Case<float>::matrices, Case<double>::matrices, Case<std::complex<float>>::matrices,
        Case<std::complex<double>>::matrices})
    test::for_all(50, check);
}

}  // namespace
}  // namespace kiln::simd
