// Each of `count` work-items adds up its `length` words, `repeats` times over. `zero` keeps the
// compiler from seeing that the repeats are alike.

#define SUM_KERNEL(name, first, stride)                                                           \
  KILN_KERNEL void name(KILN_GLOBAL u32* KILN_RESTRICT z, KILN_GLOBAL const u32* KILN_RESTRICT x, \
                        u64 count, u64 length, u32 repeats, u32 zero, u32 salt, u32 follows) {    \
    KILN_FOR_EACH(m, count) {                                                                     \
      u32 sum = 0;                                                                                \
      for (u32 repeat = 0; repeat < repeats; ++repeat) {                                          \
        KILN_GLOBAL const u32* words = x + (first) + repeat * zero;                               \
        sum += sum_of_words(words, length, stride);                                               \
      }                                                                                           \
      deliver(z + m, sum, salt, follows);                                                         \
    }                                                                                             \
  }

KILN_FUNCTION u32 sum_of_words(KILN_GLOBAL const u32* words, u64 length, u64 stride) {
  u32 sum = 0;
  u64 i = 0;
#if defined(KILN_ON_HOST) || defined(HAS_OWN_VECTORS)
  // Setting up a loop of vectors would cost more than these few words.
  if (length < 16) {
    KILN_UNROLL
    for (; i < 15; ++i) {
      if (i == length) break;
      sum += words[i * stride];
    }
    return sum;
  }
#endif
#if defined(KILN_ON_HOST) && defined(__clang__)
  // These compilers vectorize across work-items, of which a CPU's group has one.
  typedef u32 Line __attribute__((ext_vector_type(16), aligned(4)));
  if (stride == 1) {
    Line sums = 0;
    for (; i + 16 <= length; i += 16) sums += *(KILN_GLOBAL const Line*)(words + i);
    sums.lo += sums.hi;
    sums.lo.lo += sums.lo.hi;
    sum = sums.s0 + sums.s1 + sums.s2 + sums.s3;
  }
#elif defined(HAS_OWN_VECTORS)
  // The work between short items keeps the processor from reading far enough ahead.
  if (stride == 1 && length >= 64 && length <= 512) {
    for (u64 line = 0; line < length; line += 16) __builtin_prefetch(words + line + 1024);
  }
#endif
  for (; i < length; ++i) sum += words[i * stride];
  return sum;
}

SUM_KERNEL(sum_contiguous, m* length, 1)
SUM_KERNEL(sum_interleaved, m, count)
