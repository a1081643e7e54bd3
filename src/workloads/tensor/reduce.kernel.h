// Reductions. x's innermost dimension is cut into vectors, which makes KEPT units of outputs with
// REDUCED units of inputs each. Of a group's items, `along` share the inputs of one kept unit. With
// several `parts`, each takes some of the inputs, and a second launch reduces what they leave.

typedef struct {
  NUMBER value;
  u64 place;  // For argmax.
} Best;

KILN_FUNCTION N apply(N a, N b) { return FORMULA; }

KILN_FUNCTION Best combine(Best one, Best other) {
  const NUMBER a = one.value;
  const NUMBER b = other.value;
  // Without branches, which random data would defeat.
  const int ties = (a == b) | ((a != a) & (b != b));
  const int wins = (ties & (other.place < one.place)) | (b > a) | ((b != b) & (a == a));
  Best best;
  best.value = FIRST_LANE(apply((N)a, (N)b));
  best.place = wins ? other.place : one.place;
  return best;
}

// `Marks` are the results of comparisons, as wide as places are.
#ifdef KILN_ON_HOST
typedef JOIN(ulong, LANES) WidePlaces;
typedef JOIN(long, LANES) Marks;
#define MARKS(condition) JOIN(convert_long, LANES)(condition)
#else
typedef u64 WidePlaces;
typedef int Marks;
#define MARKS(condition) (condition)
#endif

typedef union {
  WidePlaces wide[LANES / WIDTH];
  u64 each[LANES];
} Places;

typedef struct {
  Numbers values;
  Places places;
} Bests;

KILN_FUNCTION Best lane(const Bests* bests, u32 l) {
  const Best best = {bests->values.each[l], bests->places.each[l]};
  return best;
}

// `filled` lanes of the vector at `at` are inputs.
KILN_FUNCTION void take(Bests* bests, KILN_GLOBAL const REAL* x, KILN_GLOBAL const u64* places,
                        INDEX at, u64 place, u32 filled) {
  Stored stored;
  if (IS_ALIGNED) {
    stored.all = *VECTORS_AT(x + at);
  } else {
    stored = spaced(x + at, X_STEP, filled);
  }
  Numbers inputs = widen_all(stored);
  if (filled < LANES) EACH(l) inputs.each[l] = l < filled ? inputs.each[l] : START;
#if FINDS_PLACES
  KILN_UNROLL
  for (u32 i = 0; i < LANES / WIDTH; ++i) {
    const N a = bests->values.wide[i];
    const N b = inputs.wide[i];
    Places own;
    EACH(l) own.each[l] = READS_PLACES ? places[at + l] : place + l * PLACE_STEP;
    const Marks earlier = MARKS(own.wide[i] < bests->places.wide[i]);
    const Marks ties = MARKS(a == b || (isnan(a) && isnan(b)));
    const Marks beats = MARKS(b > a || (isnan(b) && !isnan(a)));
    bests->places.wide[i] = ((ties & earlier) | beats) ? own.wide[i] : bests->places.wide[i];
  }
#endif
  KILN_UNROLL
  for (u32 i = 0; i < LANES / WIDTH; ++i)
    bests->values.wide[i] = apply(bests->values.wide[i], inputs.wide[i]);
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

#ifdef KILN_ON_HOST
#define EACH_JOB(job, jobs) KILN_FOR_EACH(job, jobs)
#else
#define EACH_JOB(job, jobs) const u64 job = KILN_GROUP;
#endif

KILN_KERNEL void reduce(KILN_GLOBAL RESULT* z, KILN_GLOBAL NUMBER* values, KILN_GLOBAL u64* found,
                        KILN_GLOBAL const REAL* KILN_RESTRICT x, KILN_GLOBAL const u64* places,
                        u32 along, u64 parts) {
#ifndef KILN_ON_HOST
  KILN_LOCAL Best shared[256];
#endif
  const u32 across = KILN_ITEMS / along;
  const u32 turn = INNER_IS_REDUCED ? KILN_ITEM % along : KILN_ITEM / across;
  const INDEX blocks = (KEPT + across - 1) / across;
  const INDEX share = (INDEX)((REDUCED + parts * along - 1) / (parts * along) * along);
  EACH_JOB(job, blocks * parts) {
    const INDEX part = (INDEX)job / blocks;
    const INDEX kept =
        (INDEX)job % blocks * across + (INNER_IS_REDUCED ? KILN_ITEM / along : KILN_ITEM % across);
    const INDEX end =
        kept >= KEPT ? 0 : ((part + 1) * share < REDUCED ? (part + 1) * share : REDUCED);
    // If every input is the start itself, the first place is right.
    Bests bests;
    EACH(l) {
      bests.values.each[l] = START;
      bests.places.each[l] = 0;
    }
    _Pragma("unroll 4") for (INDEX unit = part * share + turn; unit < end; unit += along) {
      take(&bests, x, places, X_KEPT(kept) + X_REDUCED(unit), PLACE(unit),
           filled_lanes(INNER_IS_REDUCED ? unit : kept));
    }
    KILN_UNROLL
    for (u32 l = 0; l < (INNER_IS_REDUCED ? 1 : LANES); ++l) {
      Best best = lane(&bests, l);
      if (INNER_IS_REDUCED) EACH(k) if (k > 0 && k < INNER) best = combine(best, lane(&bests, k));
#ifndef KILN_ON_HOST
      for (u32 reach = along / 2; reach > 0; reach /= 2) {
        if (turn >= reach) shared[KILN_ITEM] = best;
        KILN_BARRIER();
        if (turn < reach)
          best = combine(best, shared[KILN_ITEM + reach * (INNER_IS_REDUCED ? 1 : across)]);
        KILN_BARRIER();
      }
#endif
      if (turn == 0 && kept < KEPT && (INNER_IS_REDUCED || l < filled_lanes(kept))) {
        const u64 at = (u64)part * OUTPUTS + Z_AT(kept) + l * Z_STEP;
        if (FINDS_PLACES) found[at] = best.place;
        if (parts > 1) values[at] = best.value;
        if (parts == 1 && !FINDS_PLACES) z[at] = result_of(best.value);
      }
    }
  }
}
