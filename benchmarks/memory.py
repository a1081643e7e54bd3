"""The memory study's kernels and readers, each beside what it has to beat."""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from compare import KILN, kiln_results, output_of, report


def labelling(rounds: int) -> bool:
    met = True
    for cells, target in (("all", 3), ("1-2", 1), ("500-1000", 1)):
        axes = ["-astrategy=plain", "-afeed=direct", "-aimpl=kiln,loop", f"-acells={cells}"]
        rates: dict[str, list[float]] = {"kiln": [], "loop": []}
        for _ in range(rounds):
            for one in kiln_results("bench", "memory.ccl", "--device=cpu", "--no-roofs", *axes):
                rate = one["counters"]["cells"] / one["phases"]["kernel_again"]
                rates[one["params"]["impl"]].append(rate)
        met &= report(f"memory.ccl, cells={cells}, G cells/s", rates["kiln"], rates["loop"], target)
    return met


def reduction(device: str, rounds: int) -> bool:
    way = ("plain", "direct") if device == "cpu" else ("device", "runtime")
    axes = [f"-astrategy={way[0]}", f"-afeed={way[1]}", "-areuse=yes", "-abytes=512Mi", "-an=64Mi"]
    rates: dict[str, list[float]] = {"memory.reduce": [], "stream.dot": []}
    for _ in range(rounds):
        for one in kiln_results(
            "bench", *rates, "--device", device, "--no-roofs", "-atype=f32", *axes
        ):
            rates[one["name"]].append(one["bytes_per_second"])
    return report(f"memory.reduce on {device}", rates["memory.reduce"], rates["stream.dot"], 0.9)


def seconds_to_read(cells: int) -> float:
    """Rows in no order. A range that keeps no module ends the command right after the reading."""
    generator = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.csv"
        with path.open("w") as file:
            file.write("geometry_id,measurement_id,channel0,channel1,timestamp,value\n")
            for i in range(cells):
                bits = generator.getrandbits(50)
                module = 2**59 + (bits >> 20) % (cells // 52)
                file.write(f"{module},{i},{bits & 255},{bits >> 8 & 1023},0,0.0041\n")
        began = time.perf_counter()
        output_of(
            "sh",
            "-c",
            '"$@" 2>&1 | grep -q "has no module"',
            "-",
            KILN,
            "bench",
            "memory.ccl",
            f"-ainput={path}",
            "-acells=9999",
        )
        return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--devices", nargs="+", default=["cpu", "opencl:0", "sycl:0"])
    options = parser.parse_args()
    met = labelling(options.rounds)
    for device in options.devices:
        met &= reduction(device, options.rounds)
    small, large = seconds_to_read(2_000_000), seconds_to_read(20_000_000)
    print(
        f"reading a CSV: 2 million cells in {small:.2f} s, target 1 s; 20 million in {large:.2f} s"
    )
    return 0 if met and small <= 1 and large <= 15 * small else 1


if __name__ == "__main__":
    sys.exit(main())
