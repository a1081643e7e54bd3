"""What the benchmark scripts share: running kiln and its peers in turn, and reporting ratios."""

import json
import os
import re
import statistics
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("KILN_BUILD", Path(__file__).resolve().parent.parent / "build"))
KILN = BUILD / "bin" / "kiln"
CPUS = len(os.sched_getaffinity(0))

Line = dict[str, Any]
Rate = Callable[[], float]


def output_of(*command: object, env: Mapping[str, str] | None = None) -> str:
    # Left in place, these two would hold OpenBLAS to an older kernel.
    own = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    words = [str(word) for word in command]
    return subprocess.run(
        words, env={**own, **(env or {})}, capture_output=True, text=True, check=True
    ).stdout


def kiln_results(*arguments: object) -> list[Line]:
    lines = map(json.loads, output_of(KILN, *arguments, "--format", "jsonl").splitlines())
    results = [line for line in lines if line["type"] == "result"]
    results = [result for result in results if " has no " not in result.get("reason", "")]
    if not results or not all(result["verified"] for result in results):
        raise RuntimeError(f"kiln {arguments} gave a result that is not verified")
    return results


def kiln_rate(*arguments: object) -> float:
    result = kiln_results(*arguments)[0]
    return float(result.get("flops_per_second") or result["bytes_per_second"])


def peer_rate(name: str, *arguments: object, env: Mapping[str, str] | None = None) -> float:
    threads = {"OMP_NUM_THREADS": str(CPUS), "BLIS_NUM_THREADS": str(CPUS)}
    return float(output_of(BUILD / "benchmarks" / name, *arguments, env={**threads, **(env or {})}))


def likwid_kernels(pattern: str) -> list[str]:
    names = [line.split(" ")[0] for line in output_of("likwid-bench", "-a").splitlines()]
    return [name for name in names if re.fullmatch(pattern, name)]


def likwid_rate(kernel: str, size: str, iterations: int | None = None) -> float:
    count = ["-i", iterations] if iterations else []
    text = output_of("likwid-bench", "-t", kernel, "-W", f"N:{size}:{CPUS}", *count)
    unit = "MFlops/s" if kernel.startswith("peakflops") else "MByte/s"
    return 1e6 * float(re.findall(unit + r":\s+([\d.]+)", text)[0])


def fastest(candidates: Mapping[str, Rate], keep: int = 1) -> list[str]:
    """The names of the best. One that this processor cannot run drops out."""
    rates = {}
    for name, rate in candidates.items():
        try:
            rates[name] = rate()
        except subprocess.CalledProcessError:
            continue
    return sorted(rates, key=lambda name: -rates[name])[:keep]


def interleaved(runs: Mapping[str, Rate], rounds: int) -> dict[str, list[float]]:
    """Each round runs every one once, forwards and backwards in turn, so drift favours none."""
    rates: dict[str, list[float]] = {name: [] for name in runs}
    for index in range(rounds):
        for name in list(runs)[:: -1 if index % 2 else 1]:
            rates[name].append(runs[name]())
    return rates


def report(measure: str, ours: list[float], theirs: list[float], target: float) -> bool:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print(
        f"{measure:58} {statistics.median(ours) / 1e9:7.1f} {statistics.median(theirs) / 1e9:7.1f}"
        f"  {ratio:.3f}x ({min(ratios):.2f} to {max(ratios):.2f}), target {target:.2f}x"
        f"{'' if ratio >= target else ', SHORT'}",
        flush=True,
    )
    return ratio >= target
