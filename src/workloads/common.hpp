// What the built-in benchmarks share.
#pragma once

#include "kiln/benchmark.hpp"
#include "simd/data.hpp"

namespace kiln {

Suite limit_benchmarks();
Suite blas_benchmarks();
Suite tensor_benchmarks();
Suite memory_benchmarks();

/// Integers from 1 to 2^bits with either sign. Sums of their products are exact while they are
/// small, in any order, and no term is zero, so none can go missing unseen.
struct Integers {
  u64 key;
  u32 bits;

  i32 operator()(std::size_t index) const {
    const i32 value =
        small_integer(random_word(key + (index >> 32), static_cast<u32>(index)), bits);
    return value + (value >= 0 ? 1 : 0);
  }
};

/// A program that has `Vector` and `group_sum` over `type`. Skips the case if the device lacks it.
Program vector_program(const char* name, const char* text, const DeviceInfo& device, Type type);

/// How many elements `Vector` has on this device.
std::size_t vector_lanes(const DeviceInfo& device, Type type);

/// A launch for a kernel that loops over the `Vector`s of `count` elements.
Grid vector_grid(const DeviceInfo& device, const Kernel& kernel, std::size_t count, Type type);

/// Whether arrays of this size are better stored past the caches.
inline bool is_past_cache(const DeviceInfo& device, double bytes) {
  return bytes > static_cast<double>(device.cache_bytes);
}

}  // namespace kiln
