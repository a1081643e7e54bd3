"""Whether the verdict can be trusted: false alarms, the time of a check, and memory over a burn."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from compare import KILN


def false_alarms(count: int) -> bool:
    alarms = 0
    longest = 0.0
    for index in range(count):
        # Every other check has a busy process beside it, free to move or held to one CPU.
        cpu = str(min(os.sched_getaffinity(0)))
        place = ["taskset", "-c", cpu] if index % 4 == 3 else []
        busy = subprocess.Popen([*place, "sh", "-c", "while :; do :; done" if index % 2 else ":"])
        began = time.monotonic()
        check = subprocess.run([KILN, "check"], capture_output=True, text=True, check=False)
        longest = max(longest, time.monotonic() - began)
        busy.kill()
        busy.wait()
        if check.returncode != 0:
            alarms += 1
            print(check.stdout, flush=True)
    print(f"{alarms} false alarms in {count} checks, target none")
    print(f"the longest check took {longest:.1f} s, target at most 10 s")
    return alarms == 0 and longest <= 10


def resident_bytes(pid: int) -> int:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(resident_bytes(int(c)) for c in children)


def memory_use(work: str, seconds: int) -> bool:
    command = [str(KILN), "burn", "-c", work, "-d", str(seconds), "--format", "jsonl"]
    sizes: list[int] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as burn:
        for line in map(json.loads, burn.stdout or []):
            if line["type"] == "sample" and len(sizes) < seconds - 2:
                sizes.append(resident_bytes(burn.pid))
            if line["type"] == "result":
                arrays = line["counters"]["array_bytes"]
    beyond = max(sizes) / arrays - 1
    growth = sizes[-1] / sizes[len(sizes) // 10] - 1
    print(f"{work}: {beyond:.1%} beyond the arrays, target 10%; grew {growth:.2%} in {seconds} s")
    return burn.returncode == 0 and beyond <= 0.1 and growth < 0.01


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=600, help="of each burn")
    parser.add_argument("--work", nargs="*", default=["gemm", "stream", "memory"])
    options = parser.parse_args()
    met = [memory_use(work, options.seconds) for work in options.work]
    if options.checks:
        met.append(false_alarms(options.checks))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
