#include "backends/cpu/cblas.hpp"

#include <fmt/format.h>

#include <array>
#include <complex>
#include <cstring>
#include <filesystem>

#include "kiln/error.hpp"
#include "system/files.hpp"
#include "system/library.hpp"

namespace kiln::cpu {
namespace {

constexpr int by_columns = 102;
constexpr int as_it_is = 111;
constexpr int transposed = 112;

int as_int(std::size_t count) {
  if (count > INT32_MAX) throw Untestable("CBLAS counts in 32 bits");
  return static_cast<int>(count);
}

// CBLAS for one type. It takes real numbers by value, and complex ones by address.
template <class T>
class Routines {
  static constexpr bool is_real = std::is_floating_point_v<T>;
  using Scalar = std::conditional_t<is_real, T, const T*>;

 public:
  Routines(const Library& library, char letter) {
    const auto load = [&]<class Pointer>(Pointer& function, const char* name) {
      function = library.get<Pointer>(fmt::format("cblas_{}{}", letter, name).c_str());
    };
    load(m_copy, "copy");
    load(m_axpy, "axpy");
    load(m_dot, is_real ? "dot" : "dotu_sub");
    load(m_ger, is_real ? "ger" : "geru");
    load(m_gemv, "gemv");
    load(m_gemm, "gemm");
  }

  void add(const Vectors& v) const {
    m_copy(as_int(v.n), v.y.host<T>(), 1, v.z.host<T>(), 1);
    m_axpy(as_int(v.n), scalar(one), v.x.host<T>(), 1, v.z.host<T>(), 1);
  }
  void dot(const Vectors& v) const {
    if constexpr (is_real) {
      *v.z.host<T>() = m_dot(as_int(v.n), v.x.host<T>(), 1, v.y.host<T>(), 1);
    } else {
      m_dot(as_int(v.n), v.x.host<T>(), 1, v.y.host<T>(), 1, v.z.host<T>());
    }
  }
  // ger only adds to a matrix. Clearing that first is the faster way while it is small.
  void outer(const Vectors& v) const {
    const int n = as_int(v.n);
    if (v.n * v.n * sizeof(T) > 1 << 16) {
      return m_gemm(by_columns, as_it_is, as_it_is, n, n, 1, scalar(one), v.x.host<T>(), n,
                    v.y.host<T>(), 1, scalar(zero), v.z.host<T>(), n);
    }
    std::memset(v.z.host(), 0, v.n * v.n * sizeof(T));
    m_ger(by_columns, n, n, scalar(one), v.x.host<T>(), 1, v.y.host<T>(), 1, v.z.host<T>(), n);
  }
  void gemv(const Vectors& v, bool by_rows) const {
    const int n = as_int(v.n);
    m_gemv(by_columns, by_rows ? transposed : as_it_is, n, n, scalar(one), v.x.host<T>(), n,
           v.y.host<T>(), 1, scalar(zero), v.z.host<T>(), 1);
  }
  void gemm(const Product& p) const {
    const auto at = [](const MatrixIn& matrix) { return matrix.buffer.host<T>() + matrix.offset; };
    m_gemm(by_columns, p.a_transposed ? transposed : as_it_is, as_it_is, as_int(p.m), as_int(p.n),
           as_int(p.k), scalar(one), at(p.a), as_int(p.a.stride), at(p.b), as_int(p.b.stride),
           scalar(zero), at(p.c), as_int(p.c.stride));
  }

 private:
  static constexpr T one = 1;
  static constexpr T zero = 0;
  static Scalar scalar(const T& value) {
    if constexpr (is_real) {
      return value;
    } else {
      return &value;
    }
  }

  void (*m_copy)(int, const T*, int, T*, int);
  void (*m_axpy)(int, Scalar, const T*, int, T*, int);
  std::conditional_t<is_real, T (*)(int, const T*, int, const T*, int),
                     void (*)(int, const T*, int, const T*, int, T*)>
      m_dot;
  void (*m_ger)(int, int, int, Scalar, const T*, int, const T*, int, T*, int);
  void (*m_gemv)(int, int, int, int, Scalar, const T*, int, const T*, int, Scalar, T*, int);
  void (*m_gemm)(int, int, int, int, int, int, Scalar, const T*, int, const T*, int, Scalar, T*,
                 int);
};

std::string describe(const Library& library) {
  if (const auto config = library.find<const char* (*)()>("openblas_get_config")) return config();
  if (const auto architecture = library.find<int (*)()>("bli_arch_query_id")) {
    return fmt::format("BLIS {} {}", library.get<const char* (*)()>("bli_info_get_version_str")(),
                       library.get<const char* (*)(int)>("bli_arch_string")(architecture()));
  }
  if (const auto version = library.find<void (*)(char*, int)>("MKL_Get_Version_String")) {
    std::array<char, 256> text{};
    version(text.data(), text.size() - 1);
    return text.data();
  }
  return std::filesystem::canonical(library.path());
}

class CBlas final : public Blas {
 public:
  CBlas(const Library& library, std::size_t threads)
      : m_f32(library, 's'), m_f64(library, 'd'), m_c64(library, 'c'), m_c128(library, 'z') {
    for (const char* name : {"openblas_set_num_threads", "MKL_Set_Num_Threads"}) {
      if (const auto set = library.find<void (*)(int)>(name)) set(as_int(threads));
    }
    if (const auto set = library.find<void (*)(std::int64_t)>("bli_thread_set_num_threads"))
      set(as_int(threads));
    m_name = describe(library);
  }

  [[nodiscard]] std::string name() const override { return m_name; }
  void add(const Vectors& v) override {
    with(v.type, [&](const auto& routines) { routines.add(v); });
  }
  void dot(const Vectors& v) override {
    with(v.type, [&](const auto& routines) { routines.dot(v); });
  }
  void outer(const Vectors& v) override {
    with(v.type, [&](const auto& routines) { routines.outer(v); });
  }
  void gemv(const Vectors& v, bool by_rows) override {
    with(v.type, [&](const auto& routines) { routines.gemv(v, by_rows); });
  }
  void gemm(const Product& p) override {
    with(p.type, [&](const auto& routines) { routines.gemm(p); });
  }

 private:
  template <class Call>
  void with(Type type, Call call) const {
    if (type == Type::f32) return call(m_f32);
    if (type == Type::f64) return call(m_f64);
    type == Type::c64 ? call(m_c64) : call(m_c128);
  }

  Routines<float> m_f32;
  Routines<double> m_f64;
  Routines<std::complex<float>> m_c64;
  Routines<std::complex<double>> m_c128;
  std::string m_name;
};

}  // namespace

std::unique_ptr<Blas> load_cblas(std::size_t threads) {
  std::vector<std::string> names{"libopenblas.so.0", "libmkl_rt.so.2", "libblis.so.4",
                                 "libcblas.so.3", "libblas.so.3"};
  if (const auto chosen = environment("KILN_BLAS")) names = {*chosen};
  std::string error;
  const auto library = Library::open(names, &error);
  if (!library)
    throw Untestable(
        fmt::format("no CBLAS loads ({}): install OpenBLAS, or name one with --blas", error));
  return std::make_unique<CBlas>(*library, threads);
}

}  // namespace kiln::cpu
