// `Vector` is LANES elements of REAL, with + and *. Buffers are aligned for it.

#if defined(__OPENCL_VERSION__)

#define JOIN_NOW(x, y) x##y
#define JOIN(x, y) JOIN_NOW(x, y)
typedef JOIN(REAL, LANES) Vector;
KILN_FUNCTION Vector splat(REAL value) { return (Vector)(value); }

#elif defined(SYCL_LANGUAGE_VERSION)

typedef REAL Vector __attribute__((ext_vector_type(LANES)));
KILN_FUNCTION Vector splat(REAL value) { return (Vector)(value); }

#else

typedef unsigned short ushort;
struct alignas(LANES * sizeof(REAL)) Vector {
  REAL lanes[LANES];
};
#define EACH_LANE(value)                                   \
  Vector result;                                           \
  for (u32 i = 0; i < LANES; ++i) result.lanes[i] = value; \
  return result
KILN_FUNCTION Vector splat(REAL value) { EACH_LANE(value); }
KILN_FUNCTION Vector operator+(Vector a, Vector b) { EACH_LANE(a.lanes[i] + b.lanes[i]); }
KILN_FUNCTION Vector operator*(Vector a, Vector b) { EACH_LANE(a.lanes[i] * b.lanes[i]); }

#endif

#define VECTORS_AT(pointer) ((KILN_GLOBAL Vector*)(pointer))

KILN_FUNCTION REAL lane_of(Vector vector, u32 lane) { return ((const REAL*)&vector)[lane]; }

KILN_FUNCTION REAL sum_of(Vector vector) {
  REAL sum = 0;
  KILN_UNROLL
  for (u32 i = 0; i < LANES; ++i) sum += lane_of(vector, i);
  return sum;
}

// PAST_CACHE is for arrays that no cache holds.
KILN_FUNCTION void store(KILN_GLOBAL Vector* to, Vector value) {
#if defined(PAST_CACHE) && defined(KILN_ON_HOST) && defined(__clang__)
  __builtin_nontemporal_store(value, to);
#else
  *to = value;
#endif
}
