// blas_gemm LIBRARY N SECONDS: a BLAS's DGEMM in a loop, unverified.
#include <dlfcn.h>

#include <string>

#include "peer.hpp"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  using Dgemm = void(const char*, const char*, const int*, const int*, const int*, const double*,
                     const double*, const int*, const double*, const int*, const double*, double*,
                     const int*);
  void* library = dlopen(argv[1], RTLD_NOW);
  auto* dgemm = reinterpret_cast<Dgemm*>(library == nullptr ? nullptr : dlsym(library, "dgemm_"));
  if (dgemm == nullptr) {
    fmt::print(stderr, "{}\n", dlerror());
    return 3;
  }
  const int n = std::stoi(argv[2]);
  const std::size_t count = std::size_t{1} * n * n;
  const auto a = kiln::peer::random_doubles(count, 1);
  const auto b = kiln::peer::random_doubles(count, 2);
  const auto c = kiln::peer::random_doubles(count, 3);
  const double one = 1;
  const double zero = 0;
  kiln::peer::print_rate(2.0 * n * n * n, std::stod(argv[3]), [&] {
    dgemm("N", "N", &n, &n, &n, &one, a->host<double>(), &n, b->host<double>(), &n, &zero,
          c->host<double>(), &n);
  });
}
