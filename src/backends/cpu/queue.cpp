#include "backends/cpu/queue.hpp"

#include <fmt/format.h>

#include <algorithm>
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

class Heap final : public Buffer {
 public:
  explicit Heap(std::size_t bytes) : Buffer(bytes), m_memory(new std::byte[bytes]) {
    set_addresses(m_memory.get(), m_memory.get());
  }

 private:
  std::unique_ptr<std::byte[]> m_memory;
};

// Calls `job(first, last)` on even shares of `count` things.
template <class Job>
void share_among(Team* team, std::size_t count, const Job& job) {
  const std::size_t members = team == nullptr ? 1 : std::min(team->size(), count);
  if (members <= 1) return job(0, count);
  team->run(members, [&](std::size_t member) {
    job(count * member / members, count * (member + 1) / members);
  });
}

class Function final : public Kernel {
 public:
  Function(HostKernel function, Team* team) : m_function(function), m_team(team) {}
  [[nodiscard]] std::size_t max_group_size() const override { return 1024; }
  void launch(Grid grid, std::span<const Arg> args) override {
    // Wrong arguments throw here, since the team's jobs may not.
    if (!std::exchange(m_tried, true)) m_function({grid, 0, 0}, args);
    share_among(m_team, grid.groups, [&](std::size_t first, std::size_t last) {
      m_function({grid, first, last}, args);
    });
  }

 private:
  HostKernel m_function;
  Team* m_team;
  bool m_tried = false;
};

}  // namespace

std::unique_ptr<Buffer> HostQueue::allocate(std::size_t bytes, Placement placement) {
  if (placement == Placement::runtime && bytes < 1 << 19) return std::make_unique<Heap>(bytes);
  return std::make_unique<Pages>(bytes);
}

std::unique_ptr<Event> HostQueue::upload_beside(Buffer& to, const void* from, std::size_t bytes) {
  upload(to, 0, from, bytes);
  return mark();
}

void HostQueue::upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) {
  std::memcpy(to.host() + offset, from, bytes);
}

void HostQueue::download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) {
  std::memcpy(to, from.host() + offset, bytes);
}

void HostQueue::copy(Buffer& to, const Buffer& from, std::size_t bytes) {
  constexpr std::size_t piece = 1 << 17;
  share_among(m_team, (bytes + piece - 1) / piece, [&](std::size_t first, std::size_t last) {
    upload(to, first * piece, from.host() + first * piece,
           std::min(last * piece, bytes) - first * piece);
  });
}

std::unique_ptr<Kernel> HostQueue::compile(const Program& program) {
  const KernelSource& source = program.source;
  if (source.host == nullptr) {
    throw Untestable(fmt::format("the kernel {} has no form for the CPU", source.name));
  }
  return std::make_unique<Function>(source.host, m_team);
}

Blas& HostQueue::vendor_blas() {
  if (!m_blas) throw Untestable("a single lane has no vendor BLAS");
  return m_blas();
}

std::unique_ptr<Event> HostQueue::mark() { return std::make_unique<Instant>(); }

}  // namespace kiln::cpu
