#pragma once

#include <optional>
#include <sycl/sycl.hpp>

#include "kiln/buffer.hpp"

namespace kiln::dpcpp {

/// A buffer that kernels reach through accessors. Any other is a pointer, in `native()`.
class Accessed final : public Buffer {
 public:
  explicit Accessed(sycl::buffer<std::byte> made) : Buffer(made.size()), buffer(std::move(made)) {
    buffer.set_write_back(false);
  }

  mutable sycl::buffer<std::byte> buffer;
  std::optional<sycl::host_accessor<std::byte>> writing;
  std::optional<sycl::host_accessor<std::byte, 1, sycl::access_mode::read>> reading;
};

inline const Accessed* as_accessed(const Buffer* buffer) {
  return dynamic_cast<const Accessed*>(buffer);
}

}  // namespace kiln::dpcpp
