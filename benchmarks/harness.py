"""kiln's harness beside Google Benchmark's defaults: time to finish, spread and overhead."""

import json
import statistics
import sys
import time
from collections.abc import Callable

from compare import BUILD, output_of

RUNS = 5


def kiln_times(name: str = "spin") -> list[float]:
    text = output_of(BUILD / "benchmarks/spin_kiln", name, "--device", "cpu", "--format", "jsonl")
    results = [line for line in map(json.loads, text.splitlines()) if line["type"] == "result"]
    return sorted(result["seconds"]["median"] for result in results)


def google_times() -> list[float]:
    text = output_of(BUILD / "benchmarks/spin_google", "--benchmark_format=json")
    return [1e-9 * row["real_time"] for row in json.loads(text)["benchmarks"]]


def main() -> int:
    harnesses: dict[str, Callable[[], list[float]]] = {"kiln": kiln_times, "google": google_times}
    seconds: dict[str, list[float]] = {name: [] for name in harnesses}
    times: dict[str, list[list[float]]] = {name: [] for name in harnesses}
    for _ in range(RUNS):
        for name, run in harnesses.items():
            began = time.monotonic()
            times[name].append(run())
            seconds[name].append(time.monotonic() - began)
    took = {name: statistics.median(values) for name, values in seconds.items()}
    spread = {
        name: statistics.mean(
            statistics.stdev(case) / statistics.mean(case) for case in zip(*runs, strict=True)
        )
        for name, runs in times.items()
    }
    [overhead] = kiln_times("empty")
    print(f"30 cases: {took['kiln']:.1f} s against {took['google']:.1f} s, target at most half")
    print(
        f"spread between runs: {spread['kiln']:.2%} against {spread['google']:.2%}, target no more"
    )
    print(f"an empty iteration: {1e9 * overhead:.2f} ns, target under 1 ns")
    met = took["kiln"] <= took["google"] / 2 and spread["kiln"] <= spread["google"]
    return 0 if met and overhead < 1e-9 else 1


if __name__ == "__main__":
    sys.exit(main())
