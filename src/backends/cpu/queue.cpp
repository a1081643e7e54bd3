#include "backends/cpu/queue.hpp"

#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/pages.hpp"
#include "kiln/error.hpp"
#include "system/clock.hpp"

namespace kiln::cpu {
namespace {

class Instant final : public Event {
 public:
  void wait() override {}
  double seconds_since(Event& earlier) override {
    return m_time - dynamic_cast<Instant&>(earlier).m_time;
  }

 private:
  double m_time = now();
};

class Function final : public Kernel {
 public:
  explicit Function(HostKernel function) : m_function(function) {}
  [[nodiscard]] std::size_t max_group_size() const override { return 1024; }
  void launch(Grid grid, std::span<const Arg> args) override {
    m_function({grid, 0, grid.groups}, args);
  }

 private:
  HostKernel m_function;
};

}  // namespace

std::unique_ptr<Buffer> HostQueue::allocate(std::size_t bytes, Placement /*placement*/) {
  return std::make_unique<Pages>(bytes);
}

void HostQueue::upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) {
  std::memcpy(to.host() + offset, from, bytes);
}

void HostQueue::download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) {
  std::memcpy(to, from.host() + offset, bytes);
}

void HostQueue::copy(Buffer& to, const Buffer& from, std::size_t bytes) {
  upload(to, 0, from.host(), bytes);
}

std::unique_ptr<Kernel> HostQueue::compile(const Program& program) {
  const KernelSource& source = program.source;
  if (source.host == nullptr) {
    throw Untestable(fmt::format("the kernel {} has no form for the CPU", source.name));
  }
  return std::make_unique<Function>(source.host);
}

Blas& HostQueue::vendor_blas() { throw Untestable("the CPU uses no vendor BLAS"); }

std::unique_ptr<Event> HostQueue::mark() { return std::make_unique<Instant>(); }

}  // namespace kiln::cpu
