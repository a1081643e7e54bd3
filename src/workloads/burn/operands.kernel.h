// Making and auditing the operands of gemm_device.cpp, and summing its products. A group has one
// stored line: `stride` elements, of which the first `side` are the matrix's.

#if WIDE
typedef u64 Word;
#else
typedef u32 Word;
#endif

KILN_FUNCTION Word operand_bits(u32 word, u32 integer_bits, i32 anchor, u32 fraction_bits,
                                u32 bytes) {
  const i32 integer = anchor != 0 ? anchor : small_integer(word, integer_bits);
#if WIDE
  return integer_bits != 0 ? KILN_F64_BITS((double)integer) : full_f64_bits(word);
#else
  return narrowed(integer_bits != 0 ? (float)integer : full_narrow_value(word, fraction_bits),
                  fraction_bits, bytes);
#endif
}

// Writes the matrix, or with `audit`, compares it. `found` gets the nonce plus the number of wrong
// elements. `anchor` fills the first row of B or column of A.
KILN_KERNEL void operand(KILN_GLOBAL u8* matrix, KILN_GLOBAL u64* found, u64 nonce, u64 key,
                         u32 side, u32 stride, u32 first_line, u32 by_rows, u32 is_a, i32 anchor,
                         u32 integer_bits, u32 fraction_bits, u32 bytes, u32 audit) {
  KILN_LOCAL u64 scratch[256];
  const u32 line = first_line + (u32)KILN_GROUP;
  matrix += (u64)line * stride * bytes;
  u64 wrong = 0;
  for (u32 i = KILN_ITEM; i < stride; i += KILN_ITEMS) {
    const u32 row = by_rows ? line : i;
    const u32 column = by_rows ? i : line;
    const Word bits = operand_bits(random_word(derive(key, row), column), integer_bits,
                                   (is_a ? column : row) == 0 ? anchor : 0, fraction_bits, bytes);
    const Word right = row < side && column < side ? bits : 0;
    Word held = right;
    if (bytes == sizeof(Word)) {
      if (audit)
        held = ((KILN_GLOBAL Word*)matrix)[i];
      else
        ((KILN_GLOBAL Word*)matrix)[i] = right;
#if !WIDE
    } else if (bytes == 2) {
      if (audit)
        held = ((KILN_GLOBAL u16*)matrix)[i];
      else
        ((KILN_GLOBAL u16*)matrix)[i] = (u16)right;
    } else {
      if (audit)
        held = matrix[i];
      else
        matrix[i] = (u8)right;
#endif
    }
    wrong += held != right;
  }
  wrong = group_sum(wrong, scratch);
  if (KILN_ITEM == 0) found[KILN_GROUP] = nonce + wrong;
}

// The two sums of each of C's columns, as simd::sum_columns takes them. Narrow types cannot hold
// the anchor, so `add_anchor` adds it here, to each value that is an integer.
KILN_KERNEL void sum_columns(KILN_GLOBAL const Word* KILN_RESTRICT c, KILN_GLOBAL u64* sums,
                             u64 nonce, u32 side, u32 stride, u32 first_line, u32 add_anchor) {
  KILN_LOCAL u64 scratch[512];
  c += (first_line + KILN_GROUP) * stride;
  u64 plain = 0;
  u64 weighted = 0;
  _Pragma("unroll 8") for (u32 i = KILN_ITEM; i < side; i += KILN_ITEMS) {
    Word bits = c[i];
#if !WIDE
    const float anchored = KILN_F32_FROM(bits) + 12582912.0F;
    if (add_anchor)
      bits = anchored - 12582912.0F == KILN_F32_FROM(bits) ? KILN_F32_BITS(anchored) : 0;
#endif
    plain += folded(bits);
    weighted += folded(bits) * row_weight(i);
  }
  plain = group_sum(plain, scratch);
  weighted = group_sum(weighted, scratch + 256);
  if (KILN_ITEM == 0) {
    sums[2 * KILN_GROUP] = nonce + plain;
    sums[2 * KILN_GROUP + 1] = nonce + weighted;
  }
}

KILN_KERNEL void poison(KILN_GLOBAL Word* c, u32 stride, u32 first_line) {
  c += (first_line + KILN_GROUP) * stride;
  for (u32 i = KILN_ITEM; i < stride; i += KILN_ITEMS) c[i] = ~(Word)0;
}
