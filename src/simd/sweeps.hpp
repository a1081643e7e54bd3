// Passes over one block of memory that write it and return the `checksum` of what they read.
// Blocks are aligned to 64 bytes, and a multiple of that long.
#pragma once

#include "kiln/prelude.h"
#include "kiln/type.hpp"

namespace kiln::simd {

enum class Stores : u32 { none, cached, non_temporal };

struct Triad {
  u64* z;
  const u64* x;
  const u64* y;
  u32 words;
  Type type;
  double scalar;
  Stores stores;
};

/// z = x + scalar·y. Returns the checksum of x plus that of y.
u64 checked_triad(const Triad& triad);

/// Makes non-temporal stores visible to later loads and to other threads.
void finish_stores();

/// Word i of a pattern is `base[i] ^ salt`.
struct Pattern {
  const u64* base;
  u64 salt;
};

/// Replaces each word that holds `from` by `to`, and leaves any other as evidence.
/// Returns the checksum of what the block held, less the salt of `from`.
u64 replace_pattern(u64* block, u32 words, Pattern from, Pattern to);

void write_pattern(u64* block, u32 words, Pattern pattern);

}  // namespace kiln::simd
