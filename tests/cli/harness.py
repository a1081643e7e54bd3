"""Runs the built program as a user does."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KILN_BUILD", ROOT / "build"))
KILN = BUILD / "bin" / "kiln"
CPUS = sorted(os.sched_getaffinity(0))
QUICK = ["burn", "-cgemm,200", "-d", "0.2"]
# The tests may themselves be running inside a job.
INHERITED = ("OMP_", "SLURM", "OMPI_", "PMI", "MPI_", "PALS_", "CUDA_VISIBLE")


def strict(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in text.splitlines()]


class Run:
    def __init__(self, *arguments, env=None, before=(), program=KILN, **options):
        own = {k: v for k, v in os.environ.items() if not k.startswith(INHERITED)}
        self.began = time.monotonic()
        self.process = subprocess.Popen(
            [str(word) for word in (*before, program, *arguments)],
            env={**own, **{k: str(v) for k, v in (env or {}).items()}},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )
        self.out = ""

    def wait(self, status=None):
        try:
            out, self.err = self.process.communicate(timeout=120)
        finally:
            self.process.kill()
        self.out += out or ""
        self.seconds = time.monotonic() - self.began
        self.status = self.process.returncode
        assert "Sanitizer" not in (self.err or ""), self.err
        assert "runtime error" not in (self.err or ""), self.err
        assert status in (None, self.status), f"exit {self.status}\n{self.out}\n{self.err}"
        return self

    def until(self, kind):
        """Reads stdout, unbuffered, up to the first record line of this type."""
        while f'"type":"{kind}"' not in self.out or not self.out.endswith("\n"):
            chunk = os.read(self.process.stdout.fileno(), 65536)
            assert chunk, self.out
            self.out += chunk.decode()
        return self

    def workers(self):
        pid = self.process.pid
        return [int(c) for c in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def lines(self, kind):
        return [line for line in strict(self.out) if line["type"] == kind]

    def one(self, kind):
        [line] = self.lines(kind)
        return line


def kiln(*arguments, status=0, **options):
    return Run(*arguments, **options).wait(status)


def start(*arguments, **options):
    return Run(*arguments, "--format", "jsonl", **options)


def record(*arguments, status=0, **options):
    return start(*arguments, **options).wait(status)


def needs(*programs):
    """Skips a test for lack of a program, except where test.sh was able to install them all."""
    absent = [
        str(program)
        for program in programs
        if not (shutil.which(program) or Path(program).is_file())
    ]
    skips = absent and not os.environ.get("KILN_TEST_NO_SKIPS")
    return pytest.mark.skipif(bool(skips), reason=f"needs {', '.join(absent)}")


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(str(text))
    return root


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False
