// Element-wise operations. X_AT(i) is the offset in x of z's i-th element, and so for y and z.

KILN_FUNCTION N apply(N x, N y) { return FORMULA; }

KILN_FUNCTION Stored apply_all(Numbers xs, Numbers ys) {
  KILN_UNROLL
  for (u32 i = 0; i < LANES / WIDTH; ++i) xs.wide[i] = apply(xs.wide[i], ys.wide[i]);
  return narrow_all(xs);
}

#ifndef TILE

// An operand has RUN elements at a time that are STEP apart, which is 1 or 0.
#define FETCH(name, AT, STEP, RUN)                                               \
  KILN_FUNCTION Numbers name(KILN_GLOBAL const REAL* from, INDEX first) {        \
    Stored stored;                                                               \
    if (STEP == 1 && (RUN == COUNT || RUN % LANES == 0)) {                       \
      stored.all = *VECTORS_AT(from + AT(first));                                \
    } else if (RUN == COUNT || RUN % LANES == 0 || first % RUN + LANES <= RUN) { \
      stored = spaced(from + AT(first), STEP, LANES);                            \
    } else {                                                                     \
      EACH(l) stored.each[l] = from[AT(first + l < COUNT ? first + l : first)];  \
    }                                                                            \
    return widen_all(stored);                                                    \
  }
FETCH(fetch_x, X_AT, X_STEP, X_RUN)
FETCH(fetch_y, Y_AT, Y_STEP, Y_RUN)

KILN_KERNEL void map(KILN_GLOBAL REAL* z, KILN_GLOBAL const REAL* x, KILN_GLOBAL const REAL* y) {
  KILN_FOR_EACH(vector, (COUNT + LANES - 1) / LANES) {
    const INDEX first = (INDEX)vector * LANES;
    const Stored result = apply_all(fetch_x(x, first), fetch_y(y, first));
    if (Z_RUN == COUNT && Z_STEP == 1 && first + LANES <= COUNT) {
      store(VECTORS_AT(z + first), result.all);
    } else {
      EACH(l) if (first + l < COUNT) z[Z_AT(first + l)] = result.each[l];
    }
  }
}

#elif defined(KILN_ON_HOST)

// Where orders differ, the work goes tile by tile, and offsets are those from a tile's CORNER. A
// CPU takes a tile's rows in vectors, and its cache holds the lines that it has begun.
KILN_KERNEL void map(KILN_GLOBAL REAL* z, KILN_GLOBAL const REAL* x, KILN_GLOBAL const REAL* y) {
  KILN_FOR_EACH(tile, TILES) {
    const INDEX left = INNER - (INDEX)tile % TILES_ACROSS * TILE_WIDTH;
    const u32 width = left < TILE_WIDTH ? (u32)left : TILE_WIDTH;
    for (u32 row = 0; row < TILE; row += TILE_WIDTH) {
      if (!IS_INSIDE(tile, row)) continue;
      KILN_GLOBAL const REAL* xs = x + X_CORNER(tile) + X_AT(row);
      KILN_GLOBAL const REAL* ys = y + Y_CORNER(tile) + Y_AT(row);
      KILN_GLOBAL REAL* zs = z + Z_CORNER(tile) + Z_AT(row);
      u32 i = 0;
      for (; i + LANES <= width; i += LANES) {
        const Stored result = apply_all(widen_all(spaced(xs + (u64)i * X_AT(1), X_AT(1), LANES)),
                                        widen_all(spaced(ys + (u64)i * Y_AT(1), Y_AT(1), LANES)));
        if (Z_AT(1) == 1) JOIN(vstore, LANES)(result.all, 0, zs + i);
        if (Z_AT(1) != 1) EACH(l) zs[(u64)(i + l) * Z_AT(1)] = result.each[l];
      }
      if (i == width) continue;
      const Stored result = apply_all(widen_all(spaced(xs + (u64)i * X_AT(1), X_AT(1), width - i)),
                                      widen_all(spaced(ys + (u64)i * Y_AT(1), Y_AT(1), width - i)));
      EACH(l) if (i + l < width) zs[(u64)(i + l) * Z_AT(1)] = result.each[l];
    }
  }
}

#else

// On a GPU a group takes a tile. It reads each transposed input in that input's order, X_VISIT,
// into local memory.
#define SLOT(i) ((i) + (i) / (TILE_WIDTH < 32 ? 32 : TILE_WIDTH / 2 * 2))
#define STAGE(slots, from, VISIT, AT)                                      \
  _Pragma("unroll 8") for (u32 k = KILN_ITEM; k < TILE; k += KILN_ITEMS) { \
    const u32 i = VISIT(k);                                                \
    if (IS_INSIDE(tile, i)) slots[SLOT(i)] = from[AT(i)];                  \
  }

KILN_KERNEL void map(KILN_GLOBAL REAL* zs, KILN_GLOBAL const REAL* xs, KILN_GLOBAL const REAL* ys) {
  KILN_LOCAL REAL x_slots[X_STAGED * SLOT(TILE) + 1];
  KILN_LOCAL REAL y_slots[Y_STAGED * SLOT(TILE) + 1];
  const INDEX tile = (INDEX)KILN_GROUP;
  KILN_GLOBAL const REAL* x = xs + X_CORNER(tile);
  KILN_GLOBAL const REAL* y = ys + Y_CORNER(tile);
  KILN_GLOBAL REAL* z = zs + Z_CORNER(tile);
#if X_STAGED
  STAGE(x_slots, x, X_VISIT, X_AT)
#endif
#if Y_STAGED
  STAGE(y_slots, y, Y_VISIT, Y_AT)
#endif
  KILN_BARRIER();
  for (u32 i = KILN_ITEM; i < TILE; i += KILN_ITEMS) {
    if (!IS_INSIDE(tile, i)) continue;
    z[Z_AT(i)] = narrow(apply(widen(X_STAGED ? x_slots[SLOT(i)] : x[X_AT(i)]),
                              widen(Y_STAGED ? y_slots[SLOT(i)] : y[Y_AT(i)])));
  }
}

#endif
