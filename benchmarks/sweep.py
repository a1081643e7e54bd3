"""Every family on every device, at sizes that nothing was tuned to, by their share of the roof.

Small cases on a runtime are bound by its launch, so they are held against that instead. A runtime
that leaves cores idle lowers its own roof, so that is held against the first device's. Then each
command's own time follows.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from compare import KILN, kiln_results, output_of
from fleet_records import node, write

ON_CPU = "-astrategy=plain -afeed=direct"
ON_A_RUNTIME = "-astrategy=device -afeed=runtime"
CASES = """blas.add blas.dot -an=777,23456789 -atype=f32,c128 -alayout=row -acopy=no
blas.outer blas.gemv -an=29,5003 -atype=f32,c128 -acopy=no
blas.gemm -an=29,1187 -atype=f32,c128 -alayout=row -acopy=no
tensor.scalar tensor.pairwise -aop=multiply -ashape=777,23456789 -atype=f16,f64
tensor.transform -aop=relu -ashape=777,23456789 -atype=f32
tensor.broadcast -aop=add -ashape=29x5,4700003x5,5003x4701 -atype=f32
tensor.reduce -aop=sum,argmax -ashape=29x5,4700003x5,5003x4701 -aaxis=0,1 -atype=f32
tensor.copy -ashape=29x5,4700003x5,5003x4701 -aorder=c/f -atype=f32
memory.reduce -abytes=7777,123456789 -alength=5,777 -areuse=yes {way}""".splitlines()


def shares(device: str) -> list[tuple[float, str]]:
    common = ["--device", device, "--max-time=0.03"]
    launch = kiln_results("bench", "latency.launch", *common)[0]["seconds"]["median"]
    found = []
    for line in CASES:
        words = line.format(way=ON_CPU if device == "cpu" else ON_A_RUNTIME).split()
        for result in kiln_results("bench", *words, *common):
            share = max(result["counters"]["roof_share"], launch / result["seconds"]["median"])
            params = " ".join(f"{axis}={value}" for axis, value in result["params"].items())
            found.append((min(share, 1), f"{device} {result['name']} {params}"))
    return found


def seconds_of(*arguments: object) -> float:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        output_of(KILN, *arguments)
        times.append(time.perf_counter() - began)
    return sorted(times)[2]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="*", default=["cpu", "opencl:0", "sycl:0"])
    parser.add_argument("--worst", type=int, default=12)
    options = parser.parse_args()
    for device in options.devices:
        found = sorted(shares(device))
        print(f"{device}: {len(found)} cases, with a median of {found[len(found) // 2][0]:.0%}")
        for share, title in found[: options.worst]:
            print(f"  {share:4.0%} {title}", flush=True)
    peaks = kiln_results("bench", "peak.fma", "-atype=f32", "--device", ",".join(options.devices))
    rates = {peak["device"]: peak["flops_per_second"] for peak in peaks}
    roofs = {device: rates[device] / rates[options.devices[0]] for device in options.devices}
    print(
        "peak.fma:", *(f"{device} {share:.2f}x," for device, share in roofs.items()), "target 0.8"
    )
    helping, listing = seconds_of("--help"), seconds_of("devices")
    print(f"--help: {1e3 * helping:.1f} ms, target 10; devices: {listing:.2f} s, target 1")
    print(f"bench --list: {1e3 * seconds_of('bench', '--list'):.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        for size in (1, 20_000):
            lines = node("any", samples=size)
            lines[-1:-1] = [
                {**lines[-2], "params": {"n": n}, "name": "x", "seconds": {"median": 1}}
                for n in range(size)
            ]
            path = write(Path(folder) / "run.jsonl", lines)
            for command in ("report", "report --format=html", "fleet", f"compare {path}"):
                seconds = seconds_of(*command.split(), path)
                print(f"{command.replace(str(path), '')} on {len(lines)} lines: {seconds:.3f} s")
    return 0 if helping <= 0.01 and listing <= 1 and min(roofs.values()) >= 0.8 else 1


if __name__ == "__main__":
    sys.exit(main())
