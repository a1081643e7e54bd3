// Every tensor operation. To add one, add a line: the CPU's loops, the devices' kernels, the
// reference and its error bound all follow from it.
//
//   BINARY(name, domain of x, domain of y, cost, formula)    UNARY(name, domain, cost, formula)
//   REDUCTION(name, domain, the result of no inputs, how a and b combine)
//
// `cost` is the time of an element beside an addition's, and decides on threads. A formula may use
// what formulas.kernel.h lists. The includer defines the three macros.

// clang-format off
BINARY(add,              any,         any,         1,   x + y)
BINARY(subtract,         any,         any,         1,   x - y)
BINARY(multiply,         any,         any,         1,   x * y)
BINARY(divide,           any,         any,         1,   x / y)
BINARY(reverse_subtract, any,         any,         1,   y - x)
BINARY(reverse_divide,   any,         any,         1,   y / x)
BINARY(copy,             any,         any,         1,   y)
BINARY(min,              any,         any,         1,   smaller(x, y))
BINARY(max,              any,         any,         1,   larger(x, y))
BINARY(amin,             any,         any,         1,   choose(fabs(x) < fabs(y) || isnan(x), x, y))
BINARY(amax,             any,         any,         1,   choose(fabs(x) > fabs(y) || isnan(x), x, y))
BINARY(squared_subtract, any,         any,         1,   (x - y) * (x - y))
BINARY(pow,              base,        exponent,    10,  pow(x, y))
BINARY(pow_derivative,   base,        exponent,    10,  y * pow(x, y - K(1)))
BINARY(atan2,            any,         any,         5,   atan2(x, y))
BINARY(floor_div,        any,         any,         1,   floor(x / y))
BINARY(truncate_div,     any,         any,         1,   trunc(x / y))
BINARY(mod,              any,         any,         2,   x - y * floor(x / y))
BINARY(reverse_mod,      any,         any,         2,   y - x * floor(y / x))
BINARY(floor_mod,        any,         any,         3,   with_sign_of(y, fmod(x, y)))
BINARY(safe_divide,      any_or_zero, any_or_zero, 1,   choose(y == K(0), K(0), x / y))
BINARY(divide_no_nan,    any_or_zero, any_or_zero, 1,   choose(y == K(0), K(0), x / y))
BINARY(xdivy,            any_or_zero, any,         1,   choose(x == K(0), K(0), x / y))
BINARY(xlogy,            any_or_zero, positive,    4,   choose(x == K(0), K(0), x * log(y)))
BINARY(xlog1py,          any_or_zero, above_minus_one, 5, choose(x == K(0), K(0), x * log1p(y)))
BINARY(logical_and,      any_or_zero, any_or_zero, 1,   truth(x != K(0)) * truth(y != K(0)))
BINARY(logical_or,       any_or_zero, any_or_zero, 1,   truth(x != K(0) || y != K(0)))
BINARY(logical_xor,      any_or_zero, any_or_zero, 1,   fabs(truth(x != K(0)) - truth(y != K(0))))
BINARY(logical_not,      any_or_zero, any_or_zero, 1,   truth(x == K(0) || y == K(0)))
BINARY(igamma,           gamma_shape, positive,    150, incomplete_gamma(x, y, false))
BINARY(igammac,          gamma_shape, positive,    150, incomplete_gamma(x, y, true))

UNARY(copy,       any,      1, x)
UNARY(relu,       any,      1, choose(x <= K(0), K(0), x))
UNARY(leaky_relu, any,      1, choose(x < K(0), x * K(0.01), x))
UNARY(abs,        any,      1, fabs(x))
UNARY(sqrt,       positive, 2, sqrt(x))
UNARY(exp,        any,      3, exp(x))
UNARY(log,        positive, 4, log(x))
UNARY(sigmoid,    any,      4, K(1) / (K(1) + exp(K(-1) * x)))
UNARY(tanh,       any,      4, tanh(x))
UNARY(erf,        any,      5, erf(x))
UNARY(gelu,       any,      6, K(0.5) * x * (K(1) + erf(x * K(0.70710678118654752))))

// The mean is divided in the end, and argmax gives the place of its result.
REDUCTION(sum,     whole,       0,         a + b)
REDUCTION(mean,    whole,       0,         a + b)
REDUCTION(product, factors,     1,         a * b)
REDUCTION(min,     long_tailed, INFINITY,  smaller(a, b))
REDUCTION(max,     long_tailed, -INFINITY, larger(a, b))
REDUCTION(argmax,  long_tailed, -INFINITY, larger(a, b))
// clang-format on
