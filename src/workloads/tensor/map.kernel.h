// Element-wise operations. X_AT(i) is the offset in x of z's i-th element, and so for y and z.

KILN_FUNCTION N apply(N x, N y) { return FORMULA; }

#ifndef TILE

// An operand's step is that from lane to lane, where all vectors have the same, and else -1.
#define FETCH(name, AT, STEP)                                                   \
  KILN_FUNCTION Numbers name(KILN_GLOBAL const REAL* from, INDEX first) {       \
    Stored stored;                                                              \
    if (STEP == 1) {                                                            \
      stored.all = *VECTORS_AT(from + AT(first));                               \
    } else if (STEP == 0) {                                                     \
      stored.all = splat(from[AT(first)]);                                      \
    } else {                                                                    \
      EACH(l) stored.each[l] = from[AT(first + l < COUNT ? first + l : first)]; \
    }                                                                           \
    return widen_all(stored);                                                   \
  }
FETCH(fetch_x, X_AT, X_STEP)
FETCH(fetch_y, Y_AT, Y_STEP)

KILN_KERNEL void map(KILN_GLOBAL REAL* z, KILN_GLOBAL const REAL* x, KILN_GLOBAL const REAL* y) {
  KILN_FOR_EACH(vector, (COUNT + LANES - 1) / LANES) {
    const INDEX first = (INDEX)vector * LANES;
    Numbers numbers = fetch_x(x, first);
    const Numbers ys = fetch_y(y, first);
    KILN_UNROLL
    for (u32 i = 0; i < LANES / WIDTH; ++i) numbers.wide[i] = apply(numbers.wide[i], ys.wide[i]);
    const Stored result = narrow_all(numbers);
    if (Z_STEP == 1 && first + LANES <= COUNT) {
      store(VECTORS_AT(z + first), result.all);
    } else {
      EACH(l) if (first + l < COUNT) z[Z_AT(first + l)] = result.each[l];
    }
  }
}

#else

// Where orders differ, a group takes a tile. It reads each transposed input in that input's order,
// X_VISIT, into local memory. Offsets here are those within a tile, from its CORNER.
#define SLOT(i) ((i) + (i) / TILE_WIDTH)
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
