#include "backends/opencl/clblast.hpp"

#include <clblast_c.h>

#include <filesystem>

#include "kiln/error.hpp"
#include "system/library.hpp"

namespace kiln::opencl {
namespace {

cl_mem memory_of(const MatrixIn& matrix) { return static_cast<cl_mem>(matrix.buffer.native()); }

class ClBlast final : public Blas {
 public:
  ClBlast(Library loaded, cl_command_queue queue) : library(loaded), m_queue(queue) {}

  [[nodiscard]] std::string name() const override {
    return std::filesystem::canonical(library.path()).filename();
  }

  void gemm(const Product& p) override {
    const auto call = [&](auto function, auto one) {
      check(
          function(CLBlastLayoutColMajor, p.a_transposed ? CLBlastTransposeYes : CLBlastTransposeNo,
                   CLBlastTransposeNo, p.m, p.n, p.k, one, memory_of(p.a), p.a.offset, p.a.stride,
                   memory_of(p.b), p.b.offset, p.b.stride, decltype(one){}, memory_of(p.c),
                   p.c.offset, p.c.stride, &m_queue, nullptr),
          "CLBlast's gemm");
    };
    p.type == Type::f64 ? call(CLBlastDgemm, 1.0) : call(CLBlastSgemm, 1.0F);
  }

 private:
  Library library;
  KILN_IMPORT(CLBlastSgemm);
  KILN_IMPORT(CLBlastDgemm);
  cl_command_queue m_queue;
};

}  // namespace

std::unique_ptr<Blas> load_clblast(cl_command_queue queue) {
  const auto library = Library::open({"libclblast.so.1"});
  if (!library) throw Untestable("CLBlast is not installed");
  return std::make_unique<ClBlast>(*library, queue);
}

}  // namespace kiln::opencl
