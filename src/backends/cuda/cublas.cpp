#include "backends/cuda/cublas.hpp"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <fmt/format.h>

#include <array>
#include <map>

#include "kiln/error.hpp"

namespace kiln::cuda {
namespace {

void check(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("{}: cuBLAS status {}", doing, int{status});
  if (status == CUBLAS_STATUS_EXECUTION_FAILED) throw DeviceError(message);
  throw Untestable(message);
}

cudaDataType data_type(Type type) {
  constexpr std::array types{CUDA_R_64F,  CUDA_R_32F,     CUDA_R_32F, CUDA_R_16F,
                             CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_C_32F, CUDA_C_64F};
  return types.at(static_cast<std::size_t>(type));
}

// TF32 and emulation have names of their own, so neither is used unless it is asked for.
cublasComputeType_t compute_type(Type type) {
  if (real_type_of(type) == Type::f64) return CUBLAS_COMPUTE_64F;
  return type == Type::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Type output_type(Type type) { return size_of(type) <= 4 ? Type::f32 : type; }

void* address(const MatrixIn& matrix, Type type) {
  return static_cast<char*>(matrix.buffer.native()) + matrix.offset * size_of(type);
}

// Long enough for a complex number.
constexpr std::array<double, 2> zero{};
const void* one(Type type) {
  static constexpr std::array<double, 2> wide{1, 0};
  static constexpr std::array<float, 2> narrow{1, 0};
  return real_type_of(type) == Type::f64 ? static_cast<const void*>(wide.data()) : narrow.data();
}

// The routines for vectors, which are in cuBLAS proper. Those of the four types differ only in what
// their pointers point to.
class Classic {
 public:
  Classic(const Library& cublas_lt, cudaStream_t stream) : library(load_beside(cublas_lt)) {
    check(cublasCreate(&m_handle), "starting cuBLAS");
    check(cublasSetStream(m_handle, stream), "starting cuBLAS");
  }
  Classic(const Classic&) = delete;
  Classic& operator=(const Classic&) = delete;
  ~Classic() { cublasDestroy(m_handle); }

  // The arguments have the types of the routine's parameters, in its 64-bit form.
  template <class... Args>
  void run(Type type, const char* routine, cublasPointerMode_t scalars, Args... args) {
    void*& address = m_routines[{type, routine}];
    if (address == nullptr)
      address = library.get<void*>(
          fmt::format("cublas{}{}_64", "SDCZ"[blas_index(type)], routine).c_str());
    check(cublasSetPointerMode(m_handle, scalars), routine);
    check(reinterpret_cast<cublasStatus_t (*)(cublasHandle_t, Args...)>(address)(m_handle, args...),
          routine);
  }

 private:
  static Library load_beside(const Library& cublas_lt) {
    std::string path = cublas_lt.path();
    const auto found = Library::open({path.erase(path.rfind("Lt"), 2)});
    if (!found) throw Untestable(path + " does not load");
    return *found;
  }

  Library library;
  KILN_IMPORT(cublasCreate);
  KILN_IMPORT(cublasDestroy);
  KILN_IMPORT(cublasSetStream);
  KILN_IMPORT(cublasSetPointerMode);
  cublasHandle_t m_handle = nullptr;
  std::map<std::pair<Type, std::string_view>, void*> m_routines;
};

class CublasLt final : public Blas {
 public:
  CublasLt(const Library& loaded, Queue& queue)
      : library(loaded),
        m_stream(static_cast<cudaStream_t>(queue.native())),
        m_workspace(queue.allocate(32 << 20, Placement::device)) {
    check(cublasLtCreate(&m_handle), "starting cuBLAS");
  }
  ~CublasLt() override { cublasLtDestroy(m_handle); }

  [[nodiscard]] std::string name() const override { return "cuBLASLt " + cublas_version(library); }

  // Two matrices of one column.
  void add(const Vectors& v) override {
    const auto n = static_cast<std::int64_t>(v.n);
    classic().run(v.type, "geam", CUBLAS_POINTER_MODE_HOST, CUBLAS_OP_N, CUBLAS_OP_N, n, step,
                  one(v.type), v.x.native(), n, one(v.type), v.y.native(), n, v.z.native(), n);
  }
  void dot(const Vectors& v) override {
    classic().run(v.type, is_complex(v.type) ? "dotu_v2" : "dot_v2", CUBLAS_POINTER_MODE_DEVICE,
                  static_cast<std::int64_t>(v.n), v.x.native(), step, v.y.native(), step,
                  v.z.native());
  }
  void outer(const Vectors& v) override {
    gemm({v.type, v.n, v.n, 1, {v.x, 0, v.n}, {v.y, 0, 1}, {v.z, 0, v.n}});
  }
  void gemv(const Vectors& v, bool by_rows) override {
    const auto n = static_cast<std::int64_t>(v.n);
    classic().run(v.type, "gemv_v2", CUBLAS_POINTER_MODE_HOST, by_rows ? CUBLAS_OP_T : CUBLAS_OP_N,
                  n, n, one(v.type), v.x.native(), n, v.y.native(), step, zero.data(), v.z.native(),
                  step);
  }
  void gemm(const Product& p) override {
    const Key key{static_cast<std::size_t>(p.type),
                  p.m,
                  p.n,
                  p.k,
                  p.a.stride,
                  p.b.stride,
                  p.c.stride,
                  p.a_transposed};
    if (!m_plans.contains(key)) m_plans.emplace(key, make_plan(p));
    Plan& plan = m_plans.at(key);
    const Type output = output_type(p.type);
    check(cublasLtMatmul(m_handle, plan.operation.get(), one(p.type), address(p.a, p.type),
                         plan.a.get(), address(p.b, p.type), plan.b.get(), zero.data(),
                         address(p.c, output), plan.c.get(), address(p.c, output), plan.c.get(),
                         &plan.choice.algo, m_workspace->native(), m_workspace->bytes(), m_stream),
          "multiplying");
  }

 private:
  static constexpr std::int64_t step = 1;
  Classic& classic() { return m_classic ? *m_classic : m_classic.emplace(library, m_stream); }

  using Key = std::array<std::size_t, 8>;
  // The library allocates its descriptors, since their sizes differ between its versions.
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;
  struct Plan {
    Owned<cublasLtMatmulDesc_t> operation;
    Owned<cublasLtMatrixLayout_t> a;
    Owned<cublasLtMatrixLayout_t> b;
    Owned<cublasLtMatrixLayout_t> c;
    cublasLtMatmulHeuristicResult_t choice{};
  };

  template <class Handle, class Create, class... Args>
  static Owned<Handle> make(cublasStatus_t (*destroy)(Handle), Create create, Args... args) {
    Handle handle = nullptr;
    check(create(&handle, args...), "describing a product");
    return {handle, destroy};
  }

  Plan make_plan(const Product& p) {
    const auto layout = [&](Type type, std::size_t rows, std::size_t columns,
                            const MatrixIn& matrix) {
      return make(cublasLtMatrixLayoutDestroy, cublasLtMatrixLayoutCreate, data_type(type), rows,
                  columns, static_cast<std::int64_t>(matrix.stride));
    };
    const Type output = output_type(p.type);
    Plan plan{make(cublasLtMatmulDescDestroy, cublasLtMatmulDescCreate, compute_type(p.type),
                   data_type(output)),
              p.a_transposed ? layout(p.type, p.k, p.m, p.a) : layout(p.type, p.m, p.k, p.a),
              layout(p.type, p.k, p.n, p.b), layout(output, p.m, p.n, p.c)};
    const std::int32_t transposed = p.a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    check(cublasLtMatmulDescSetAttribute(plan.operation.get(), CUBLASLT_MATMUL_DESC_TRANSA,
                                         &transposed, sizeof transposed),
          "describing a product");

    const auto preference = make(cublasLtMatmulPreferenceDestroy, cublasLtMatmulPreferenceCreate);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(preference.get(), what, &value, sizeof value),
            "describing a product");
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{m_workspace->bytes()});
    // A sum that is split is put together in a separate step, in a fixed order.
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    int found = 0;
    check(cublasLtMatmulAlgoGetHeuristic(m_handle, plan.operation.get(), plan.a.get(), plan.b.get(),
                                         plan.c.get(), plan.c.get(), preference.get(), 1,
                                         &plan.choice, &found),
          "choosing a kernel");
    if (found == 0)
      throw Untestable(fmt::format("cuBLAS has no kernel for this product in {}", name_of(p.type)));
    return plan;
  }

  Library library;
  KILN_IMPORT(cublasLtCreate);
  KILN_IMPORT(cublasLtDestroy);
  KILN_IMPORT(cublasLtMatmul);
  KILN_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  KILN_IMPORT(cublasLtMatmulDescCreate);
  KILN_IMPORT(cublasLtMatmulDescDestroy);
  KILN_IMPORT(cublasLtMatmulDescSetAttribute);
  KILN_IMPORT(cublasLtMatrixLayoutCreate);
  KILN_IMPORT(cublasLtMatrixLayoutDestroy);
  KILN_IMPORT(cublasLtMatmulPreferenceCreate);
  KILN_IMPORT(cublasLtMatmulPreferenceDestroy);
  KILN_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  cudaStream_t m_stream;
  std::unique_ptr<Buffer> m_workspace;
  cublasLtHandle_t m_handle = nullptr;
  std::map<Key, Plan> m_plans;
  std::optional<Classic> m_classic;
};

}  // namespace

std::string cublas_version(const Library& cublas_lt) {
  const std::size_t version = cublas_lt.get<decltype(&cublasLtGetVersion)>("cublasLtGetVersion")();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::unique_ptr<Blas> make_cublas(const Library& cublas_lt, Queue& queue) {
  return std::make_unique<CublasLt>(cublas_lt, queue);
}

}  // namespace kiln::cuda
