// A stand-in for the routines of cuBLAS proper, on NVIDIA's own declarations of them.
#include <cublas_v2.h>

#include <complex>
#include <cstdint>

namespace {

constexpr cublasStatus_t fine = CUBLAS_STATUS_SUCCESS;
cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;

template <class Number>
const Number* as(const void* data) {
  return static_cast<const Number*>(data);
}

template <class Number>
cublasStatus_t geam(std::int64_t count, const void* alpha, const void* x, const void* beta,
                    const void* y, void* z) {
  if (mode != CUBLAS_POINTER_MODE_HOST) return CUBLAS_STATUS_INVALID_VALUE;
  for (std::int64_t i = 0; i < count; ++i)
    static_cast<Number*>(z)[i] =
        *as<Number>(alpha) * as<Number>(x)[i] + *as<Number>(beta) * as<Number>(y)[i];
  return fine;
}

template <class Number>
Number dot(std::int64_t count, const Number* x, std::int64_t step, const Number* y) {
  Number sum = 0;
  for (std::int64_t i = 0; i < count; ++i) sum += x[i * step] * y[i];
  return sum;
}

template <class Number>
cublasStatus_t gemv(cublasOperation_t how, std::int64_t n, const void* alpha, const void* a,
                    std::int64_t stride, const void* x, void* y) {
  if (mode != CUBLAS_POINTER_MODE_HOST) return CUBLAS_STATUS_INVALID_VALUE;
  const bool plain = how == CUBLAS_OP_N;
  for (std::int64_t i = 0; i < n; ++i) {
    static_cast<Number*>(y)[i] =
        *as<Number>(alpha) *
        dot(n, as<Number>(a) + i * (plain ? 1 : stride), plain ? stride : 1, as<Number>(x));
  }
  return fine;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ROUTINES(letter, dot_name, T, Number)                                                      \
  cublasStatus_t cublas##letter##geam_64(                                                          \
      cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m, int64_t n, const T* alpha,  \
      const T* a, int64_t, const T* beta, const T* b, int64_t, T* c, int64_t) {                    \
    return geam<Number>(m * n, alpha, a, beta, b, c);                                              \
  }                                                                                                \
  cublasStatus_t cublas##letter##dot_name(cublasHandle_t, int64_t n, const T* x, int64_t step,     \
                                          const T* y, int64_t, T* result) {                        \
    *reinterpret_cast<Number*>(result) = dot(n, as<Number>(x), step, as<Number>(y));               \
    return mode == CUBLAS_POINTER_MODE_DEVICE ? fine : CUBLAS_STATUS_INVALID_VALUE;                \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemv_v2_64(cublasHandle_t, cublasOperation_t how, int64_t,        \
                                            int64_t n, const T* alpha, const T* a, int64_t stride, \
                                            const T* x, int64_t, const T*, T* y, int64_t) {        \
    return gemv<Number>(how, n, alpha, a, stride, x, y);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
cublasStatus_t cublasCreate(cublasHandle_t*) { return fine; }
cublasStatus_t cublasDestroy(cublasHandle_t) { return fine; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return fine; }
cublasStatus_t cublasSetPointerMode(cublasHandle_t, cublasPointerMode_t wanted) {
  return mode = wanted, fine;
}
ROUTINES(S, dot_v2_64, float, float)
ROUTINES(D, dot_v2_64, double, double)
ROUTINES(C, dotu_v2_64, cuComplex, std::complex<float>)
ROUTINES(Z, dotu_v2_64, cuDoubleComplex, std::complex<double>)
}
