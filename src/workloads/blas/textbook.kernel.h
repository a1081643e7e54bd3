// impl=loop: each element of z as the textbook defines it. Matrices are column-major.

KILN_KERNEL void textbook(OPERANDS, u64 n, u32 operation, u32 by_rows) {
  if (operation == 0) {
    KILN_FOR_EACH(i, n) z[i] = plus(x[i], y[i]);
  } else if (operation == 1) {
    Number sum = zero();
    for (u64 k = 0; k < n; ++k) sum = plus(sum, times(x[k], y[k]));
    *z = sum;
  } else if (operation == 2) {
    KILN_FOR_EACH(j, n) {
      for (u64 i = 0; i < n; ++i) z[j * n + i] = times(x[i], y[j]);
    }
  } else {
    const u64 columns = operation == 3 ? 1 : n;
    KILN_FOR_EACH(e, n * columns) {
      const u64 i = e % n;
      const u64 j = e / n;
      Number sum = zero();
      for (u64 k = 0; k < n; ++k)
        sum = plus(sum, times(x[by_rows ? i * n + k : k * n + i], y[j * n + k]));
      z[e] = sum;
    }
  }
}
