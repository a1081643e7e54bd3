// STREAM's loops.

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
  KILN_LOCAL_ARRAY(REAL, scratch, 256);
  Vector sums = splat(0);
  KILN_FOR_EACH(i, n / LANES) sums = sums + VECTORS_AT(x)[i] * VECTORS_AT(y)[i];
  REAL sum = sum_of(sums);
  if (KILN_GROUP + KILN_ITEM == 0) {
    for (u64 i = n / LANES * LANES; i < n; ++i) sum += x[i] * y[i];
  }
  sum = group_sum(sum, scratch);
  if (KILN_ITEM == 0) z[KILN_GROUP] = sum;
}
