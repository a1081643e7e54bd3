// The passes of stream.cpp and patterns.cpp on an accelerator, with a group for each block.

KILN_FUNCTION u64 triad_word(u64 x, u64 y, float scalar) {
#if WIDE
  return KILN_F64_BITS(KILN_F64_FROM(x) + scalar * KILN_F64_FROM(y));
#else
  const float low = KILN_F32_FROM((u32)x) + scalar * KILN_F32_FROM((u32)y);
  const float high = KILN_F32_FROM((u32)(x >> 32)) + scalar * KILN_F32_FROM((u32)(y >> 32));
  return (u64)KILN_F32_BITS(high) << 32 | KILN_F32_BITS(low);
#endif
}

KILN_KERNEL void triad(KILN_GLOBAL u64* KILN_RESTRICT z, KILN_GLOBAL const u64* KILN_RESTRICT x,
                       KILN_GLOBAL const u64* KILN_RESTRICT y, KILN_GLOBAL u64* sums, u64 nonce,
                       u32 blocks, u32 last_words, u32 shift, u32 stores, float scalar) {
  KILN_LOCAL u64 scratch[256];
  const u32 block = (u32)KILN_GROUP;
  const u32 words = block + 1 == blocks ? last_words : block_words();
  z += (u64)((block + shift + 1) % blocks) * block_words();
  x += (u64)((block + shift) % blocks) * block_words();
  y += (u64)((block + shift + blocks - 1) % blocks) * block_words();
  u64 sum = 0;
  for (u32 i = KILN_ITEM; i < words; i += KILN_ITEMS) {
    if (stores) z[i] = triad_word(x[i], y[i], scalar);
    sum += checksum_term(x[i], i) + checksum_term(y[i], i);
  }
  sum = group_sum(sum, scratch);
  if (KILN_ITEM == 0) sums[block] = nonce + sum;
}

KILN_KERNEL void patterns(KILN_GLOBAL u64* KILN_RESTRICT cells,
                          KILN_GLOBAL const u64* KILN_RESTRICT bases, KILN_GLOBAL u64* sums,
                          u64 nonce, u32 blocks, u32 last_words, u64 first_block, u64 key,
                          u64 pass) {
  KILN_LOCAL u64 scratch[256];
  const u32 words = KILN_GROUP + 1 == blocks ? last_words : block_words();
  const u64 old_salt = pattern_salt(key, pass - 1, first_block + KILN_GROUP);
  const u64 new_salt = pattern_salt(key, pass, first_block + KILN_GROUP);
  KILN_GLOBAL const u64* old_base = bases + pattern_base(pass - 1);
  KILN_GLOBAL const u64* new_base = bases + pattern_base(pass);
  cells += KILN_GROUP * block_words();
  u64 sum = 0;
  for (u32 i = KILN_ITEM; i < words; i += KILN_ITEMS) {
    const u64 held = pass == 0 ? old_base[i] ^ old_salt : cells[i];
    cells[i] = (held ^ old_salt) == old_base[i] ? new_base[i] ^ new_salt : held;
    sum += checksum_term(held ^ old_salt, i);
  }
  sum = group_sum(sum, scratch);
  if (KILN_ITEM == 0) sums[KILN_GROUP] = nonce + sum;
}
