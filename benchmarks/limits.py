"""peak.fma and stream.* beside likwid-bench's best on the CPU, and clpeak on OpenCL."""

import re
import sys
from functools import partial

from compare import (
    CPUS,
    fastest,
    interleaved,
    kiln_results,
    likwid_kernels,
    likwid_rate,
    output_of,
    report,
)

# kiln's loop, how many arrays it has, and likwid-bench's kernels for the same traffic.
LOOPS = [("copy", 2, "copy"), ("triad", 3, "stream"), ("dot", 2, "ddot")]
BYTES_PER_CPU = [24_000, 400_000, 6_000_000, 500_000_000]
ROUNDS = 5


def bench(device: str, name: str, *axes: str) -> float:
    [result] = kiln_results("bench", name, "--device", device, *(f"-a{axis}" for axis in axes))
    return float(result["flops_per_second" if name == "peak.fma" else "bytes_per_second"])


def clpeak(option: str) -> float:
    return 1e9 * max(
        map(float, re.findall(r"(?:float|double)\d*\s+: ([\d.]+)", output_of("clpeak", option)))
    )


def on_cpu() -> list[bool]:
    peaks = {
        name: partial(likwid_rate, name, "32kB", 200_000)
        for name in likwid_kernels(r"peakflops_(?!sp).*fma")
    }
    runs = {"kiln": partial(bench, "cpu", "peak.fma", "type=f64"), "peer": peaks[fastest(peaks)[0]]}
    rates = interleaved(runs, ROUNDS)
    met = [report("peak.fma", rates["kiln"], rates["peer"], 0.98)]
    for name, arrays, family in LOOPS:
        for size in (CPUS * each for each in BYTES_PER_CPU):
            kernels = likwid_kernels(family + r"(_mem)?_avx(512)?(_fma)?") or likwid_kernels(family)
            peers = {
                k: partial(likwid_rate, k, f"{size // 1000}kB", max(10, 10**10 // size))
                for k in kernels
            }
            [best] = fastest(peers)
            ours = partial(bench, "cpu", f"stream.{name}", "type=f64", f"n={size // 8 // arrays}")
            rates = interleaved({"kiln": ours, "peer": peers[best]}, ROUNDS)
            met.append(
                report(
                    f"stream.{name} in {size} bytes against {best}",
                    rates["kiln"],
                    rates["peer"],
                    0.98,
                )
            )
    return met


def on_opencl() -> list[bool]:
    met = []
    for name, axes, option in [
        ("peak.fma", ["type=f64"], "--compute-dp"),
        ("stream.dot", ["type=f32", "n=64Mi"], "--global-bandwidth"),
        ("stream.triad", ["type=f32", "n=64Mi"], "--global-bandwidth"),
    ]:
        runs = {"kiln": partial(bench, "opencl:0", name, *axes), "peer": partial(clpeak, option)}
        rates = interleaved(runs, 3)
        met.append(report(f"OpenCL {name} against clpeak", rates["kiln"], rates["peer"], 1.3))
    return met


if __name__ == "__main__":
    parts = {"cpu": on_cpu, "opencl": on_opencl}
    results = [met for name in sys.argv[1:] or parts for met in parts[name]()]
    sys.exit(0 if all(results) else 1)
