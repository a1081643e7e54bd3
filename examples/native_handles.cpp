// Times a library's own call, on kiln's queue and buffers. On CUDA, the handles are a CUstream and
// a CUdeviceptr. The second benchmark has no check, and is shown as unverified.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <kiln/benchmark.hpp>

const kiln::Count length{"n", {1 << 20}};
constexpr int pattern = 42;

kiln::Array<int> time_fill(kiln::State& state) {
  if (state.device().backend != "opencl") kiln::State::skip("this call is OpenCL's");
  const auto z = state.output<int>("z", state[length]);
  auto* queue = static_cast<cl_command_queue>(state.queue().native());
  auto* memory = static_cast<cl_mem>(z.buffer().native());

  state.work({.bytes = static_cast<double>(z.buffer().bytes())});
  state.time([&] {
    clEnqueueFillBuffer(queue, memory, &pattern, sizeof pattern, 0, z.buffer().bytes(), 0, nullptr,
                        nullptr);
  });
  return z;
}

void checked(kiln::State& state) {
  state.check(time_fill(state), [](std::size_t) { return pattern; });
}

kiln::Suite kiln_benchmarks() {
  return {{"fill.checked", checked, {length}}, {"fill.unchecked", time_fill, {length}}};
}
