#include "backends/cpu/pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "kiln/error.hpp"

// AddressSanitizer does not know where a mapping's array ends, unless it is told.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
constexpr std::size_t red_zone = 65536;
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
constexpr std::size_t red_zone = 0;
#endif

namespace kiln::cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

Pages::Pages(std::size_t bytes) : Buffer(bytes) {
  // A huge page pays from a quarter of its size: its lines spread evenly over the L2 cache.
  const bool huge = bytes >= huge_page / 4;
  const std::size_t used = std::max(bytes, huge ? huge_page : 1);
  m_mapped = used + (huge ? huge_page : 0) + red_zone;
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
  ASAN_POISON_MEMORY_REGION(host() + bytes, red_zone);
}

Pages::~Pages() {
  ASAN_UNPOISON_MEMORY_REGION(host() + bytes(), red_zone);
  munmap(m_mapping, m_mapped);
}

}  // namespace kiln::cpu
