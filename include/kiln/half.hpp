#pragma once

#include <bit>
#include <cstdint>

namespace kiln {

/// IEEE 754's 16-bit number, for storage. Its conversions need no help from the processor.
struct Half {
  std::uint16_t bits = 0;

  Half() = default;
  /// Rounds to the nearest, and to even on a tie.
  explicit Half(float value) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    std::uint32_t size = all & 0x7FFFFFFF;
    if (size >= 0x47800000) {
      size = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    } else if (size < 0x38800000) {
      // Floats from a half upward are spaced as the subnormals are, so the sum does the rounding.
      size = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FF;
    } else {
      size = (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
    }
    bits = static_cast<std::uint16_t>((all >> 16 & 0x8000) | size);
  }

  explicit operator float() const {
    const std::uint32_t size = bits & 0x7FFFU;
    std::uint32_t wide = (size << 13) + (size >= 0x7C00 ? 0x70000000 : 0x38000000);
    if (size < 0x400) wide = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
  }
};

}  // namespace kiln
