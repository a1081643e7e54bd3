#include "api/arrays.hpp"

#include <fmt/format.h>

#include <fstream>

#include "api/npy.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

constexpr std::size_t piece_bytes = 4 << 20;

void write_in_c_order(std::ostream& file, const Arrays::Entry& entry, const char* first,
                      std::size_t axis, std::atomic<std::uint64_t>& beats) {
  const std::size_t bytes = entry.element.bytes;
  if (axis == entry.shape.sides.size()) {
    file.write(first, static_cast<std::streamsize>(bytes));
    return;
  }
  for (std::size_t i = 0; i < entry.shape.sides[axis]; ++i) {
    write_in_c_order(file, entry, first + i * entry.shape.strides[axis] * bytes, axis + 1, beats);
    if (i % 4096 == 0) ++beats;
  }
}

}  // namespace

void Arrays::require(double bytes) const {
  const double free = 0.9 * static_cast<double>(m_bench.info.free_bytes);
  if (bytes <= free) return;
  throw Untestable(fmt::format("it needs {:.0f} bytes ({}), and {} are free", bytes,
                               with_prefix(bytes, "B"), with_prefix(free, "B")));
}

Buffer& Arrays::add(Entry entry) {
  auto bytes = static_cast<double>(entry.element.bytes);
  for (const std::size_t side : entry.shape.sides) bytes *= static_cast<double>(side);
  if (entry.shape.stored > 0)
    bytes = static_cast<double>(entry.element.bytes) * static_cast<double>(entry.shape.stored);
  require(m_bytes += bytes);
  entry.buffer =
      m_bench.device.queue().allocate(static_cast<std::size_t>(bytes), Placement::device);
  if (entry.is_poisoned) poison(*entry.buffer);
  return *m_entries.emplace_back(std::move(entry)).buffer;
}

void Arrays::in_place(const Buffer& buffer, std::size_t element_bytes, const Visit& visit) {
  const std::size_t count = buffer.bytes() / element_bytes;
  const std::size_t threads = buffer.bytes() < piece_bytes / 16 ? 1 : m_bench.info.lanes();
  std::mutex mutex;
  std::exception_ptr failure;
  m_bench.device.on_lanes(threads, [&](std::size_t thread) {
    const std::size_t end = count * (thread + 1) / threads;
    try {
      for (std::size_t first = count * thread / threads; first < end;
           first += piece_bytes / element_bytes, ++m_bench.beats) {
        visit(buffer.host() + first * element_bytes, first,
              std::min(piece_bytes / element_bytes, end - first));
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void Arrays::staged(const Buffer& buffer, std::size_t element_bytes,
                    const std::function<void(void*, std::size_t, std::size_t)>& each) {
  const std::size_t most = piece_bytes / element_bytes * element_bytes;
  const auto staging = std::make_unique_for_overwrite<std::byte[]>(std::min(most, buffer.bytes()));
  for (std::size_t offset = 0; offset < buffer.bytes(); offset += most, ++m_bench.beats) {
    each(staging.get(), offset, std::min(most, buffer.bytes() - offset));
  }
}

void Arrays::fill(Buffer& buffer, std::size_t element_bytes, const Visit& write) {
  if (m_bench.info.is_cpu()) return in_place(buffer, element_bytes, write);
  staged(buffer, element_bytes, [&](void* data, std::size_t offset, std::size_t bytes) {
    write(data, offset / element_bytes, bytes / element_bytes);
    m_bench.device.queue().upload(buffer, offset, data, bytes);
    m_bench.device.queue().finish();
  });
}

void Arrays::scan(const Buffer& buffer, std::size_t element_bytes, const Visit& read) {
  if (m_bench.info.is_cpu()) return in_place(buffer, element_bytes, read);
  staged(buffer, element_bytes, [&](void* data, std::size_t offset, std::size_t bytes) {
    m_bench.device.queue().download(data, buffer, offset, bytes);
    m_bench.device.queue().finish();
    read(data, offset / element_bytes, bytes / element_bytes);
  });
}

// All ones is NaN in every floating-point type.
void Arrays::poison(Buffer& buffer) {
  fill(buffer, 1, [](void* data, std::size_t /*first*/, std::size_t count) {
    std::memset(data, 0xFF, count);
  });
}

void Arrays::save(const Entry& entry, const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  file << npy_header(entry.shape, entry.element);
  Queue& queue = m_bench.device.queue();
  if (entry.shape.stored == 0) {
    staged(*entry.buffer, 1, [&](void* data, std::size_t offset, std::size_t bytes) {
      queue.download(data, *entry.buffer, offset, bytes);
      queue.finish();
      file.write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
    });
  } else {
    std::vector<char> stored(entry.buffer->bytes());
    queue.download(stored.data(), *entry.buffer, 0, stored.size());
    queue.finish();
    write_in_c_order(file, entry, stored.data(), 0, m_bench.beats);
  }
  if (!file.flush()) throw Untestable(fmt::format("cannot write {}", path.string()));
}

}  // namespace kiln
