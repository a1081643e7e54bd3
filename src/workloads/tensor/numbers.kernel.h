// What formulas need on a device. REAL is the stored type, and NUMBER the one computed in. `N` is a
// whole vector on a CPU, and one number on a GPU.

#if defined(__OPENCL_VERSION__)
#pragma OPENCL FP_CONTRACT OFF
#endif

#if defined(KILN_ON_HOST)
typedef JOIN(NUMBER, LANES) N;
#define WIDTH LANES
#define anywhere(condition) any(condition)
#else
typedef NUMBER N;
#define WIDTH 1
#define anywhere(condition) (condition)
#endif
#define choose(condition, then, otherwise) ((condition) ? (then) : (otherwise))
#define GENERIC KILN_FUNCTION

// A `Vector` as it is stored, and as it is computed with.
typedef union {
  Vector all;
  REAL each[LANES];
} Stored;
typedef union {
  N wide[LANES / WIDTH];
  NUMBER each[LANES];
} Numbers;

#define EACH(l) \
  KILN_UNROLL   \
  for (u32 l = 0; l < LANES; ++l)

// A GPU has a group for each job. A CPU's groups share them evenly, since they may be few.
#ifdef KILN_ON_HOST
#define EACH_JOB(job, jobs)                                \
  for (u64 job = KILN_GROUP * (jobs) / KILN_GROUPS,        \
           last = (KILN_GROUP + 1) * (jobs) / KILN_GROUPS; \
       job < last; ++job)
#else
#define EACH_JOB(job, jobs) const u64 job = KILN_GROUP;
#endif

#if defined(__OPENCL_VERSION__)
KILN_FUNCTION float float_of(u16 bits) { return vload_half(0, (const half*)&bits); }
KILN_FUNCTION u16 half_of(float value) {
  u16 bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}
#else
KILN_FUNCTION float float_of(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
KILN_FUNCTION u16 half_of(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

#if HALVES
#define widen(value) float_of(value)
#define narrow(value) half_of(value)
#else
#define widen(value) (value)
#define narrow(value) (value)
#endif

KILN_FUNCTION void prefetch_at(KILN_GLOBAL const REAL* soon) {
#if defined(KILN_ON_HOST) && defined(__clang__)
  __builtin_prefetch(soon);
#endif
}

// The first `filled` lanes come from elements that are `step` apart.
KILN_FUNCTION Stored spaced(KILN_GLOBAL const REAL* from, u64 step, u32 filled) {
  Stored stored;
#if defined(KILN_ON_HOST)
  // Reading on is within the slack.
  if (step == 1) {
    stored.all = JOIN(vload, LANES)(0, from);
    return stored;
  }
#endif
  EACH(l) stored.each[l] = from[l < filled ? l * step : 0];
  return stored;
}

KILN_FUNCTION Numbers widen_all(Stored stored) {
  Numbers numbers;
#if HALVES && defined(KILN_ON_HOST)
  JOIN(vstore, LANES)(JOIN(vload_half, LANES)(0, (const half*)stored.each), 0, numbers.each);
#else
  EACH(l) numbers.each[l] = widen(stored.each[l]);
#endif
  return numbers;
}

KILN_FUNCTION Stored narrow_all(Numbers numbers) {
  Stored stored;
#if HALVES && defined(KILN_ON_HOST)
  JOIN(vstore_half, LANES)(JOIN(vload, LANES)(0, numbers.each), 0, (half*)stored.each);
#else
  EACH(l) stored.each[l] = narrow(numbers.each[l]);
#endif
  return stored;
}
