// Chain c starts at c, and each step adds 1 to it.
KILN_KERNEL void peak_fma(KILN_GLOBAL REAL* z, u32 steps, REAL one) {
  Vector chains[CHAINS];
  KILN_UNROLL
  for (u32 c = 0; c < CHAINS; ++c) chains[c] = splat((REAL)c * one + (REAL)(KILN_ITEM % 2));
  // Each lane starts elsewhere, or a GPU's compiler would work out one for all.
  for (u32 lane = 0; lane < LANES; ++lane) {
    KILN_UNROLL
    for (u32 c = 0; c < CHAINS; ++c) ((REAL*)&chains[c])[lane] += (REAL)(lane * CHAINS);
  }
  for (u32 step = 0; step < steps; step += 16) {
    KILN_UNROLL
    for (u32 e = 0; e < 16 * CHAINS; ++e)
      chains[e % CHAINS] = chains[e % CHAINS] * splat(one) + splat(one);
  }
  KILN_UNROLL
  for (u32 c = 1; c < CHAINS; ++c) chains[0] = chains[0] + chains[c];
  z[KILN_GROUP * KILN_ITEMS + KILN_ITEM] = sum_of(chains[0]);
}
