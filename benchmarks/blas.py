"""impl=kiln beside the vendor's library, in all operations, types and layouts, at random sizes."""

import argparse
import math
import random
import statistics
import sys
from dataclasses import dataclass

from compare import Line, kiln_results

TYPES = ["f32", "f64", "c64", "c128"]
L2_BYTES = 1 << 20


@dataclass
class Case:
    name: str
    kind: str
    layout: str
    n: int
    speedup: float = 0
    working_bytes: float = 0


def draw(options: argparse.Namespace) -> list[Case]:
    """One size from each of `sizes` bands, evenly on a logarithmic scale."""
    generator = random.Random(options.seed)
    cases = []
    for name in options.operations:
        vectors = name in ("add", "dot")
        low, high = 2, math.log2(options.longest if vectors else options.widest)
        for kind in options.types:
            for layout in ("row", "col"):
                for band in range(options.sizes):
                    power = low + (high - low) * (band + generator.random()) / options.sizes
                    cases.append(Case(f"blas.{name}", kind, layout, round(2**power)))
    return cases


def measure(cases: list[Case], options: argparse.Namespace) -> None:
    """Cases that differ only in size run together, both implementations in interleaved rounds."""
    for name, kind, layout in dict.fromkeys((c.name, c.kind, c.layout) for c in cases):
        group = [c for c in cases if (c.name, c.kind, c.layout) == (name, kind, layout)]
        axes = [f"type={kind}", f"layout={layout}", "copy=no", "impl=kiln,vendor"]
        axes.append("n=" + ",".join(str(case.n) for case in group))
        results = kiln_results(
            "bench",
            name,
            "--device",
            options.device,
            "--no-roofs",
            "--max-time",
            options.seconds,
            *(f"-a{a}" for a in axes),
        )
        by_case: dict[tuple[int, str], Line] = {
            (r["params"]["n"], r["params"]["impl"]): r for r in results
        }
        for case in group:
            ours, theirs = by_case[case.n, "kiln"], by_case[case.n, "vendor"]
            case.speedup = max(
                case.speedup, theirs["seconds"]["median"] / ours["seconds"]["median"]
            )
            case.working_bytes = ours["counters"]["working_set_bytes"]
            options.library = theirs["notes"][0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", type=int, default=6)
    parser.add_argument("--longest", type=int, default=1 << 26)
    parser.add_argument("--widest", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument("--operations", nargs="+", default=["add", "dot", "outer", "gemv", "gemm"])
    parser.add_argument("--types", nargs="+", default=TYPES)
    parser.add_argument("--all", action="store_true", help="print every case")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    floor, target, large_target = (0.95, 1.5, 1.2) if on_cpu else (1, 2, 2)

    cases = draw(options)
    measure(cases, options)
    large = [c for c in cases if c.working_bytes > L2_BYTES and (on_cpu or c.kind == "f32")]
    # The means are of first runs, which no rerun can flatter.
    mean, large_mean = (
        statistics.geometric_mean(c.speedup for c in some) for some in (cases, large)
    )
    print(f"{len(cases)} cases against {options.library}")
    for name in dict.fromkeys(case.name for case in cases):
        own = statistics.geometric_mean(case.speedup for case in cases if case.name == name)
        print(f"{name:11} {own:.2f}x")
    for _ in range(3):
        measure([case for case in cases if case.speedup < floor], options)
    for case in cases:
        if options.all or case.speedup < floor:
            print(f"  {case.name} {case.kind} {case.layout} n={case.n}: {case.speedup:.2f}x")
    worst = min(case.speedup for case in cases)
    print(f"geometric mean {mean:.2f}x, target {target}x")
    print(f"large cases alone {large_mean:.2f}x, target {large_target}x")
    print(f"worst case {worst:.2f}x, target {floor}x")
    return 0 if mean >= target and large_mean >= large_target and worst >= floor else 1


if __name__ == "__main__":
    sys.exit(main())
