#include "system/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "kiln/error.hpp"
#include "system/descriptor.hpp"

namespace kiln {

MappedFile::MappedFile(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto bad = [&](const std::string& why) {
    return UsageError(fmt::format("cannot read {}: {}", path.string(), why));
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw bad(std::strerror(errno));
  if (!std::filesystem::is_regular_file(path)) throw bad("it is not a regular file");
  m_size = std::filesystem::file_size(path);
  if (m_size > most_bytes)
    throw bad(fmt::format("it passes the limit of {} MiB", most_bytes >> 20));
  if (m_size == 0) return;
  m_start = mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (m_start == MAP_FAILED) throw bad(std::strerror(errno));
}

MappedFile::~MappedFile() {
  if (m_size > 0) munmap(m_start, m_size);
}

}  // namespace kiln
