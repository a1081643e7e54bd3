#include "backends/cpu/pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "kiln/error.hpp"

namespace kiln::cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

Pages::Pages(std::size_t bytes) : Buffer(bytes), m_mapped(std::max<std::size_t>(bytes, 1)) {
  // A huge page pays from a quarter of its size: its lines spread evenly over the L2 cache.
  const bool huge = bytes >= huge_page / 4;
  const std::size_t used = huge ? std::max(bytes, huge_page) : m_mapped;
  m_mapped = huge ? used + huge_page : used;
  m_mapping = mmap(nullptr, m_mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (m_mapping == MAP_FAILED) {
    throw Untestable(fmt::format("cannot allocate {} bytes: {}", bytes, std::strerror(errno)));
  }
  void* start = m_mapping;
  if (huge) {
    std::size_t room = m_mapped;
    std::align(huge_page, used, start, room);
    madvise(start, used, MADV_HUGEPAGE);
  }
  set_addresses(start, start);
}

Pages::~Pages() { munmap(m_mapping, m_mapped); }

}  // namespace kiln::cpu
