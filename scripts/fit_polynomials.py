"""Prints the coefficients in src/simd/tensor/fits.hpp. It needs mpmath."""

from collections.abc import Callable
from typing import Any

import mpmath as mp

Function = Callable[[Any], Any]
mp.mp.dps = 80


def solve(
    exact: Function, weight: Function, low: float, high: float, terms: int
) -> tuple[list[float], float]:
    """Lawson's method: least squares, reweighted until the largest weighted error is least."""
    count = 8 * terms
    nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / count / 2) ** 2 for i in range(count)]
    rows = mp.matrix([[weight(x) * x**k for k in range(terms)] for x in nodes])
    wanted = mp.matrix([weight(x) * exact(x) for x in nodes])
    shares = [mp.mpf(1)] * count
    for _ in range(8):
        scaled = mp.matrix([[shares[i] * rows[i, k] for i in range(count)] for k in range(terms)])
        found = mp.lu_solve(scaled * rows, scaled * wanted)
        errors = [abs(error) for error in rows * found - wanted]
        shares = [share * error / max(errors) for share, error in zip(shares, errors, strict=True)]
    return [float(c) for c in found], float(mp.log(max(errors), 2))


def fit(exact: Function, weight: Function, low: float, high: float, terms: int) -> str:
    found, error = solve(exact, weight, low, high, terms)
    return f"{{{', '.join(map(repr, found))}}}  // 2^{error:.1f}"


def erf_piece(middle: float, width: float) -> list[float]:
    """In powers of the distance from the middle. The first is exact at zero."""
    if middle == 0:
        return [0, *solve(lambda t: mp.erf(t) / t, lambda _: 1, 0, width / 2, 5)[0]]
    return solve(lambda t: mp.erf(middle + t), lambda _: 1, -width / 2, width / 2, 6)[0]


def erf_exponent(x: Any) -> Any:
    return (-mp.log(mp.erfc(x)) - 2 * x / mp.sqrt(mp.pi)) / x**2


def main() -> None:
    for name, terms, erf_end in (("f32", (5, 3, 4, 7), 3.93), ("f64", (10, 7, 10, 22), 5.93)):
        print(name)
        print("exp", fit(lambda r: (mp.expm1(r) - r) / r**2, abs, -0.3467, 0.3467, terms[0]))
        log = fit(lambda z: 2 * (mp.atanh(z**0.5) / z**0.5 - 1) / z, abs, 0, 0.02944, terms[1])
        print("log", log)
        print("atan", fit(lambda z: (mp.atan(z**0.5) / z**0.5 - 1) / z, abs, 0, 0.1716, terms[2]))
        erf = fit(erf_exponent, lambda x: x**2 * mp.erfc(x) / mp.erf(x), 0, erf_end, terms[3])
        print("erf", erf)
    print("f32 erf_pieces")
    pieces = [erf_piece(i * 17 / 64, 17 / 64) for i in range(15)] + [[1, 0, 0, 0, 0, 0]]
    for factors in zip(*pieces, strict=True):
        print(f"{{{', '.join(f'{factor:.8e}F' for factor in factors)}}},")


if __name__ == "__main__":
    main()
