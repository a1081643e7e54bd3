// The real NVRTC compiles with no card present.
#include <gmock/gmock.h>

#include "backends/cuda/compiler.hpp"
#include "device/program_text.hpp"
#include "kiln/error.hpp"
#include "workloads/burn/programs.hpp"

namespace kiln::cuda {
namespace {

Compiler compiler() { return Compiler(Library::open({KILN_NVRTC}).value()); }

TEST(Nvrtc, CompilesEveryKernelForEachArchitecture) {
  for (const Program& program : burn::all_programs()) {
    for (const int architecture : {80, 90, 100}) {
      EXPECT_THAT(compiler().compile(program_text(program), architecture),
                  testing::HasSubstr(program.source.name));
    }
  }
}

TEST(Nvrtc, GivesPtxForACardNewerThanItself) {
  EXPECT_THAT(compiler().compile(program_text(burn::patterns_program()), 990),
              testing::HasSubstr(".target"));
}

TEST(Nvrtc, SaysWhereATextIsWrong) {
  EXPECT_THAT(
      [] {
        (void)compiler().compile(program_text({{"k", "\nnonsense"}}), 90);
      },
      testing::ThrowsMessage<Untestable>(testing::HasSubstr("kernel.cu(2)")));
}

}  // namespace
}  // namespace kiln::cuda
