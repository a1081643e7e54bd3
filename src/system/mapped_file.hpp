#pragma once

#include <filesystem>
#include <string_view>

namespace kiln {

/// All of a user's regular file, without a copy.
class MappedFile {
 public:
  /// Throws `UsageError` with the cause.
  MappedFile(const std::filesystem::path& path, std::size_t most_bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(m_start), m_size};
  }

 private:
  void* m_start = nullptr;
  std::size_t m_size = 0;
};

}  // namespace kiln
