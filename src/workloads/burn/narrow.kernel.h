// Operands in f32 and the types below it, which are told apart by their bits of fraction: 23 in
// f32, 10 in tf32 and f16, 7 in bf16, 3 in fp8. Every value is exact in its type.

KILN_FUNCTION float full_narrow_value(u32 word, u32 fraction_bits) {
  // fp8's normal numbers start at 2^-6.
  const u32 bits = full_f32_bits(word) | (fraction_bits == 3 ? 1U << 23 : 0);
  return KILN_F32_FROM(bits >> (23 - fraction_bits) << (23 - fraction_bits));
}

// As an element of `bytes` bytes stores it.
KILN_FUNCTION u32 narrowed(float value, u32 fraction_bits, u32 bytes) {
  const u32 bits = KILN_F32_BITS(value);
  if (bytes == 4 || bits == 0) return bits;
  const u32 bias = (1U << (8 * bytes - 2 - fraction_bits)) - 1;
  const u32 magnitude = ((bits & 0x7FFFFFFFU) - ((127 - bias) << 23)) >> (23 - fraction_bits);
  return bits >> 31 << (8 * bytes - 1) | magnitude;
}
