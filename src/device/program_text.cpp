#include "device/program_text.hpp"

#include <fmt/format.h>

#include "kernel_text/prelude.hpp"
#include "kiln/error.hpp"

namespace kiln {

std::string program_text(const Program& program, std::string KernelSource::*native) {
  const KernelSource& source = program.source;
  if (source.text.empty() && (source.*native).empty()) {
    throw Untestable(fmt::format("the kernel {} has no form for this backend", source.name));
  }
  std::string text = (source.*native).empty() ? kernel_text::prelude : "";
  for (const auto& [name, value] : program.defines)
    text += fmt::format("#define {} {}\n", name, value);
  return text + "#line 1\n" + ((source.*native).empty() ? source.text : source.*native);
}

}  // namespace kiln
