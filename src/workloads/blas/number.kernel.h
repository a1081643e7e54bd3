// `Number` is REAL, or with COMPLEX, a pair of them.

#if COMPLEX

typedef struct __attribute__((aligned(2 * sizeof(REAL)))) {
  REAL re;
  REAL im;
} Number;

KILN_FUNCTION Number number(REAL re, REAL im) {
  const Number made = {re, im};
  return made;
}
KILN_FUNCTION Number zero() { return number(0, 0); }
KILN_FUNCTION Number plus(Number a, Number b) { return number(a.re + b.re, a.im + b.im); }
KILN_FUNCTION Number times(Number a, Number b) {
  return number(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

#else

typedef REAL Number;

KILN_FUNCTION Number zero() { return 0; }
KILN_FUNCTION Number plus(Number a, Number b) { return a + b; }
KILN_FUNCTION Number times(Number a, Number b) { return a * b; }

#endif

#define OPERANDS                                                                  \
  KILN_GLOBAL Number *KILN_RESTRICT z, KILN_GLOBAL const Number *KILN_RESTRICT x, \
      KILN_GLOBAL const Number *KILN_RESTRICT y
