#include <fmt/format.h>

#include <array>

#include "kernel_text/stream.hpp"
#include "simd/matrix.hpp"
#include "workloads/stream/limits.hpp"

namespace kiln::limits {
namespace {

using simd::Stream;

struct Loop {
  const char* name;
  const char* formula;
  double arrays;
  double flops;
};
constexpr std::array<Loop, 5> loops{{{"copy", "z = x", 2, 0},
                                     {"scale", "z = 3x", 2, 1},
                                     {"add", "z = x + y", 3, 1},
                                     {"triad", "z = x + 3y", 3, 2},
                                     {"dot", "z = the sum of x times y", 2, 2}}};
constexpr int scalar = 3;

const Count length{"n", powers_of_two(10, 26, 2), {1 << 11, 1 << 15, 1 << 19, 1 << 25}};

template <class T>
void run_on_cpu(State& state, Stream which, bool past_cache, simd::StreamArgs<T> all,
                const std::function<void()>& then) {
  struct alignas(128) Share {
    simd::StreamArgs<T> args;
  };
  const std::size_t threads = state.device().lanes();
  std::vector<Share> shares(threads);
  const auto start_of = [&](std::size_t thread) {
    return thread == threads ? all.count : all.count * thread / threads / 16 * 16;
  };
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const std::size_t first = start_of(thread);
    shares[thread].args = {which == Stream::dot ? all.z + thread * 32 : all.z + first,
                           all.x + first, all.y + first, start_of(thread + 1) - first, scalar};
  }
  const auto loop = simd::stream_loop<T>(which, past_cache);
  state.time_on_threads([&](std::size_t thread) { loop(shares[thread].args); }, then);
}

template <class T>
void run(State& state, Stream which) {
  const Loop& loop = loops.at(static_cast<std::size_t>(which));
  const DeviceInfo& device = state.device();
  const std::size_t n = state[length];
  const double bytes = loop.arrays * static_cast<double>(n) * sizeof(T);
  state.require_bytes(bytes);
  state.work({loop.flops * static_cast<double>(n), bytes, 0, type_of<T>});
  const bool is_dot = which == Stream::dot;
  const bool past_cache = is_past_cache(device, bytes) && device.runs_on_host && !is_dot;
  if (past_cache) state.note("non-temporal stores");

  Program program = vector_program(fmt::format("stream_{}", loop.name).c_str(), kernel_text::stream,
                                   device, type_of<T>);

  if (past_cache) program.defines["PAST_CACHE"] = "1";
  Kernel* kernel = device.is_cpu() ? nullptr : &state.kernel(program.source, program.defines);
  Grid grid =
      kernel != nullptr ? vector_grid(device, *kernel, n, type_of<T>) : Grid{device.lanes()};
  if (is_dot && !device.runs_on_host)
    grid.groups = std::min<std::size_t>(grid.groups, 8 * std::max(device.compute_units, 1U));

  const Integers x_at{derive(state.seed(), 0), is_dot ? 1U : 20U};
  const Integers y_at{derive(state.seed(), 1), x_at.bits};
  const auto x = state.input<T>("x", n, x_at);
  const auto y = which == Stream::copy || which == Stream::scale ? x : state.input<T>("y", n, y_at);
  const auto z = state.output<T>("z", is_dot ? Shape({}, false) : Shape(n));
  // As in STREAM's ports to GPUs, the host adds up the groups' sums. Threads keep theirs apart.
  const std::size_t apart = device.is_cpu() ? 32 : 1;
  const auto out = is_dot ? state.output<T>("sums", apart * grid.groups) : z;
  T total = 0;
  const auto add_up = [&] {
    if (!is_dot) return;
    const std::vector<T> sums = state.read(out);
    for (std::size_t i = 0; i < sums.size(); i += apart) total += sums[i];
    state.queue().upload(z.buffer(), 0, &total, sizeof total);
  };
  if (kernel == nullptr) {
    run_on_cpu<T>(state, which, past_cache, {out.host(), x.host(), y.host(), n, scalar}, add_up);
  } else {
    state.time([&] { (*kernel)(grid, {out, x, y, n, T{scalar}}); }, 1, add_up);
  }

  if (is_dot) {
    i64 expected = 0;
    for (std::size_t i = 0; i < n; ++i) expected += x_at(i) * y_at(i);
    return state.check(z, [&](std::size_t) { return expected; });
  }
  const int x_factor = which == Stream::scale ? scalar : 1;
  const int y_factor = which == Stream::triad ? scalar : (which == Stream::add ? 1 : 0);
  state.check(z, [=](std::size_t i) { return x_factor * x_at(i) + y_factor * y_at(i); });
}

}  // namespace

Benchmark stream(Stream which) {
  const Loop& loop = loops.at(static_cast<std::size_t>(which));
  return {std::string("stream.") + loop.name,
          [which](State& state) {
            state[real_type] == "f64" ? run<double>(state, which) : run<float>(state, which);
          },
          {real_type, length},
          loop.formula};
}

}  // namespace kiln::limits
