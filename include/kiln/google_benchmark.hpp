// Runs ordinary Google Benchmark functions on each of kiln's backends, in this process.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "kiln/state.hpp"

namespace kiln::google_benchmark {

/// The device that the running function is to use, and its queue. Each launch and copy on that
/// queue is done when it returns, so the timing loop sees all of it.
const DeviceInfo& device();
Queue& queue();

/// Google Benchmark's class for what is registered, whose name depends on its version.
using Registered = std::remove_pointer_t<decltype(benchmark::RegisterBenchmark("", {}))>;

class Runner {
 public:
  /// Takes Google Benchmark's options, and `--kiln_device=cuda:1,opencl:0`, which chooses the
  /// device of each backend. The default is each one's first.
  Runner(int argc, char** argv);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// Registers `name/DEVICE` for each of `backends` that is here, and passes it to `configure`.
  void add(const std::string& name, const std::function<void(benchmark::State&)>& function,
           const std::function<void(Registered*)>& configure = {},
           const std::vector<std::string>& backends = {"cpu", "cuda", "opencl"});

  /// Returns kiln's exit status: 1 if a case ended in an error, 2 for a bad option, 3 if none ran.
  int run();

 private:
  struct Devices;
  std::unique_ptr<Devices> m_devices;
};

}  // namespace kiln::google_benchmark
