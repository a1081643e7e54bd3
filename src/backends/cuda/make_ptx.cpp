// make_ptx NVRTC: run by the build, to compile the burn kernels for nodes that have no NVRTC.
#include <fmt/format.h>

#include <fstream>

#include "backends/cuda/compiler.hpp"
#include "device/program_text.hpp"
#include "workloads/burn/programs.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const kiln::cuda::Compiler compiler(kiln::Library::open({argv[1]}).value());
  const auto folder = kiln::cuda::shipped_ptx("").parent_path();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  for (const kiln::Program& program : kiln::burn::all_programs()) {
    const std::string text = kiln::program_text(program);
    std::string ptx = compiler.compile(text, compiler.version().starts_with("12") ? 60 : 75, true);
    // A driver refuses a version of PTX that is newer than itself, whatever the text uses. This is
    // CUDA 12.0's, and a test holds the text to it.
    const std::size_t line = ptx.find(".version ");
    ptx.replace(line, ptx.find('\n', line) - line, ".version 8.0");
    if (!(std::ofstream(kiln::cuda::shipped_ptx(text)) << ptx.c_str() << std::flush)) return 1;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "make_ptx: {}\n", error.what());
  return 1;
}
