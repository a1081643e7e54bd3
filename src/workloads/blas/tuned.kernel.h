// impl=kiln on accelerators. A sum that too few groups would share is cut into chunks, and
// `add_chunks` then adds their results. Matrices are column-major.

#if defined(KILN_ON_HOST) && defined(__clang__)
#define IN_ANY_ORDER _Pragma("clang loop vectorize(enable) interleave_count(4)")
#else
#define IN_ANY_ORDER _Pragma("unroll 4")
#endif

// Not every compiler vectorizes the loop of a CPU's lone work-item, so real numbers spell it out.
#if defined(KILN_ON_HOST) && defined(__clang__) && !COMPLEX
#define BY_VECTORS
typedef Vector Unaligned __attribute__((aligned(sizeof(REAL))));
#define VECTOR_FROM(pointer) (*(KILN_GLOBAL const Unaligned*)(pointer))
#endif

KILN_KERNEL void add_chunks(KILN_GLOBAL REAL* KILN_RESTRICT z,
                            KILN_GLOBAL const REAL* KILN_RESTRICT chunks, u64 length, u32 count) {
  KILN_FOR_EACH(i, length) {
    REAL sum = 0;
    _Pragma("unroll 8") for (u32 chunk = 0; chunk < count; ++chunk) sum +=
        chunks[chunk * length + i];
    z[i] = sum;
  }
}

// Each group takes one chunk of one of x's `lines`, times y.
KILN_KERNEL void dots(OPERANDS, u64 n, u64 lines, u64 chunk) {
  KILN_LOCAL REAL scratch[512];
  const u64 first = KILN_GROUP / lines * chunk;
  const u64 end = first + chunk < n ? first + chunk : n;
  x += KILN_GROUP % lines * n;
  Number sum = zero();
  u64 i = first + KILN_ITEM;
#ifdef BY_VECTORS
  Vector sums[4] = {splat(0), splat(0), splat(0), splat(0)};
  for (; i + 4 * LANES <= end; i += 4 * LANES) {
    KILN_UNROLL
    for (u64 k = 0; k < 4; ++k)
      sums[k] += VECTOR_FROM(x + i + k * LANES) * VECTOR_FROM(y + i + k * LANES);
  }
  for (; i + LANES <= end; i += LANES) sums[0] += VECTOR_FROM(x + i) * VECTOR_FROM(y + i);
  sum = sum_of(sums[0] + sums[1] + sums[2] + sums[3]);
#endif
  IN_ANY_ORDER
  for (; i < end; i += KILN_ITEMS) sum = plus(sum, times(x[i], y[i]));
#if COMPLEX
  const REAL re = group_sum(sum.re, scratch);
  sum = number(re, group_sum(sum.im, scratch + 256));
#else
  sum = group_sum(sum, scratch);
#endif
  if (KILN_ITEM == 0) z[KILN_GROUP] = sum;
}

// The sum of x's columns, each times its element of y. Each group takes one chunk of the columns:
// on a CPU all rows of them, and on a GPU as many rows as it has items.
KILN_KERNEL void combine(OPERANDS, u64 n, u64 groups_down, u64 chunk) {
  const u64 first = KILN_GROUP / groups_down * chunk;
  const u64 end = first + chunk < n ? first + chunk : n;
  z += KILN_GROUP / groups_down * n;
#ifdef KILN_ON_HOST
  for (u64 i = 0; i < n; ++i) z[i] = zero();
  u64 j = first;
  for (; j + 4 <= end; j += 4) {
    for (u64 i = 0; i < n; ++i) {
      Number sum = z[i];
      KILN_UNROLL
      for (u64 k = 0; k < 4; ++k) sum = plus(sum, times(x[(j + k) * n + i], y[j + k]));
      z[i] = sum;
    }
  }
  for (; j < end; ++j) {
    for (u64 i = 0; i < n; ++i) z[i] = plus(z[i], times(x[j * n + i], y[j]));
  }
#else
  const u64 i = KILN_GROUP % groups_down * KILN_ITEMS + KILN_ITEM;
  if (i >= n) return;
  Number sum = zero();
  _Pragma("unroll 8") for (u64 j = first; j < end; ++j) sum = plus(sum, times(x[j * n + i], y[j]));
  z[i] = sum;
#endif
}

// Each group takes one chunk of z's columns.
KILN_KERNEL void outer(OPERANDS, u64 n, u64 chunk) {
  for (u64 j = KILN_GROUP * chunk; j < (KILN_GROUP + 1) * chunk && j < n; ++j) {
    u64 i = KILN_ITEM;
#ifdef BY_VECTORS
    for (; i < n && (j * n + i) % LANES != 0; ++i) z[j * n + i] = x[i] * y[j];
    for (; i + LANES <= n; i += LANES) store(VECTORS_AT(z + j * n + i), VECTOR_FROM(x + i) * y[j]);
#endif
    for (; i < n; i += KILN_ITEMS) z[j * n + i] = times(x[i], y[j]);
  }
}

#if COMPLEX
// Follows each column of x by i times itself. That real matrix, times the parts of another, gives
// the parts of their complex product.
KILN_KERNEL void widen(KILN_GLOBAL Number* KILN_RESTRICT z,
                       KILN_GLOBAL const Number* KILN_RESTRICT x, u64 n, u64 chunk) {
  for (u64 j = KILN_GROUP * chunk; j < (KILN_GROUP + 1) * chunk && j < n; ++j) {
    for (u64 i = KILN_ITEM; i < n; i += KILN_ITEMS) {
      z[2 * j * n + i] = x[j * n + i];
      z[(2 * j + 1) * n + i] = number(-x[j * n + i].im, x[j * n + i].re);
    }
  }
}
#endif
