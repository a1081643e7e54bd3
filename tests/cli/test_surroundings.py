"""Nodes that are unlike a developer's machine."""

import resource
import signal
import subprocess

import pytest
from harness import KILN, QUICK, kiln, needs, record, start, strict

ONCE = ["--samples=1", "--warmup=0", "--no-roofs"]


def limited(which, amount):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(which, (amount, amount))

    return limit


def test_a_disk_that_fills_up_is_no_pass_and_leaves_a_record_that_opens(tmp_path):
    path = tmp_path / "run.jsonl"
    full = limited(resource.RLIMIT_FSIZE, len(record(*QUICK).out.splitlines()[0]) + 250)
    assert "cannot write the record" in kiln(*QUICK, "-o", path, preexec_fn=full, status=3).err
    assert "UNFINISHED" in kiln("report", path).out


@pytest.mark.parametrize("command", ["report", "fleet", "compare"])
def test_a_full_disk_under_stdout(command, tmp_path):
    kiln(*QUICK, "-o", tmp_path / "run.jsonl")
    paths = [tmp_path] * (2 if command == "compare" else 1)
    with open("/dev/full", "w") as full:
        assert "No space left" in kiln(command, *paths, stdout=full, status=3).err


def test_a_home_that_cannot_be_written(tmp_path):
    env = {"HOME": "/proc/nothing", "XDG_CACHE_HOME": "", "TMPDIR": tmp_path}
    kiln("bench", "latency.launch", "--device=opencl", *ONCE, env=env)


@needs("localedef")
def test_a_locale_with_decimal_commas(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de"], check=True)
    env = {"LOCPATH": tmp_path, "LC_ALL": "de"}
    assert kiln("%.1f", "1", program="printf", env=env).out == "1,0"
    run = kiln("burn", "-cgemm,200", "-d", "0.25", "-b", "-o", tmp_path / "run.jsonl", env=env)
    assert " 0.3 seconds" in run.out or " 0.2 seconds" in run.out
    assert strict((tmp_path / "run.jsonl").read_text())[-1]["status"] == "pass"
    kiln(
        "bench",
        "tensor.transform",
        "-aop=gelu",
        "-ashape=99",
        "--device=cpu,opencl",
        *ONCE,
        env=env,
    )


def test_a_limit_on_the_address_space_shrinks_defaults_and_blames_no_hardware():
    small = limited(resource.RLIMIT_AS, 1 << 30)
    result = record("burn", "-cstream", "-d", "0.3", preexec_fn=small).one("result")
    assert result["counters"]["array_bytes"] < 1 << 30
    cases = ["tensor.copy", "memory.reduce", "-ashape=256Mi", "-abytes=2Gi", "--device=cpu"]
    assert record("bench", *cases, preexec_fn=small, status=3).lines("fault") == []
    assert record("check", "-d", "0.5", preexec_fn=small).lines("fault") == []


def test_two_checks_at_once(tmp_path):
    runs = [start("check", "-d", "1", "-o", tmp_path) for _ in range(2)]
    assert {run.wait(0).out for run in runs} == {path.read_text() for path in tmp_path.iterdir()}


@needs("qemu-x86_64")
@pytest.mark.skipif(KILN.read_bytes()[18] != 62, reason="needs a build for x86-64")
@pytest.mark.parametrize(
    ("processor", "isa"), [("Haswell", "avx2"), ("Westmere", "sse4"), ("qemu64", "generic")]
)
def test_older_processors(processor, isa):
    emulator = f"qemu-x86_64 -cpu {processor}"
    options = {"before": emulator.split(), "env": {"KILN_WORKER_PREFIX": emulator}}
    run = record("burn", "-cgemm,40", "-d", "0.5", **options)
    assert run.one("run")["devices"][0]["versions"]["isa"] == isa
    cases = "stream blas.gemm tensor.transform memory.reduce"
    cases += " -an=70 -acopy=no -ashape=70 -atype=f16,f32 -abytes=4Ki"
    record("bench", *cases.split(), "--device=cpu", *ONCE, **options)
