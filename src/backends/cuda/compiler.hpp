#pragma once

#include <nvrtc.h>

#include <filesystem>
#include <string>

#include "system/library.hpp"

namespace kiln::cuda {

class Compiler {
 public:
  explicit Compiler(Library nvrtc);

  [[nodiscard]] std::string version() const;

  /// Machine code for the architecture, or PTX if this NVRTC does not know it or `ptx` asks for it.
  /// Throws `Untestable` with the compiler's log.
  [[nodiscard]] std::string compile(const std::string& text, int architecture,
                                    bool ptx = false) const;

  /// The same, kept in the user's cache folder where that can be written.
  [[nodiscard]] std::string compile_cached(const std::string& text, int architecture) const;

 private:
  Library library;
  KILN_IMPORT(nvrtcVersion);
  KILN_IMPORT(nvrtcGetNumSupportedArchs);
  KILN_IMPORT(nvrtcGetSupportedArchs);
  KILN_IMPORT(nvrtcCreateProgram);
  KILN_IMPORT(nvrtcDestroyProgram);
  KILN_IMPORT(nvrtcCompileProgram);
  KILN_IMPORT(nvrtcGetProgramLogSize);
  KILN_IMPORT(nvrtcGetProgramLog);
  KILN_IMPORT(nvrtcGetPTXSize);
  KILN_IMPORT(nvrtcGetPTX);
  KILN_IMPORT(nvrtcGetCUBINSize);
  KILN_IMPORT(nvrtcGetCUBIN);
};

/// Where the build puts the PTX of a burn's program, for nodes that have no NVRTC.
std::filesystem::path shipped_ptx(const std::string& text);

}  // namespace kiln::cuda
