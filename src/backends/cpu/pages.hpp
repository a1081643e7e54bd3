#pragma once

#include <cstddef>

#include "kiln/buffer.hpp"

namespace kiln::cpu {

/// Fresh pages, huge where the kernel offers them. Each lands on the NUMA node of the thread
/// that first writes it.
class Pages final : public Buffer {
 public:
  explicit Pages(std::size_t bytes);
  ~Pages() override;

 private:
  void* m_mapping = nullptr;
  std::size_t m_mapped;
};

}  // namespace kiln::cpu
