// openmp_triad N SECONDS plain|stream: a triad in a loop, unverified. `stream` stores past the
// cache as kiln does, which shows what kiln's checks cost.
#include <string>

#include "peer.hpp"

#ifdef __AVX__
#include <immintrin.h>
#endif

namespace {

void streaming_triad(double* a, const double* b, const double* c, std::size_t n) {
#if defined(__AVX512F__)
#pragma omp parallel for
  for (std::size_t i = 0; i < n / 8 * 8; i += 8) {
    _mm512_stream_pd(a + i, _mm512_load_pd(b + i) + 3.0 * _mm512_load_pd(c + i));
  }
#elif defined(__AVX__)
#pragma omp parallel for
  for (std::size_t i = 0; i < n / 4 * 4; i += 4) {
    _mm256_stream_pd(a + i, _mm256_load_pd(b + i) + 3.0 * _mm256_load_pd(c + i));
  }
#else
#pragma omp parallel for
  for (std::size_t i = 0; i < n; ++i) a[i] = b[i] + 3.0 * c[i];
#endif
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::size_t n = std::stoul(argv[1]);
  const bool streams = std::string(argv[3]) == "stream";
  const kiln::cpu::Pages pages(3 * (n + 8) * sizeof(double));
  auto* a = pages.host<double>();
  double* b = a + (n + 7) / 8 * 8;
  double* c = b + (n + 7) / 8 * 8;
#pragma omp parallel for
  for (std::size_t i = 0; i < n; ++i) a[i] = b[i] = c[i] = 1 / static_cast<double>(i + 3);
  kiln::peer::print_rate(24.0 * static_cast<double>(n), std::stod(argv[2]), [&] {
    if (streams) return streaming_triad(a, b, c, n);
#pragma omp parallel for
    for (std::size_t i = 0; i < n; ++i) a[i] = b[i] + 3.0 * c[i];
  });
}
