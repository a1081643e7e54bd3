#pragma once

#include "backends/cpu/team.hpp"
#include "kiln/queue.hpp"

namespace kiln::cpu {

/// Does each thing at once: on the calling thread, or with a team, shared among its members.
class HostQueue : public Queue {
 public:
  explicit HostQueue(Team* team = nullptr, std::function<Blas&()> blas = {})
      : m_team(team), m_blas(std::move(blas)) {}
  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override;
  void upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) override;
  void download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) override;
  void copy(Buffer& to, const Buffer& from, std::size_t bytes) override;
  std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t bytes) override;
  std::unique_ptr<Kernel> compile(const Program& program) override;
  std::unique_ptr<Event> mark() override;
  void finish() override {}
  Blas& vendor_blas() override;
  [[nodiscard]] void* native() const override { return nullptr; }

 private:
  Team* m_team;
  std::function<Blas&()> m_blas;
};

}  // namespace kiln::cpu
