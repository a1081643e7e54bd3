#pragma once

#include <filesystem>
#include <list>

#include "api/trial.hpp"

namespace kiln {

/// The arrays of one visit to a case, and passes over them from the host.
class Arrays {
 public:
  using Visit = std::function<void(void* data, std::size_t first, std::size_t count)>;
  struct Entry {
    std::string name;
    Shape shape;
    Element element;
    bool is_written;   ///< By the timed work.
    bool is_poisoned;  ///< Before it.
    std::unique_ptr<Buffer> buffer{};
  };

  explicit Arrays(Bench& bench) : m_bench(bench) {}

  /// Throws `Untestable` with the bytes needed.
  void require(double bytes) const;
  Buffer& add(Entry entry);
  [[nodiscard]] const std::list<Entry>& entries() const { return m_entries; }
  [[nodiscard]] double bytes() const { return m_bytes; }

  /// On the CPU, each thread takes the part that it will work on, which places the pages.
  void fill(Buffer& buffer, std::size_t element_bytes, const Visit& write);
  void scan(const Buffer& buffer, std::size_t element_bytes, const Visit& read);
  void poison(Buffer& buffer);
  void save(const Entry& entry, const std::filesystem::path& path);

 private:
  void in_place(const Buffer& buffer, std::size_t element_bytes, const Visit& visit);
  void staged(const Buffer& buffer, std::size_t element_bytes,
              const std::function<void(void*, std::size_t offset, std::size_t bytes)>& each);

  Bench& m_bench;
  std::list<Entry> m_entries;
  double m_bytes = 0;
};

}  // namespace kiln
