"""`fleet` on made-up nodes, of which 20 are 10% slow: its time, its memory and its page."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import KILN
from fleet_records import node, scale, write


def measured(output: Path, *command: object) -> tuple[float, float]:
    """Seconds, and the most bytes held."""
    with output.open("w") as file:
        began = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], stdout=file, stderr=subprocess.DEVNULL
        )
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - began, 1024 * usage.ru_maxrss


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--samples", type=int, default=60)
    options = parser.parse_args()
    slow = {f"nid{i:06}" for i in random.Random(1).sample(range(options.nodes), 20)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Only the results differ between nodes, which keeps the making of them quick.
        samples = "".join(
            json.dumps(line) + "\n" for line in node("any", samples=options.samples)[1:-6]
        )
        for host in (f"nid{i:06}" for i in range(options.nodes)):
            lines = scale(
                node(host, samples=0), "cuda:2", "flops_per_second", 0.9 if host in slow else 1
            )
            path = write(folder / "runs" / f"{host}.jsonl", lines)
            path.write_text(path.read_text().replace("\n", "\n" + samples, 1))
        size = sum(path.stat().st_size for path in (folder / "runs").iterdir())
        seconds, held = measured(folder / "out", KILN, "fleet", folder / "runs", "--format=jsonl")
        nodes = map(json.loads, (folder / "out").read_text().splitlines()[:-1])
        found = {line["host"] for line in nodes if line["status"] != "ok"}
        page = folder / "fleet.html"
        measured(page, KILN, "fleet", folder / "runs", "--format=html")
        browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={folder}/profile"]
        opening, _ = measured(folder / "out", *browser, f"--screenshot={folder}/page.png", page)
        page_size = page.stat().st_size
    tens = options.nodes / 10_000
    print(f"{options.nodes} nodes, {size / 1e6:.0f} MB of records")
    print(f"{seconds:.2f} s, target {3 * tens:g}; {held / 1e6:.0f} MB, target {300 * tens:g}")
    print(f"{len(found & slow)} of 20 slow nodes found, and {len(found - slow)} others")
    print(f"page: {page_size / 1e6:.2f} MB, target 5; {opening:.2f} s to open it, target 2")
    fits = seconds <= 3 * tens and held <= 300e6 * tens and page_size < 5e6 and opening <= 2
    return 0 if fits and found == slow else 1


if __name__ == "__main__":
    sys.exit(main())
