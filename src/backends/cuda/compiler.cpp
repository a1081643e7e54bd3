#include "backends/cuda/compiler.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <sstream>
#include <vector>

#include "device/module.hpp"
#include "kiln/error.hpp"
#include "system/files.hpp"

namespace kiln::cuda {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

// A file starts with the digest of the rest. One that is damaged must not pass for a bad card.
std::optional<std::string> read_cached(const fs::path& path) {
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string bytes = stream.str();
  constexpr std::size_t header = 16;
  if (bytes.size() <= header || !bytes.starts_with(digest(std::string_view(bytes).substr(header))))
    return std::nullopt;
  return bytes.substr(header);
}

void write_cached(const fs::path& path, const std::string& image) {
  std::error_code no_cache;

  const std::string own = fmt::format("{}.{}", path.string(), getpid());
  std::ofstream(own, std::ios::binary) << digest(image) << image;
  fs::rename(own, path, no_cache);
}

}  // namespace

Compiler::Compiler(Library nvrtc) : library(nvrtc) {
  // NVRTC loads this by its bare name, which fails where the loader does not search its folder.
  (void)Library::open(
      {fs::path(library.path()).replace_filename("libnvrtc-builtins.so." + version())});
}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

std::string Compiler::compile(const std::string& text, int architecture, bool ptx) const {
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  nvrtcGetSupportedArchs(known.data());
  std::erase_if(known, [&](int one) { return one > architecture; });
  if (known.empty())
    throw Untestable(fmt::format("NVRTC {} cannot compile for sm_{}", version(), architecture));
  const int target = *std::max_element(known.begin(), known.end());
  ptx |= target != architecture;

  nvrtcProgram program = nullptr;
  if (nvrtcCreateProgram(&program, text.c_str(), "kernel.cu", 0, nullptr, nullptr) !=
      NVRTC_SUCCESS) {
    throw Untestable("NVRTC does not start");
  }
  const std::unique_ptr<nvrtcProgram, decltype(nvrtcDestroyProgram)> owner(&program,
                                                                           nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  const std::string target_option =
      fmt::format("--gpu-architecture={}_{}", ptx ? "compute" : "sm", target);
  std::vector options{target_option.c_str(), "--std=c++17", "--disable-warnings"};
  // CUDA has no pragma for it.
  if (text.find("#define KILN_NO_FUSING ") != std::string::npos) options.push_back("--fmad=false");
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    throw Untestable(fmt::format("the kernel does not compile: {:.2000}",
                                 fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str()));
  }
  return ptx ? fetch(nvrtcGetPTXSize, nvrtcGetPTX) : fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

std::string Compiler::compile_cached(const std::string& text, int architecture) const {
  const auto folder = cache_folder("kiln");
  if (!folder) return compile(text, architecture);
  const fs::path path =
      *folder / fmt::format("nvrtc{}-sm{}-{}", version(), architecture, digest(text));
  if (auto image = read_cached(path)) return *image;
  std::string image = compile(text, architecture);
  write_cached(path, image);
  return image;
}

fs::path shipped_ptx(const std::string& text) {
  return module_folder() / "ptx" / (digest(text) + ".ptx");
}

}  // namespace kiln::cuda
