// Reductions. x's innermost dimension is cut into vectors, which makes KEPT units of outputs with
// REDUCED units of inputs each. Of a group's items, `along` share the inputs of one kept unit. With
// several `parts`, each takes some of the inputs, and a second launch reduces what they leave.

typedef struct {
  NUMBER value;
  u64 place;  // For argmax.
} Best;

KILN_FUNCTION Best combine(Best one, Best other) {
  const N a = one.value;
  const N b = other.value;
  const bool ties = a == b || (isnan(a) && isnan(b));
  Best best;
  best.value = FORMULA;
  best.place = (ties ? other.place < one.place : b > a || isnan(b)) ? other.place : one.place;
  return best;
}

// `filled` lanes of the vector at `at` are inputs.
KILN_FUNCTION void take(Best* bests, KILN_GLOBAL const REAL* x, KILN_GLOBAL const u64* places,
                        INDEX at, u64 place, u32 filled) {
  Stored stored;
  if (IS_ALIGNED) {
    stored.all = *VECTORS_AT(x + at);
  } else {
    // Reading on is within the slack, and lets a CPU load the vector at once.
    EACH(l) stored.each[l] = x[at + (X_STEP == 1 || l < filled ? l * X_STEP : 0)];
  }
  const Numbers numbers = widen_all(stored);
  EACH(l) {
    Best input;
    input.value = l < filled ? numbers.each[l] : START;
    input.place = l >= filled ? ~0UL : (READS_PLACES ? places[at + l] : place + l * PLACE_STEP);
    bests[l] = combine(bests[l], input);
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
    Best bests[LANES];
    EACH(l) {
      bests[l].value = START;
      bests[l].place = ~0UL;
    }
    _Pragma("unroll 4") for (INDEX unit = part * share + turn; unit < end; unit += along) {
      take(bests, x, places, X_KEPT(kept) + X_REDUCED(unit), PLACE(unit),
           filled_lanes(INNER_IS_REDUCED ? unit : kept));
    }
    if (INNER_IS_REDUCED) {
      EACH(l) if (l > 0) bests[0] = combine(bests[0], bests[l]);
    }
    KILN_UNROLL
    for (u32 l = 0; l < (INNER_IS_REDUCED ? 1 : LANES); ++l) {
      Best best = bests[l];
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
