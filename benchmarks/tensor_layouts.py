"""Cheap tensor operations far larger than the cache, as a share of the like stream loop's rate."""

import argparse
import sys

from compare import kiln_results, report

# The benchmark, its axes, and whether it transposes. Each has about 2^26 elements.
CASES = [
    ("scalar", "shape=64Mi", False),
    ("transform", "shape=64Mi op=relu", False),
    ("pairwise", "shape=64Mi", False),
    ("pairwise", "shape=128Mi type=f16", False),
    ("pairwise", "shape=64Mi inplace=yes", False),
    ("broadcast", "shape=22000001x3 axis=0", False),
    ("broadcast", "shape=22000001x3 axis=1", False),
    ("broadcast", "shape=65536x1023 axis=0", False),
    ("broadcast", "shape=65536x1023 axis=1", False),
    ("broadcast", "shape=334x64x56x56 axis=1", False),
    ("broadcast", "shape=334x64x56x56 axis=1 order=l", False),
    ("broadcast", "shape=37x41x43x23x45 axis=1+3", False),
    ("reduce", "shape=64Mi axis=all", False),
    ("reduce", "shape=22000001x3 axis=0", False),
    ("reduce", "shape=22000001x3 axis=1", False),
    ("reduce", "shape=1Mix64 axis=0", False),
    ("reduce", "shape=1Mix64 axis=1", False),
    ("reduce", "shape=8191x8191 axis=0", False),
    ("reduce", "shape=8191x8191 axis=1 op=max", False),
    ("reduce", "shape=334x64x56x56 axis=0+2+3", False),
    ("reduce", "shape=700001x8x12 axis=1", False),
    ("reduce", "shape=80001x8x100 axis=1", False),
    ("reduce", "shape=2x5800x5800 axis=0 order=c/c/f", True),
    ("copy", "shape=8192x8192 order=c/f", True),
    ("copy", "shape=7001x9001 order=f/c", True),
    ("copy", "shape=5001x6007 order=f/c type=f64", True),
    ("copy", "shape=10001x12007 order=f/c type=f16", True),
    ("copy", "shape=8Mix8 order=c/f", True),
    ("copy", "shape=444x3x224x224 order=c/l", True),
    ("copy", "shape=444x3x224x224 order=l/c", True),
    ("copy", "shape=334x64x56x56 order=c/l", True),
    ("copy", "shape=91x90x89x92 order=c/f", True),
    ("pairwise", "shape=8000x8000 order=c/f/c", True),
    ("pairwise", "shape=8Mix8 order=c/c/f", True),
]
LIKE = {"pairwise": "stream.triad", "reduce": "stream.dot"}
OP = {"reduce": "sum", "copy": "copy"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="cases whose title has this")
    options = parser.parse_args()
    common = ["--device", options.device, "--no-roofs", "--max-time", 0.1]
    met = True
    for family, text, transposes in CASES:
        if options.only not in f"{family} {text}":
            continue
        axes = {"op": OP.get(family, "add")} | dict(axis.split("=") for axis in text.split())
        kind = axes.setdefault("type", "f32")
        axes |= {"type": f"{kind},f32", "n": "64Mi"}
        names = [f"tensor.{family}", LIKE.get(family, "stream.copy")]
        ours, stream = [], []
        # In one run, since a shared machine's bandwidth changes from each to the next.
        for _ in range(options.rounds):
            results = kiln_results(
                "bench", *names, *common, *(f"-a{a}={v}" for a, v in axes.items())
            )
            rates = {(r["name"], r["params"]["type"]): r["bytes_per_second"] for r in results}
            ours.append(rates[names[0], kind])
            stream.append(rates[names[1], "f32"])
        met &= report(f"{family} {text}", ours, stream, 0.5 if transposes else 0.8)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
