// What the formulas of operations.h are made of. `N` is a vector on the CPU, a number on a GPU, and
// a number with an error bound in the reference. Each of them has + - * /, comparisons, && and ||,
// choose(condition, then, otherwise), anywhere(condition), isnan, fabs, copysign, floor, trunc,
// fmod, sqrt, exp, log, log1p, tanh, erf, pow and atan2. The includer defines `GENERIC`, which
// starts a function of N.

#ifndef K
#define K(constant) ((N)(constant))
#define truth(condition) choose(condition, K(1), K(0))
#endif

// NaN wins, as it does in NumPy.
GENERIC N smaller(N a, N b) { return choose(a < b || isnan(a), a, b); }
GENERIC N larger(N a, N b) { return choose(a > b || isnan(a), a, b); }

// Moves a remainder to the divisor's side of zero.
GENERIC N with_sign_of(N divisor, N rest) {
  const N sided = copysign(rest, divisor);
  return choose(sided != rest, rest + divisor, sided);
}

// x^a e^-x / gamma(a + 1). Stirling's series holds from 10, so it is taken at a + 10.
GENERIC N gamma_factor(N a, N x) {
  const N b = a + K(10);
  const N r = K(1) / b;
  const N s = r * r;
  N rising = K(1);
  for (N k = K(1); anywhere(k < K(10)); k = k + K(1)) rising = rising * ((a + k) * r);
  N series = K(1) / K(156);
  series = series * s - K(691) / K(360360);
  series = series * s + K(1) / K(1188);
  series = series * s - K(1) / K(1680);
  series = series * s + K(1) / K(1260);
  series = series * s - K(1) / K(360);
  series = series * s + K(1) / K(12);
  return exp(a * log(x * r) + (b - x) - series * r) * rising * sqrt(r * K(0.15915494309189534));
}

// The sum over n of x^n / ((a + 1) ... (a + n)).
GENERIC N gamma_series(N a, N x) {
  N sum = K(1);
  N term = K(1);
  for (int n = 0; n < 100000; ++n) {
    a = a + K(1);
    term = term * (x / a);
    if (!anywhere(sum + term > sum)) break;
    sum = sum + term;
  }
  return sum;
}

// 1 / (x + 1 - a - 1(1 - a) / (x + 3 - a - 2(2 - a) / ...)), as a sum of differences.
GENERIC N gamma_fraction(N a, N x) {
  N b = x - a + K(1);
  N ratio = K(1) / b;
  N step = ratio;
  N sum = ratio;
  N i = K(0);
  for (int n = 0; n < 100000; ++n) {
    i = i + K(1);
    b = b + K(2);
    const N carried = i * (i - a) * ratio;
    ratio = K(1) / (b - carried);
    step = step * (carried * ratio);
    if (!anywhere(sum + fabs(step) > sum)) break;
    sum = sum + step;
  }
  return sum;
}

// P(a, x), or Q(a, x). The smaller of the two is computed, so both are accurate in their tails.
GENERIC N incomplete_gamma(N a, N x, bool upper) {
  const N edge = a + K(1);
  // Lanes that take the other way get arguments that end its loop at once.
  const N low = gamma_series(a, choose(x < edge, x, K(0)));
  const N high = a * gamma_fraction(choose(x < edge, K(1), a), choose(x < edge, K(2), x));
  N tail = gamma_factor(a, x) * choose(x < edge, low, high);
  // At infinity, and with a = 0, all is on one side.
  tail = choose(isnan(x - x + a - a) && (a < x || a > x), K(0), tail);
  const N other = K(1) - tail;
  const N result = upper ? choose(x < edge, other, tail) : choose(x < edge, tail, other);
  const N at_zero = choose(a == K(0) && x > K(0), upper ? K(0) : K(1), result);
  return choose(a < K(0) || x < K(0), K(0) / K(0), at_zero);
}
