"""How often `compare` is wrong here: 500 cases of one build, and of that build slowed."""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import KILN, output_of

CASES = [
    "stream",
    "blas.add",
    "blas.dot",
    "tensor.scalar",
    "--device=cpu",
    "--no-roofs",
    "-atype=f32,f64",
    "-alayout=row",
    "-acopy=no",
    "-aop=add,pow,max,xlogy,mod",
    "-ashape[pow2]=[6:20]",
    "-an[pow2]=[6:22]",
    "-an=100,300,1000,3000,10000,30000,100000,300000",
]


def share_called(old: Path, new: Path, *statuses: str) -> float:
    command = [KILN, "compare", old, new, "--format=jsonl"]
    lines = subprocess.run([str(word) for word in command], capture_output=True).stdout.splitlines()
    return 100 * statistics.mean(json.loads(line)["status"] in statuses for line in lines[:-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seconds", default="0.05")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        *same, slowed = (Path(folder) / f"{i}.jsonl" for i in range(options.runs + 1))
        for path in (*same, slowed):
            drill = ["--inject=slow"] if path == slowed else []
            output_of(KILN, "bench", *CASES, "--max-time", options.seconds, "-o", path, *drill)
        false = [
            share_called(*pair, "faster", "slower") for pair in itertools.combinations(same, 2)
        ]
        caught = [share_called(path, slowed, "slower") for path in same]
    print("one build, called faster or slower:", *(f"{s:.1f}%" for s in false), "(target 1%)")
    print("30% slower, caught:", *(f"{s:.1f}%" for s in caught), "(target 95%)")
    return 0 if max(false) <= 1 and min(caught) >= 95 else 1


if __name__ == "__main__":
    sys.exit(main())
