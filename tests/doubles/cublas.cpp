// A stand-in for cuBLASLt: the textbook product, with NVIDIA's own conversions of the narrow types.
#include <cublasLt.h>
#include <cuda_fp8.h>

#include <complex>
#include <cstdint>
#include <map>
#include <vector>

namespace {

struct Layout {
  cudaDataType type;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride;

  template <class T>
  [[nodiscard]] std::vector<T> values(const void* data, bool transposed) const {
    std::vector<T> all(rows * columns);
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < rows; ++i)
        all[transposed ? i * columns + j : j * rows + i] =
            std::is_floating_point_v<T>
                ? T(static_cast<decltype(std::real(T{}))>(at(data, j * stride + i)))
                : static_cast<const T*>(data)[j * stride + i];
    }
    return all;
  }
  [[nodiscard]] double at(const void* data, std::size_t index) const {
    if (type == CUDA_R_64F) return static_cast<const double*>(data)[index];
    if (type == CUDA_R_16F) return static_cast<float>(static_cast<const __half*>(data)[index]);
    if (type == CUDA_R_16BF)
      return static_cast<float>(static_cast<const __nv_bfloat16*>(data)[index]);
    if (type == CUDA_R_8F_E4M3)
      return static_cast<float>(static_cast<const __nv_fp8_e4m3*>(data)[index]);
    return static_cast<const float*>(data)[index];
  }
};

struct Operation {
  cudaDataType scale;
  std::int32_t transposed = CUBLAS_OP_N;
};

const Layout& layout(cublasLtMatrixLayout_t handle) { return *reinterpret_cast<Layout*>(handle); }
Operation& operation(cublasLtMatmulDesc_t handle) { return *reinterpret_cast<Operation*>(handle); }

template <class T>
void multiply(const Operation& how, const void* alpha, const void* a_data, const Layout& a,
              const void* b_data, const Layout& b, void* out, const Layout& c) {
  const auto x = a.values<T>(a_data, how.transposed == CUBLAS_OP_T);
  const auto y = b.values<T>(b_data, false);
  for (std::size_t j = 0; j < c.columns; ++j) {
    std::vector<T> sums(c.rows);
    for (std::size_t k = 0; k < b.rows; ++k) {
      for (std::size_t i = 0; i < c.rows; ++i) sums[i] += x[k * c.rows + i] * y[j * b.rows + k];
    }
    for (std::size_t i = 0; i < c.rows; ++i)
      static_cast<T*>(out)[j * c.stride + i] = *static_cast<const T*>(alpha) * sums[i];
  }
}

constexpr cublasStatus_t fine = CUBLAS_STATUS_SUCCESS;

}  // namespace

extern "C" {
size_t cublasLtGetVersion() { return 120405; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t*) { return fine; }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t) { return fine; }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t*) { return fine; }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t) { return fine; }
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t,
                                                    const void*, size_t) {
  return fine;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
  return *made = reinterpret_cast<cublasLtMatrixLayout_t>(
             new Layout{type, rows, columns, static_cast<std::size_t>(stride)}),
         fine;
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  return delete &layout(handle), fine;
}
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t,
                                        cudaDataType_t scale) {
  return *made = reinterpret_cast<cublasLtMatmulDesc_t>(new Operation{scale}), fine;
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  return delete &operation(handle), fine;
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t which,
                                              const void* value, size_t size) {
  if (which != CUBLASLT_MATMUL_DESC_TRANSA || size != 4) return CUBLAS_STATUS_INVALID_VALUE;
  return operation(handle).transposed = *static_cast<const std::int32_t*>(value), fine;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t how,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t*, int* found) {
  const bool transposed = operation(how).transposed == CUBLAS_OP_T;
  if ((transposed ? layout(a).rows : layout(a).columns) != layout(b).rows)
    return CUBLAS_STATUS_INVALID_VALUE;
  const bool padded =
      (layout(a).stride | layout(b).stride | layout(b).rows | layout(c).rows | layout(c).columns) %
          16 ==
      0;
  return *found = layout(a).type != CUDA_R_8F_E4M3 || (transposed && padded) ? 1 : 0, fine;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t how, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void*, const void*,
                              cublasLtMatrixLayout_t, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t) {
  const std::map<cudaDataType, decltype(&multiply<float>)> by_type{
      {CUDA_R_32F, multiply<float>},
      {CUDA_R_64F, multiply<double>},
      {CUDA_C_32F, multiply<std::complex<float>>},
      {CUDA_C_64F, multiply<std::complex<double>>}};
  by_type.at(operation(how).scale)(operation(how), alpha, a, layout(a_layout), b, layout(b_layout),
                                   d, layout(d_layout));
  return fine;
}
}
