// Reductions. One dimension, usually x's innermost, is cut into vectors, which makes KEPT units of
// outputs with REDUCED units of inputs each. Of a group's items, `along` share the inputs of one
// kept unit. With several `parts`, each takes some of the inputs, and a second launch reduces what
// they leave.

typedef struct {
  NUMBER value;
  INDEX place;  // For argmax.
} Best;

KILN_FUNCTION N apply(N a, N b) { return FORMULA; }

// `Marks` are the results of comparisons, as wide as places are.
#ifdef KILN_ON_HOST
typedef JOIN(JOIN(u, MARK), LANES) WidePlaces;
typedef JOIN(MARK, LANES) Marks;
#define MARKS(condition) JOIN(JOIN(convert_, MARK), LANES)(condition)
#else
typedef INDEX WidePlaces;
typedef int Marks;
#define MARKS(condition) (condition)
#endif

typedef union {
  WidePlaces wide[LANES / WIDTH];
  INDEX each[LANES];
} Places;

typedef struct {
  Numbers values;
  Places places;
} Bests;

KILN_FUNCTION Best lane(const Bests* bests, u32 l) {
  const Best best = {bests->values.each[l], bests->places.each[l]};
  return best;
}

// Argmax prefers NaN, then the larger, then the earlier. Without branches, which random data would
// defeat.
KILN_FUNCTION WidePlaces better_place(N a, WidePlaces of_a, N b, WidePlaces of_b, bool b_is_later) {
  const Marks ties = MARKS((a == b) | ((a != a) & (b != b)));
  const Marks beats = MARKS(!(b <= a) & (a == a));
  const Marks wins = b_is_later ? beats : (ties & MARKS(of_b < of_a)) | beats;
  return wins ? of_b : of_a;
}

#ifndef KILN_ON_HOST
KILN_FUNCTION Best combine(Best a, Best b) {
  const Best best = {apply(a.value, b.value),
                     better_place(a.value, a.place, b.value, b.place, false)};
  return best;
}
#endif

KILN_FUNCTION void merge(Bests* bests, const Bests* others, bool come_later) {
  KILN_UNROLL
  for (u32 i = 0; i < LANES / WIDTH; ++i) {
    const N a = bests->values.wide[i];
    const N b = others->values.wide[i];
#if FINDS_PLACES
    bests->places.wide[i] =
        better_place(a, bests->places.wide[i], b, others->places.wide[i], come_later);
#endif
    bests->values.wide[i] = apply(a, b);
  }
}

// `filled` lanes of the vector at `at` are inputs.
KILN_FUNCTION void take(Bests* bests, KILN_GLOBAL const REAL* x, KILN_GLOBAL const u64* places,
                        INDEX at, INDEX place, u32 filled) {
  Stored stored;
  if (IS_ALIGNED) {
    stored.all = *VECTORS_AT(x + at);
  } else {
    stored = spaced(x + at, X_STEP, filled);
  }
  Bests inputs;
  inputs.values = widen_all(stored);
  if (INNER_IS_REDUCED && filled < LANES)
    EACH(l) inputs.values.each[l] = l < filled ? inputs.values.each[l] : START;
  EACH(l) inputs.places.each[l] = READS_PLACES ? (INDEX)places[at + l] : place + l * PLACE_STEP;
  merge(bests, &inputs, PLACES_RISE);
}

// Leaves the best of all lanes in the first.
KILN_FUNCTION void merge_lanes(Bests* bests) {
  KILN_UNROLL
  for (u32 reach = LANES / 2; reach > 0; reach /= 2) {
    Bests others;
    EACH(l) others.values.each[l] = bests->values.each[l ^ reach];
    EACH(l) others.places.each[l] = bests->places.each[l ^ reach];
    merge(bests, &others, false);
  }
}

KILN_FUNCTION u32 filled_lanes(INDEX unit) {
  const INDEX units = (INNER + LANES - 1) / LANES;
  return INNER % LANES != 0 && unit % units == units - 1 ? INNER % LANES : LANES;
}

KILN_FUNCTION RESULT result_of(NUMBER value) {
  if (DIVISOR != 1) value /= (NUMBER)DIVISOR;
#if GIVES_HALVES
  return half_of(value);
#else
  return value;
#endif
}

#if defined(KILN_ON_HOST) && REDUCED <= 16
#define UNROLL_UNITS KILN_UNROLL
#else
#define UNROLL_UNITS _Pragma("unroll 4")
#endif

KILN_KERNEL void reduce(KILN_GLOBAL RESULT* z, KILN_GLOBAL NUMBER* values, KILN_GLOBAL u64* found,
                        KILN_GLOBAL const REAL* KILN_RESTRICT x, KILN_GLOBAL const u64* places,
                        u32 along, u64 parts) {
#ifdef KILN_ON_HOST
  // As constants, these cost a short job nothing.
  const u32 item = 0;
  const u32 across = 1;
  along = 1;
#else
  KILN_LOCAL Best shared[256];
  const u32 item = KILN_ITEM;
  const u32 across = KILN_ITEMS / along;
#endif
  if (IS_ONE_PART) parts = 1;
  const u32 turn = INNER_IS_REDUCED ? item % along : item / across;
  const INDEX blocks = (KEPT + across - 1) / across;
  const INDEX share = (INDEX)((REDUCED + parts * along - 1) / (parts * along) * along);
  EACH_JOB(job, blocks * parts) {
    const INDEX part = parts == 1 ? 0 : (INDEX)job / blocks;
    const INDEX kept =
        ((INDEX)job - part * blocks) * across + (INNER_IS_REDUCED ? item / along : item % across);
    const bool is_idle = across > 1 && kept >= KEPT;
    const INDEX end = is_idle ? 0 : ((part + 1) * share < REDUCED ? (part + 1) * share : REDUCED);
    // If every input is the start itself, the first place is right.
    Bests bests;
    EACH(l) {
      bests.values.each[l] = START;
      bests.places.each[l] = 0;
    }
    UNROLL_UNITS
    for (INDEX unit = part * share + turn; unit < end; unit += along) {
      const INDEX at = X_KEPT(kept) + X_REDUCED(unit);
      prefetch_at(x + at + AHEAD(unit));
      take(&bests, x, places, at, PLACE(unit), filled_lanes(INNER_IS_REDUCED ? unit : kept));
    }
    if (INNER_IS_REDUCED) merge_lanes(&bests);
    KILN_UNROLL
    for (u32 l = 0; l < (INNER_IS_REDUCED ? 1 : LANES); ++l) {
      Best best = lane(&bests, l);
#ifndef KILN_ON_HOST
      for (u32 reach = along / 2; reach > 0; reach /= 2) {
        if (turn >= reach) shared[item] = best;
        KILN_BARRIER();
        if (turn < reach)
          best = combine(best, shared[item + reach * (INNER_IS_REDUCED ? 1 : across)]);
        KILN_BARRIER();
      }
#endif
      if (turn == 0 && !is_idle && (INNER_IS_REDUCED || l < filled_lanes(kept))) {
        const u64 at = (u64)part * OUTPUTS + Z_AT(kept) + l * Z_STEP;
        if (FINDS_PLACES) found[at] = best.place;
        if (parts > 1) values[at] = best.value;
        if (parts == 1 && !FINDS_PLACES) z[at] = result_of(best.value);
      }
    }
  }
}
