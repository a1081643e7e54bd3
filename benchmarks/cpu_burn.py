"""kiln burn on the CPU, verified, beside BLAS libraries, likwid-bench and OpenMP, unverified."""

import argparse
import platform
import sys
from functools import partial

from compare import (
    Rate,
    fastest,
    interleaved,
    kiln_rate,
    likwid_kernels,
    likwid_rate,
    peer_rate,
    report,
)

LIBRARIES = f"/usr/lib/{platform.machine()}-linux-gnu"
# Each library's own choice of kernel, and the ones that it can be told to use. BLIS before 1.0
# reads any name as the number 0, which is skx.
KERNELS = {
    "openblas": [{}, *({"OPENBLAS_CORETYPE": name} for name in ("SkylakeX", "Cooperlake"))],
    "blis": [{}, *({"BLIS_ARCH_TYPE": name} for name in ("skx", "haswell"))],
}


def best_kernels(libraries: list[str]) -> dict[str, partial[float]]:
    chosen: dict[str, partial[float]] = {}
    for library in libraries:
        candidates = {
            f"{library.split('/')[-1]} {' '.join(env.values())}".strip(): partial(
                peer_rate, "blas_gemm", library, env=env
            )
            for env in KERNELS["blis" if "blis" in library else "openblas"]
        }
        trials = {name: partial(run, 2000, 0.7) for name, run in candidates.items()}
        chosen |= {f"{name} ({library})": candidates[name] for name in fastest(trials)}
    return chosen


def gemm(options: argparse.Namespace) -> list[bool]:
    libraries = best_kernels(options.blas)
    peaks = {
        name: partial(likwid_rate, name, "32kB")
        for name in likwid_kernels(r"peakflops_(?!sp).*fma")
    }
    met = []
    for n in options.sizes:
        runs: dict[str, Rate] = {
            "kiln": partial(kiln_rate, "burn", f"-cgemm,{n}", "-d", options.seconds)
        }
        if n == 4000:
            runs["peak"] = peaks[fastest(peaks)[0]]
            runs["bare"] = partial(peer_rate, "bare_gemm", n, options.seconds)
        runs |= {name: partial(run, n, options.seconds) for name, run in libraries.items()}
        rates = interleaved(runs, options.rounds)
        best = max(libraries, key=lambda name: sum(rates[name]))
        met.append(
            report(
                f"gemm {n} against {best}", rates["kiln"], rates[best], 1.15 if n == 4000 else 1.05
            )
        )
        if n == 4000:
            met.append(
                report(
                    "gemm 4000 against likwid-bench's FMA peak", rates["kiln"], rates["peak"], 0.95
                )
            )
            met.append(
                report(
                    "gemm 4000 against its kernel with no checks",
                    rates["kiln"],
                    rates["bare"],
                    0.97,
                )
            )
    return met


def stream(options: argparse.Namespace) -> list[bool]:
    n = options.elements
    kernels = likwid_kernels(r"stream(?!_sp).*avx.*") or likwid_kernels(r"stream(?!_sp).*")
    [best] = fastest({name: partial(likwid_rate, name, "1GB", 50) for name in kernels})
    bound = {"OMP_PROC_BIND": "true"}
    rates = interleaved(
        {
            "kiln": partial(kiln_rate, "burn", f"-cstream,{n}", "-d", options.seconds),
            "plain": partial(peer_rate, "openmp_triad", n, options.seconds, "plain", env=bound),
            "bare": partial(peer_rate, "openmp_triad", n, options.seconds, "stream", env=bound),
            "likwid": partial(likwid_rate, best, f"{24 * n // 10**6}MB", 30),
        },
        options.rounds,
    )
    return [
        report("stream against a plain OpenMP triad", rates["kiln"], rates["plain"], 1.3),
        report(f"stream against likwid-bench's {best}", rates["kiln"], rates["likwid"], 1.0),
        report("stream against the same stores with no checks", rates["kiln"], rates["bare"], 0.97),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["gemm", "stream"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[4000, 1000, 1531, 2048, 3001, 8000]
    )
    parser.add_argument("--elements", type=int, default=500_000_000)
    debian = [f"{LIBRARIES}/libopenblas.so.0", f"{LIBRARIES}/blis-openmp/libblis.so.4"]
    parser.add_argument("--blas", nargs="+", default=debian, help="paths of BLAS libraries")
    options = parser.parse_args()
    print("Median rates in G/s, kiln's and then the peer's, and their ratio by round.")
    met = [] if options.only == "stream" else gemm(options)
    met += [] if options.only == "gemm" else stream(options)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
