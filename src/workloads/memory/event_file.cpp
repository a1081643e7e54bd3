#include "workloads/memory/event_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "kiln/error.hpp"
#include "system/mapped_file.hpp"
#include "system/text.hpp"

namespace kiln::memory {
namespace {

constexpr std::size_t header_bytes = 12;

u32 word_at(std::string_view bytes, std::size_t offset) {
  u32 word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

// Nothing is sized by the header before the file's own size has borne it out.
Detection parse_binary(std::string_view bytes, const std::string& path) {
  const auto bad = [&](std::size_t offset, const std::string& why) {
    return UsageError(fmt::format("{}: offset {}: {}", path, offset, why));
  };
  if (bytes.size() < header_bytes)
    throw bad(bytes.size(), "the file is truncated within its header of 12 bytes");
  const u64 modules = word_at(bytes, 0);
  const u64 cells = word_at(bytes, 4);
  const u64 words = word_at(bytes, 8);
  if (words != modules + 2 * cells)
    throw bad(
        8, fmt::format("the header says that {} words follow, but {} modules with {} cells take {}",
                       words, modules, cells, modules + 2 * cells));
  const u64 end = header_bytes + 4 * words;
  if (bytes.size() < end)
    throw bad(bytes.size(),
              fmt::format("the file is truncated: its header calls for {} bytes", end));
  if (bytes.size() > end) throw bad(end, "more follows what the header calls for");

  Detection event;
  std::vector<Cell> lit;
  std::size_t offset = header_bytes;
  for (u64 left = cells; event.modules() < modules;) {
    const u32 count = word_at(bytes, offset);
    if (count > left || (event.modules() + 1 == modules && count < left))
      throw bad(offset, fmt::format("module {} has {} cells, and the header leaves it {}",
                                    event.modules(), count, left));
    lit.resize(count);
    std::copy_n(bytes.data() + offset + 4, sizeof(Cell) * count,
                reinterpret_cast<char*>(lit.data()));
    event.add_module(lit);
    left -= count;
    offset += 4 + sizeof(Cell) * count;
  }
  return event;
}

}  // namespace

Detection parse_event(std::string_view bytes, const std::string& path) {
  const bool is_whole =
      bytes.size() >= header_bytes && bytes.size() == header_bytes + 4 * u64{word_at(bytes, 8)};
  const auto converted = is_whole || bytes.substr(0, 4) == std::string_view("\xFF\xFE\0\0", 4)
                             ? std::nullopt
                             : from_utf16(bytes);
  if (converted) bytes = *converted;
  const bool is_text =
      std::ranges::none_of(bytes.substr(0, 64), [](char c) { return c == 0 || c == '\xFF'; }) &&
      !lower(path).ends_with(".bin");
  Detection event = is_text ? parse_csv(bytes, path) : parse_binary(bytes, path);
  if (event.cells().empty()) throw UsageError(path + ": it has no cells");
  return event;
}

Detection read_event(const std::string& path) {
  constexpr std::size_t most_bytes = std::size_t{8} << 30;
  return parse_event(MappedFile(path, most_bytes).bytes(), path);
}

}  // namespace kiln::memory
