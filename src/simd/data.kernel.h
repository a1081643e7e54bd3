// Test data and checksums, the same on the host and on every device. Each value follows from a
// key and an index, so that any of them can be made again without the rest.

KILN_FUNCTION u64 golden_ratio() { return 0x9E3779B97F4A7C15UL; }

// The n-th key under `key`: the SplitMix64 generator.
KILN_FUNCTION u64 derive(u64 key, u64 n) {
  u64 x = key + (n + 1) * golden_ratio();
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9UL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBUL;
  return x ^ (x >> 31);
}

// Only 32-bit multiplications, which every vector unit has.
KILN_FUNCTION u32 random_word(u64 key, u32 index) {
  u32 x = (index ^ (u32)key) * 0x9E3779B1U;
  x = ((x ^ (x >> 15)) + (u32)(key >> 32)) * 0x85EBCA77U;
  return x ^ (x >> 13);
}

// A signed integer whose magnitude is at most 2^bits.
KILN_FUNCTION i32 small_integer(u32 word, u32 bits) { return (i32)word >> (31 - bits); }

// Full mantissas, both signs, and eight exponents: magnitudes from 2^-7 to 2.
KILN_FUNCTION u32 full_f32_bits(u32 word) { return (word & 0x83FFFFFFU) | 0x3C000000U; }
KILN_FUNCTION u64 full_f64_bits(u32 word) {
  const u32 low = (word ^ (word >> 16)) * 0x2C1B3C6DU;
  return (u64)((word & 0x807FFFFFU) | 0x3F800000U) << 32 | low;
}

// Two integers whose product is 1.5 · 2^fraction_bits.
KILN_FUNCTION i32 anchor_of_a(u32 fraction_bits) { return 3 << ((fraction_bits + 1) / 2 - 1); }
KILN_FUNCTION i32 anchor_of_b(u32 fraction_bits) { return 1 << fraction_bits / 2; }

// A block's checksum is the sum of these, in any order. The product ties each word to its place,
// and keeps two errors from cancelling as they can in a plain sum.
KILN_FUNCTION u64 checksum_term(u64 word, u32 index) {
  const u64 placed = word + (index + 1) * golden_ratio();
  return (u64)(u32)placed * (u32)(placed >> 32);
}

// What column sums add up. Sums modulo 2^64 cannot see two flipped signs, so the sign and the
// exponent are added again low down. Among numbers of one sign and exponent this stays linear.
KILN_FUNCTION u64 folded(u64 bits) { return bits + (bits >> 52); }
KILN_FUNCTION u64 row_weight(u64 row) { return random_word(golden_ratio(), (u32)row) | 1; }

// Sweeps over memory are checked in blocks of this many 64-bit words.
KILN_FUNCTION u32 block_words() { return 8192; }
