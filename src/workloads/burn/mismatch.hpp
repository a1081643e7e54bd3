#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string>

#include "kiln/lane.hpp"
#include "simd/data.hpp"

namespace kiln::burn {

template <class T>
Mismatch mismatch(std::string message, T expected, T got, std::optional<std::size_t> lane) {
  return {std::move(message), bits_of(expected), bits_of(got), sizeof(T), lane};
}

/// Where two arrays first differ in their bits, so that NaN and signed zeros count.
template <class T>
std::optional<std::size_t> first_difference(std::span<const T> expected, const T* got) {
  if (std::memcmp(expected.data(), got, expected.size_bytes()) == 0) return std::nullopt;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (bits_of(expected[i]) != bits_of(got[i])) return i;
  }
  // Memory that reads differently the second time is still at fault.
  return 0;
}

}  // namespace kiln::burn
