// The kernels that measure a device's limits.

// The elements past the last whole vector are the first item's.
#define STREAM_KERNEL(name, formula)                                                        \
  KILN_KERNEL void name(KILN_GLOBAL REAL* KILN_RESTRICT z,                                  \
                        KILN_GLOBAL const REAL* KILN_RESTRICT xs,                           \
                        KILN_GLOBAL const REAL* KILN_RESTRICT ys, u64 n, REAL scalar) {     \
    KILN_FOR_EACH(i, n / LANES)                                                             \
    store(VECTORS_AT(z) + i, formula(VECTORS_AT(xs)[i], VECTORS_AT(ys)[i], splat(scalar))); \
    if (KILN_GROUP + KILN_ITEM == 0) {                                                      \
      for (u64 i = n / LANES * LANES; i < n; ++i) z[i] = formula(xs[i], ys[i], scalar);     \
    }                                                                                       \
  }
#define COPY(x, y, s) (x)
#define SCALE(x, y, s) ((s) * (x))
#define ADD(x, y, s) ((x) + (y))
#define TRIAD(x, y, s) ((x) + (s) * (y))
STREAM_KERNEL(stream_copy, COPY)
STREAM_KERNEL(stream_scale, SCALE)
STREAM_KERNEL(stream_add, ADD)
STREAM_KERNEL(stream_triad, TRIAD)

// One sum for each group.
KILN_KERNEL void stream_dot(KILN_GLOBAL REAL* KILN_RESTRICT z,
                            KILN_GLOBAL const REAL* KILN_RESTRICT x,
                            KILN_GLOBAL const REAL* KILN_RESTRICT y, u64 n, REAL scalar) {
  KILN_LOCAL REAL scratch[256];
  Vector sums = splat(0);
  KILN_FOR_EACH(i, n / LANES) sums = sums + VECTORS_AT(x)[i] * VECTORS_AT(y)[i];
  REAL sum = sum_of(sums);
  if (KILN_GROUP + KILN_ITEM == 0) {
    for (u64 i = n / LANES * LANES; i < n; ++i) sum += x[i] * y[i];
  }
  sum = group_sum(sum, scratch);
  if (KILN_ITEM == 0) z[KILN_GROUP] = sum;
}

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
