#include "device/program_text.hpp"

#include <fmt/format.h>

#include "kernel_text/prelude.hpp"
#include "kiln/error.hpp"

namespace kiln {

std::string program_text(const Program& program) {
  if (program.source.text.empty()) {
    throw Untestable(
        fmt::format("the kernel {} has no form for this backend", program.source.name));
  }
  std::string text = kernel_text::prelude;
  for (const auto& [name, value] : program.defines)
    text += fmt::format("#define {} {}\n", name, value);
  return text + "#line 1\n" + program.source.text;
}

}  // namespace kiln
