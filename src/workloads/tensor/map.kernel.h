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

// How far along its rows an operand is prefetched.
#define AHEAD (256 / sizeof(REAL))
// As much of a side as one square takes.
#define WHOLE(side) ((side) < LANES ? (side) : LANES)

// `height` rows of `width` elements, which are `along` apart in a row and `down` in a column.
__attribute__((always_inline)) KILN_FUNCTION void fetch_square(Numbers* rows,
                                                               KILN_GLOBAL const REAL* from,
                                                               u64 along, u64 down, u32 width,
                                                               u32 height) {
  if (along <= 1 || down != 1) {
    for (u32 row = 0; row < height; ++row) {
      if (along == 1) prefetch_at(from + row * down + AHEAD);
      rows[row] = widen_all(spaced(from + row * down, along, width));
    }
    return;
  }
  // Taking apart the even and the odd lanes, once for each bit of a lane's number, transposes.
  N square[LANES];
  EACH(l) {
    prefetch_at(from + l * along + AHEAD);
    square[l] = widen_all(spaced(from + (l < width ? l * along : 0), 1, LANES)).wide[0];
  }
  KILN_UNROLL
  for (u32 bit = 1; bit < LANES; bit *= 2) {
    N before[LANES];
    EACH(l) before[l] = square[l];
    EACH(l) {
      const N a = before[2 * l % LANES];
      const N b = before[2 * l % LANES + 1];
      square[l] = l < LANES / 2 ? (N)(a.even, b.even) : (N)(a.odd, b.odd);
    }
  }
  EACH(l) if (l < TILE_HEIGHT) rows[l].wide[0] = square[l];
}

__attribute__((always_inline)) KILN_FUNCTION void map_square(KILN_GLOBAL REAL* z,
                                                             KILN_GLOBAL const REAL* x,
                                                             KILN_GLOBAL const REAL* y, u32 width,
                                                             u32 height) {
  Numbers xs[LANES];
  Numbers ys[LANES];
  fetch_square(xs, x, X_AT(1), X_AT(TILE_WIDTH), width, height);
  fetch_square(ys, y, Y_AT(1), Y_AT(TILE_WIDTH), width, height);
  for (u32 row = 0; row < height; ++row, z += Z_AT(TILE_WIDTH)) {
    const Stored result = apply_all(xs[row], ys[row]);
    if (Z_AT(1) == 1) prefetch_at(z + AHEAD);
    if (Z_AT(1) == 1 && width == LANES) {
      JOIN(vstore, LANES)(result.all, 0, z);
    } else {
      EACH(l) if (l < width) z[(u64)l * Z_AT(1)] = result.each[l];
    }
  }
}

// Where orders differ, the work goes tile by tile, and offsets are those from a tile's CORNER. A
// CPU takes squares of a tile's first two dimensions, and its cache holds the lines that it has
// begun.
KILN_KERNEL void map(KILN_GLOBAL REAL* z, KILN_GLOBAL const REAL* x, KILN_GLOBAL const REAL* y) {
  EACH_JOB(job, TILES) {
    const INDEX tile = (INDEX)job;
    const u32 width = (u32)min((INDEX)TILE_WIDTH, (INDEX)LEFT_ACROSS(tile));
    const u32 height = (u32)min((INDEX)TILE_HEIGHT, (INDEX)LEFT_DOWN(tile));
    for (u32 plane = 0; plane < TILE; plane += TILE_WIDTH * TILE_HEIGHT) {
      if (!IS_INSIDE(tile, plane)) continue;
      for (u32 row = 0; row < height; row += LANES) {
        for (u32 column = 0; column < width; column += LANES) {
          const u32 i = plane + row * TILE_WIDTH + column;
          KILN_GLOBAL const REAL* xs = x + X_CORNER(tile) + X_AT(i);
          KILN_GLOBAL const REAL* ys = y + Y_CORNER(tile) + Y_AT(i);
          KILN_GLOBAL REAL* zs = z + Z_CORNER(tile) + Z_AT(i);
          if (column + WHOLE(TILE_WIDTH) <= width && row + WHOLE(TILE_HEIGHT) <= height) {
            map_square(zs, xs, ys, WHOLE(TILE_WIDTH), WHOLE(TILE_HEIGHT));
          } else {
            map_square(zs, xs, ys, WHOLE(width - column), WHOLE(height - row));
          }
        }
      }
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
