#include "backends/opencl/clblast.hpp"

#include <clblast_c.h>

#include <array>
#include <complex>
#include <filesystem>
#include <map>

#include "kiln/error.hpp"
#include "system/library.hpp"

namespace kiln::opencl {
namespace {

cl_mem memory_of(const Buffer& buffer) { return static_cast<cl_mem>(buffer.native()); }

CLBlastTranspose transposed_if(bool yes) { return yes ? CLBlastTransposeYes : CLBlastTransposeNo; }

// GCC's versions disagree on how a cl_float2 is passed, so where a routine would take one, its C++
// form is called, with a std::complex.
std::string symbol_of(Type type, std::string_view routine) {
  static const std::map<std::string_view, const char*> with_complex{
      {"axpy", "_ZN7clblast4AxpyISt7complexIfEEENS_10StatusCodeEmT_P7_cl_memmmS6_mm"},
      {"geru",
       "_ZN7clblast4GeruISt7complexIfEEENS_10StatusCodeENS_6LayoutEmmT_P7_cl_memmmS7_mmS7_mm"},
      {"gemv",
       "_ZN7clblast4GemvISt7complexIfEEENS_10StatusCodeENS_6LayoutENS_9TransposeEmmT_P7_cl_memmmS8_"
       "mmS6_S8_mm"},
      {"gemm",
       "_ZN7clblast4GemmISt7complexIfEEENS_10StatusCodeENS_6LayoutENS_9TransposeES5_mmmT_P7_cl_"
       "memmmS8_mmS6_S8_mm"}};
  const auto found = with_complex.find(routine);
  if (type != Type::c64 || found == with_complex.end())
    return std::string("CLBlast") + "SDCZ"[blas_index(type)] + std::string(routine);
  return std::string(found->second) + "PP17_cl_command_queuePP9_cl_event" +
         (routine == "gemm" ? "S8_" : "");
}

class ClBlast final : public Blas {
 public:
  ClBlast(Library library, cl_command_queue queue) : m_library(library), m_queue(queue) {}

  [[nodiscard]] std::string name() const override {
    return std::filesystem::canonical(m_library.path()).filename();
  }

  void add(const Vectors& v) override {
    const auto call = [&](const char* name, auto... first) {
      run(v.type, name, v.n, first..., start, step, memory_of(v.z), start, step);
    };
    call("copy", memory_of(v.y));
    with_one(v.type, [&](auto one) { call("axpy", one, memory_of(v.x)); });
  }
  void dot(const Vectors& v) override {
    run(v.type, is_complex(v.type) ? "dotu" : "dot", v.n, memory_of(v.z), start, memory_of(v.x),
        start, step, memory_of(v.y), start, step);
  }
  // ger only adds to a matrix.
  void outer(const Vectors& v) override {
    const std::array<cl_uint, 4> zero{};
    check(clEnqueueFillBuffer(m_queue, memory_of(v.z), zero.data(), size_of(v.type), 0,
                              v.n * v.n * size_of(v.type), 0, nullptr, nullptr),
          "clearing");
    with_one(v.type, [&](auto one) {
      run(v.type, is_complex(v.type) ? "geru" : "ger", CLBlastLayoutColMajor, v.n, v.n, one,
          memory_of(v.x), start, step, memory_of(v.y), start, step, memory_of(v.z), start, v.n);
    });
  }
  // It multiplies what z holds by zero, which leaves a NaN as it is.
  void gemv(const Vectors& v, bool by_rows) override {
    const std::array<cl_uint, 4> zero{};
    check(clEnqueueFillBuffer(m_queue, memory_of(v.z), zero.data(), size_of(v.type), 0,
                              v.n * size_of(v.type), 0, nullptr, nullptr),
          "clearing");
    with_one(v.type, [&](auto one) {
      run(v.type, "gemv", CLBlastLayoutColMajor, transposed_if(by_rows), v.n, v.n, one,
          memory_of(v.x), start, v.n, memory_of(v.y), start, step, decltype(one){}, memory_of(v.z),
          start, step);
    });
  }
  void gemm(const Product& p) override {
    with_one(p.type, [&](auto one) {
      run(p.type, "gemm", CLBlastLayoutColMajor, transposed_if(p.a_transposed), CLBlastTransposeNo,
          p.m, p.n, p.k, one, memory_of(p.a.buffer), p.a.offset, p.a.stride, memory_of(p.b.buffer),
          p.b.offset, p.b.stride, decltype(one){}, memory_of(p.c.buffer), p.c.offset, p.c.stride);
    });
  }

 private:
  static constexpr std::size_t start = 0;
  static constexpr std::size_t step = 1;

  template <class Call>
  static void with_one(Type type, Call call) {
    if (type == Type::f32) return call(1.0F);
    if (type == Type::f64) return call(1.0);
    type == Type::c64 ? call(std::complex<float>(1)) : call(cl_double2{{1, 0}});
  }

  // The arguments have exactly the types of the routine's parameters.
  template <class... Args>
  void run(Type type, std::string_view routine, Args... args) {
    void*& address = m_routines[{type, routine}];
    if (address == nullptr) address = m_library.get<void*>(symbol_of(type, routine).c_str());
    const auto call = [&](auto... last) {
      check(reinterpret_cast<CLBlastStatusCode (*)(Args..., decltype(last)...)>(address)(args...,
                                                                                         last...),
            "calling CLBlast");
    };
    cl_event* const no_event = nullptr;
    // That form of gemm may be given a buffer to work in.
    if (type == Type::c64 && routine == "gemm") return call(&m_queue, no_event, cl_mem{});
    call(&m_queue, no_event);
  }

  Library m_library;
  cl_command_queue m_queue;
  std::map<std::pair<Type, std::string_view>, void*> m_routines;
};

}  // namespace

std::unique_ptr<Blas> load_clblast(cl_command_queue queue) {
  const auto library = Library::open({"libclblast.so.1"});
  if (!library) throw Untestable("CLBlast is not installed");
  return std::make_unique<ClBlast>(*library, queue);
}

}  // namespace kiln::opencl
