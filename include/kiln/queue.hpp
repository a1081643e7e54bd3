#pragma once

#include <cstddef>
#include <memory>

#include "kiln/blas.hpp"
#include "kiln/buffer.hpp"
#include "kiln/error.hpp"
#include "kiln/kernel.hpp"

namespace kiln {

/// A point in a queue's work.
class Event {
 public:
  virtual ~Event() = default;
  /// Sleeps until the work before this point is done.
  virtual void wait() = 0;
  /// By the device's clock. Waits first.
  virtual double seconds_since(Event& earlier) = 0;
};

/// Runs work on a device, in order. Copies and launches may return before they are done, so
/// host memory that they name must stay as it is until a later event, or `finish`.
/// A lack of memory throws `Untestable`, and a failure of the device `DeviceError`.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) = 0;
  virtual void upload(Buffer& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const Buffer& from, std::size_t offset, std::size_t bytes) = 0;
  virtual void copy(Buffer& to, const Buffer& from, std::size_t bytes) = 0;
  /// An `upload` that starts at once, beside the queue's earlier work, which must not use `to`.
  /// Later work waits for it. The event says when `from` is free again.
  virtual std::unique_ptr<Event> upload_beside(Buffer& to, const void* from, std::size_t bytes) = 0;

  /// A buffer of `Placement::runtime` that starts with these bytes, and may go on using them.
  virtual std::unique_ptr<Buffer> wrap(void* /*host*/, std::size_t /*bytes*/) {
    throw Untestable("the runtime has no buffers over the host's memory");
  }
  /// Lets the host read, or overwrite, a buffer that no queued work uses, until `unmap`.
  virtual std::byte* map(Buffer& buffer, bool /*to_write*/) { return buffer.host(); }
  virtual void unmap(Buffer& /*buffer*/) {}
  /// Starts moving shared memory to the device, and says whether the runtime can.
  virtual bool prefetch(Buffer& /*buffer*/) { return false; }

  virtual std::unique_ptr<Kernel> compile(const Program& program) = 0;
  virtual std::unique_ptr<Event> mark() = 0;
  virtual void finish() = 0;
  /// cuBLAS, CLBlast or a CBLAS, loaded on first use. Throws `Untestable` if there is none.
  virtual Blas& vendor_blas() = 0;
  /// The `CUstream`, the `cl_command_queue` or the address of the `sycl::queue`. The CPU has none.
  [[nodiscard]] virtual void* native() const = 0;
};

}  // namespace kiln
