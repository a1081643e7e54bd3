"""Made-up records of a node with a CPU and four cards, for benchmarks and tests of `fleet`."""

import json
import random
from pathlib import Path
from typing import Any

Lines = list[dict[str, Any]]


def node(host: str, *, samples: int = 2, noise: float = 0.01, **run: Any) -> Lines:
    """Its lines: the run, the samples, a result for each device, and the verdict."""
    generator = random.Random(f"{host} {run}")
    cpu = {
        "id": "cpu",
        "backend": "cpu",
        "name": "Made-up CPU",
        "cpus": [*range(64)],
        "memory_bytes": 512e9,
    }
    cards = [
        {
            "id": f"cuda:{i}",
            "backend": "cuda",
            "name": "Made-up GPU",
            "uuid": f"GPU-{host}-{i}",
            "memory_bytes": 80e9,
            "versions": {"driver": "570.1"},
        }
        for i in range(4)
    ]
    devices: Lines = [cpu, *cards]
    first = {
        "type": "run",
        "format": 1,
        "version": "0.1.0",
        "command": "kiln burn -d 60",
        "host": host,
    }
    lines: Lines = [
        {**first, "started": "2027-01-01T12:00:00Z", "seed": 1, "devices": devices, **run}
    ]
    results = []
    for device in devices:
        rate = (3e12 if device is cpu else 50e12) * generator.gauss(1, noise)
        hottest = generator.gauss(70, 2)
        common = {"device": device["id"], "name": "burn.gemm"}
        for second in range(1, samples + 1):
            sensors = {
                "power_watts": round((350 if device is cpu else 680) * generator.gauss(1, 0.01), 1),
                "temperature_celsius": round(hottest - 30 * 0.9**second, 1),
                "clock_hertz": 1.7e9,
            }
            lines.append(
                {
                    "type": "sample",
                    **common,
                    "at": second,
                    "flops_per_second": rate * generator.gauss(1, 0.004),
                    **sensors,
                }
            )
        params = {"n": 4000, "type": "f64"}
        results.append(
            {
                "type": "result",
                **common,
                "params": params,
                "status": "ok",
                "verified": True,
                "flops_per_second": rate,
            }
        )
    return [*lines, *results, {"type": "verdict", "status": "pass", "warnings": []}]


def scale(lines: Lines, device: str, field: str, factor: float) -> Lines:
    for line in lines:
        if line.get("device") == device and field in line:
            line[field] *= factor
    return lines


def write(path: Path, lines: Lines) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
