#include "backends/cpu/backend.hpp"

#include <exception>
#include <mutex>

#include "backends/cpu/cblas.hpp"
#include "backends/cpu/queue.hpp"
#include "backends/cpu/team.hpp"
#include "backends/cpu/topology.hpp"
#include "simd/isa.hpp"
#include "system/files.hpp"
#include "system/limits.hpp"

namespace kiln::cpu {
namespace {

class Cpu final : public Device {
 public:
  Cpu(const Topology& topology, const DeviceInfo& info)
      : m_topology(topology), m_first_cpu(info.cores.at(0).cpu), m_team(info.lanes()) {
    std::mutex mutex;
    std::exception_ptr failure;
    m_team.run(m_team.size(), [&](std::size_t lane) {
      try {
        topology.pin(info.cores.at(lane).cpu);
      } catch (...) {
        const std::lock_guard lock(mutex);
        failure = std::current_exception();
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

  // The caller's thread was the first lane, and others that it starts would inherit its pin.
  ~Cpu() override { m_topology.unpin(); }

  void on_lanes(std::size_t lanes, const std::function<void(std::size_t)>& work) override {
    if (m_unpinned && lanes > 1) m_topology.pin(m_first_cpu);
    m_unpinned &= lanes == 1;
    m_team.run(lanes, work);
  }
  Queue& queue() override { return m_whole; }
  Queue& lane_queue() override { return m_own; }

 private:
  // A library sizes its own team by this thread's affinity, and its threads inherit that.
  Blas& vendor_blas() {
    m_topology.unpin();
    m_unpinned = true;
    if (!m_blas) m_blas = load_cblas(m_team.size());
    return *m_blas;
  }

  const Topology& m_topology;
  unsigned m_first_cpu;
  bool m_unpinned = false;
  std::unique_ptr<Blas> m_blas;
  Team m_team;
  HostQueue m_whole{&m_team, [this]() -> Blas& { return vendor_blas(); }};
  HostQueue m_own;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend() {
    if (const auto name = environment("KILN_ISA")) simd::use_instruction_set(*name);
  }

  std::vector<DeviceInfo> list() override {
    DeviceInfo info = m_topology.describe();
    const Limits limits = read_limits(system_root());
    info.id = info.backend = "cpu";
    info.types = {Type::f64, Type::f32};
    info.versions["isa"] = simd::instruction_set();
    info.free_bytes =
        info.memory_bytes == 0 ? limits.free_bytes : std::min(limits.free_bytes, info.memory_bytes);
    info.memory_bytes = limits.memory_bytes;
    info.allocation_bytes = info.memory_bytes;
    info.cpu_quota = limits.cpu_quota;
    info.uses_host_memory = info.runs_on_host = true;
    return {info};
  }

  std::unique_ptr<Device> open(const DeviceInfo& info) override {
    return std::make_unique<Cpu>(m_topology, info);
  }

 private:
  Topology m_topology;
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace kiln::cpu
