// The real NVRTC compiles with no card present.
#include <gmock/gmock.h>

#include "api/trial.hpp"
#include "backends/cpu/queue.hpp"
#include "backends/cuda/compiler.hpp"
#include "device/program_text.hpp"
#include "kiln/error.hpp"
#include "measure/axes.hpp"
#include "support/hosts.hpp"
#include "system/files.hpp"
#include "workloads/burn/programs.hpp"
#include "workloads/memory/host_forms.hpp"

namespace kiln::cuda {
namespace {

Compiler compiler() { return Compiler(Library::open({KILN_NVRTC}).value()); }

// Stands in for a GPU, and keeps what it is asked to compile. Its kernels do nothing.
class Collector final : public Device, public cpu::HostQueue {
 public:
  Queue& queue() override { return *this; }
  std::unique_ptr<Kernel> compile(const Program& program) override {
    programs.emplace(program_text(program), program);
    return HostQueue::compile({{"idle", "", [](const GroupRange&, std::span<const Arg>) {}}});
  }
  std::map<std::string, Program> programs;
};

std::vector<Program> programs_of(const std::vector<CaseRequest>& requests,
                                 const std::vector<Type>& types = {Type::f64, Type::f32}) {
  Collector collector;
  Bench bench{collector, test::make_gpu("cuda:0", "", "")};
  bench.info.types = types;
  const Suite suite = built_in_benchmarks();
  Drill none;
  for (const CaseRequest& request : requests) {
    for (const Case& one : expand_cases(suite, request)) {
      Trial(bench, *select_benchmarks(suite, {one.name}).at(0), one.params, {{}, 1, 0}, none)
          .visit();
    }
  }
  std::vector<Program> programs;
  for (const auto& entry : collector.programs) programs.push_back(entry.second);
  return programs;
}

std::vector<Program> every_program() {
  const std::vector<CaseRequest> requests{
      {{"peak", "stream", "latency", "blas"}, {"n=100", "bytes=4Ki", "impl=kiln,loop", "copy=no"}},
      {{"tensor.pairwise"},
       {"shape=70x50", "op=igamma,floor_mod", "type=f16,f64", "order=c,f/c/c"}},
      {{"memory.reduce"}, {"bytes=4Ki", "strategy=shared", "feed=direct"}},
      {{"tensor.reduce"}, {"shape=7000x50", "op=mean,argmax", "type=f16", "axis=0,1"}}};
  std::vector<Program> all = programs_of(requests);
  EXPECT_GE(all.size(), 25U);
  all.push_back({memory::kernel_named("kiln_graph")});
  for (const Program& program : burn::all_programs()) all.push_back(program);
  for (const auto& [name, file] :
       {std::pair{"saxpy", "saxpy.kernel.h"}, {"znormalize", "znormalize.kernel.h"}}) {
    all.push_back({{name, read_text(std::string(KILN_EXAMPLES "/") + file).value()}});
  }
  all.push_back({{.name = "reverse", .cuda = read_text(KILN_EXAMPLES "/reverse.cu").value()},
                 {{"GROUP", "64"}}});
  return all;
}

TEST(Nvrtc, CompilesEveryKernelForEachArchitecture) {
  for (const Program& program : every_program()) {
    for (const int architecture : {80, 90, 100}) {
      EXPECT_THAT(compiler().compile(program_text(program), architecture),
                  testing::HasSubstr(program.source.name));
    }
  }
}

TEST(Nvrtc, CompilesEveryTensorFormulaAndFusesNone) {
  const auto programs = programs_of({{{"tensor.transform", "tensor.scalar"}, {"shape=100"}}});
  EXPECT_GE(programs.size(), 40U);
  for (const Program& program : programs) {
    const std::string ptx = compiler().compile(program_text(program), 90, true);
    if (program.defines.at("FORMULA") != "x - y * floor(x / y)") continue;
    EXPECT_THAT(ptx, testing::HasSubstr("mul.rn.f32"));
    EXPECT_THAT(ptx, testing::Not(testing::HasSubstr("fma.")));
  }
}

TEST(Nvrtc, ADeviceWithoutDoublesIsGivenNone) {
  const auto programs =
      programs_of({{{"stream.dot", "blas.gemv", "tensor.transform"},
                    {"n=100", "copy=no", "shape=9", "op=gelu", "type=f32,f64,c128"}}},
                  {Type::f32});
  EXPECT_GE(programs.size(), 3U);
  for (const Program& program : programs)
    EXPECT_THAT(compiler().compile(program_text(program), 90, true),
                testing::Not(testing::HasSubstr(".f64")));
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
