KILN_KERNEL void count_launch(KILN_GLOBAL u64* counts) { ++counts[16 * KILN_GROUP]; }

// Each load's address is what the last one read.
KILN_KERNEL void chase(KILN_GLOBAL u64* place, KILN_GLOBAL const u64* next, u32 hops) {
  u64 at = *place;
  for (u32 hop = 0; hop < hops; ++hop) at = next[at];
  *place = at;
}
