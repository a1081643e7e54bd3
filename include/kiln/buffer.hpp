#pragma once

#include <cstddef>

namespace kiln {

enum class Placement {
  device,   ///< The device's own memory.
  pinned,   ///< Host memory that the device copies at full speed. Not a kernel argument.
  shared,   ///< Memory that both sides address, and that migrates on demand.
  mapped,   ///< Pinned host memory that kernels read across the bus. The host `map`s it.
  runtime,  ///< Wherever the runtime likes: a SYCL buffer, for one. The host `map`s it.
};

/// Memory that a queue allocated. Its first contents are undefined.
class Buffer {
 public:
  virtual ~Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] std::size_t bytes() const { return m_bytes; }

  /// The host's address of it, or null when the host cannot reach it.
  template <class T = std::byte>
  [[nodiscard]] T* host() const {
    return static_cast<T*>(m_host);
  }

  /// A pointer on the CPU and SYCL, a `CUdeviceptr` on CUDA, a `cl_mem` on OpenCL.
  [[nodiscard]] virtual void* native() const { return m_native; }

 protected:
  explicit Buffer(std::size_t bytes) : m_bytes(bytes) {}
  void set_addresses(void* host, void* native) {
    m_host = host;
    m_native = native;
  }

 private:
  std::size_t m_bytes;
  void* m_host = nullptr;
  void* m_native = nullptr;
};

}  // namespace kiln
