// impl=kiln on an accelerator: which kernels, with what launches.
#include "kernel_text/number.hpp"
#include "kernel_text/stream.hpp"
#include "kernel_text/tuned.hpp"
#include "simd/matrix.hpp"
#include "workloads/blas/device_gemm.hpp"
#include "workloads/blas/task.hpp"
#include "workloads/common.hpp"

namespace kiln::blas {
namespace {

using simd::divide_up;
using std::size_t;

class DevicePlanner {
 public:
  DevicePlanner(State& state, const Task& task)
      : m_state(state),
        m_device(state.device()),
        m_task(task),
        m_on(task.on),
        m_real(real_type_of(m_on.type)),
        m_parts(is_complex(m_on.type) ? 2 : 1) {}

  Call plan() {
    const size_t n = m_on.n;
    if (m_task.operation == Operation::add) add();
    if (m_task.operation == Operation::dot) dots(1);
    if (m_task.operation == Operation::outer) by_columns("outer", {m_on.z, m_on.x, m_on.y, n});
    if (m_task.operation == Operation::gemv) m_task.by_rows ? dots(n) : combine();
    if (m_task.operation == Operation::gemm) gemm();
    return [steps = m_steps, scratch = m_scratch] {
      for (const Call& step : steps) step();
    };
  }

 private:
  Kernel& compiled(Program program, std::size_t bytes_passed) {
    if (m_device.runs_on_host && is_past_cache(m_device, static_cast<double>(bytes_passed)))
      program.defines["PAST_CACHE"] = "1";
    return m_state.kernel(program.source, program.defines);
  }
  Kernel& kernel(const char* name) {
    return compiled(number_program(name, kernel_text::tuned, m_device, m_on.type), m_on.z.bytes());
  }
  void launch(Kernel& kernel, Grid grid, std::vector<Arg> args) {
    m_steps.emplace_back([&kernel, grid, args = std::move(args)] { kernel.launch(grid, args); });
  }
  const Buffer& scratch(size_t numbers) {
    return *(m_scratch = m_state.queue().allocate(numbers * size_of(m_on.type), Placement::device));
  }

  // As many as keep the device busy, while each has work enough.
  [[nodiscard]] size_t groups_for(size_t numbers) const {
    const size_t units = std::max(m_device.compute_units, 1U);
    return m_device.runs_on_host ? std::clamp<size_t>(numbers * size_of(m_on.type) >> 18, 1, units)
                                 : std::clamp<size_t>(numbers >> 12, 1, 8 * units);
  }

  void add() {
    Kernel& adding = compiled(vector_program("stream_add", kernel_text::stream, m_device, m_real),
                              3 * m_on.z.bytes());
    const size_t length = m_on.n * m_parts;
    launch(adding, vector_grid(m_device, adding, length, m_real),
           {m_on.z, m_on.x, m_on.y, length, m_real == Type::f64 ? Arg(0.0) : Arg(0.0F)});
  }

  // Launches `groups_each` groups for each chunk of the sum that gives z's `length` numbers.
  void in_chunks(Kernel& summing, size_t length, size_t groups_each) {
    const size_t n = m_on.n;
    const size_t chunk = simd::round_up(
        divide_up(n, divide_up(groups_for(length * n), groups_each)), length == 1 ? 256 : 4);
    const size_t chunks = divide_up(n, chunk);
    const Buffer& sums = chunks == 1 ? m_on.z : scratch(chunks * length);
    launch(summing, {groups_each * chunks, m_state.grid(summing, 1).group_size},
           {sums, m_on.x, m_on.y, n, groups_each, chunk});
    if (chunks == 1) return;
    Kernel& adding = kernel("add_chunks");
    launch(adding, m_state.grid(adding, length * m_parts),
           {m_on.z, sums, length * m_parts, static_cast<u32>(chunks)});
  }
  void dots(size_t lines) { in_chunks(kernel("dots"), lines, lines); }
  void combine() {
    Kernel& summing = kernel("combine");
    in_chunks(summing, m_on.n,
              m_device.runs_on_host ? 1 : divide_up(m_on.n, m_state.grid(summing, 1).group_size));
  }

  void by_columns(const char* name, std::vector<Arg> args) {
    Kernel& writing = kernel(name);
    const size_t chunk = m_device.runs_on_host ? divide_up(m_on.n, groups_for(m_on.n * m_on.n)) : 1;
    args.emplace_back(chunk);
    launch(writing, {divide_up(m_on.n, chunk), m_state.grid(writing, 1).group_size},
           std::move(args));
  }

  void gemm() {
    const size_t side = m_on.n * m_parts;
    const Buffer& a = m_parts == 1 ? m_on.x : scratch(2 * m_on.n * m_on.n);
    if (m_parts == 2) by_columns("widen", {a, m_on.x, m_on.n});
    const Product product{m_real,           side, m_on.n, side, {a, 0, side}, {m_on.y, 0, side},
                          {m_on.z, 0, side}};
    m_steps.emplace_back(
        [product, multiply = std::make_shared<DeviceGemm>(m_state.queue(), m_device, m_real)] {
          (*multiply)(product);
        });
  }

  State& m_state;
  const DeviceInfo& m_device;
  const Task& m_task;
  const Vectors& m_on;
  Type m_real;
  size_t m_parts;
  std::vector<Call> m_steps;
  std::shared_ptr<Buffer> m_scratch;
};

}  // namespace

Program number_program(const char* name, const char* text, const DeviceInfo& device, Type type) {
  Program program = vector_program(name, (std::string(kernel_text::number) + text).c_str(), device,
                                   real_type_of(type));
  program.defines["COMPLEX"] = is_complex(type) ? "1" : "0";
  return program;
}

Call tuned_on_device(State& state, const Task& task) { return DevicePlanner(state, task).plan(); }

}  // namespace kiln::blas
