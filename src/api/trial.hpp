#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

#include "api/drill.hpp"
#include "device/backend.hpp"
#include "kiln/benchmark.hpp"
#include "measure/sampler.hpp"

namespace kiln {

/// What all cases on one device share.
struct Bench {
  Device& device;
  DeviceInfo info;
  std::uint64_t seed = 0;
  /// Says that the next piece of work may take this much longer than usual to end.
  std::function<void(double extra_seconds)> allow = [](double) {};
  std::function<bool()> stopping = [] { return false; };
  std::atomic<std::uint64_t> beats = 0;
  std::vector<std::string> given_axes{};
  std::unique_ptr<Buffer> eviction{};
};

/// One case, through all of the visits that its rounds pay it.
class Trial {
 public:
  /// With `arrays`, the first visit saves them under names that start with that path.
  Trial(Bench& bench, const Benchmark& benchmark, Params params, const Sampling& sampling,
        Drill& drill, std::optional<std::filesystem::path> arrays = {});

  /// Sets up, samples and checks. Only a `DeviceError` comes through.
  void visit();
  [[nodiscard]] bool is_done() const {
    return m_result.status != Status::ok || m_sampler.is_done();
  }
  [[nodiscard]] bool has_run() const { return m_visits > 0; }

  [[nodiscard]] Result result() const;
  [[nodiscard]] const Work& work() const { return m_work; }
  [[nodiscard]] const std::optional<Mismatch>& mismatch() const { return m_mismatch; }
  [[nodiscard]] const Benchmark& benchmark() const { return m_benchmark; }

 private:
  class Visitor;

  Bench& m_bench;
  const Benchmark& m_benchmark;
  bool m_cold;
  Drill& m_drill;
  std::optional<std::filesystem::path> m_arrays;
  Sampler m_sampler;
  Result m_result;
  Work m_work;
  std::optional<Mismatch> m_mismatch;
  std::vector<std::string> m_phases;
  std::size_t m_repeats = 1;
  std::size_t m_visits = 0;
};

}  // namespace kiln
