import os
import pty
import re
import shlex
import shutil
import socket

import pytest
from harness import BUILD, CPUS, QUICK, Run, kiln, record, start, write_tree

HOST = socket.gethostname()
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def test_check_runs_every_workload_and_says_what_it_covered():
    run = record(env={"OMP_NUM_THREADS": 1})
    results = [r for r in run.lines("result") if r["device"] == "cpu"]
    assert [(r["name"], r["params"].get("type")) for r in results] == [
        ("burn.gemm", "f64"),
        ("burn.gemm", "f32"),
        ("burn.stream", "f64"),
        ("burn.memory", None),
    ]
    for result in results:
        assert result["verified"]
        assert len(result["cpu_work"]) == len(CPUS) and min(result["cpu_work"]) > 0
    assert 0 < results[-1]["counters"]["covered_share"] <= 0.5
    assert run.one("run")["devices"][0]["cpus"] == CPUS
    assert run.one("verdict")["status"] == "pass"


@pytest.mark.sanitized
@pytest.mark.parametrize("work", ["gemm,1", "gemm,211", "stream,1", "stream,500009", "memory,1"])
def test_a_rate_is_verified_work_over_wall_time(work):
    result = record("burn", "-c", work, "-d", "0.3").one("result")
    counters = result["counters"]
    rate = result.get("flops_per_second") or result["bytes_per_second"]
    assert rate == pytest.approx(counters["verified_work"] / counters["wall_seconds"])
    assert counters["verified_work"] == pytest.approx(sum(result["cpu_work"]))
    assert 0 < result["seconds"]["min"] <= result["seconds"]["median"] <= result["seconds"]["max"]


@pytest.mark.parametrize("form", [["-cgemm,500"], ["-c", "gemm,500"], ["--cpu=gemm,500"]])
def test_batch_lines_are_node_burns(form):
    run = kiln("burn", *form, "-d", "0.3s", "-b", env={"LC_ALL": "de_DE.UTF-8"})
    number = r"[ \d]{5}\.\d\d GFlops, [ \d]{6}\.\d seconds,    0\.006 Gbytes"
    assert re.match(rf"{HOST}:cpu [ \d]{{6}} iterations, {number}, cpu PASS\n", run.out)
    assert (run.out + run.err).count(f"{HOST}:cpu") == 1


def test_a_failed_device_shows_a_rate_of_zero():
    run = kiln("burn", "-cstream,1000", "-d", "0.2", "-b", "--inject", "flip", status=1)
    assert re.match(r".* iterations,     0\.00 GB/s, +\d\.\d seconds, cpu FAIL\n", run.out)
    assert (run.out + run.err).count(f"{HOST}:cpu") == 1


@pytest.mark.sanitized
@pytest.mark.parametrize("work", ["gemm,150", "stream,100000", "memory,1"])
@pytest.mark.parametrize("kind", ["flip", "stuck", "nan", "skip"])
def test_a_drill_fails_and_names_the_cpu(work, kind):
    run = record("burn", "-c", work, "-d", "0.3", "--inject", f"{kind},cpu={CPUS[-1]}", status=1)
    faults = run.lines("fault")
    assert 1 <= len(faults) <= 4
    assert {(f["kind"], f["cpu"]) for f in faults} == {("wrong", CPUS[-1])}
    assert int(faults[0]["expected"], 16) ^ int(faults[0]["got"], 16) == int(faults[0]["xor"], 16)
    result = run.one("result")
    assert result["status"] == "failed" and not result["verified"]
    assert not any(key.endswith("_per_second") for key in result)
    assert run.one("run")["inject"].startswith(kind)


def test_the_replay_command_repeats_the_fault():
    alone = ["taskset", "-c", CPUS[0]]
    fault = record(*QUICK, "--inject", "stuck", status=1, before=alone).lines("fault")[0]
    again = record(*shlex.split(fault["replay"])[1:], status=1, before=alone).lines("fault")[0]
    assert {**again, "at": 0} == {**fault, "at": 0}


@two_cpus
def test_a_core_far_below_its_siblings_is_slow():
    run = record("burn", "-cgemm,500", "-d", 2, "--inject", f"slow,cpu={CPUS[1]}", status=1)
    assert (run.one("fault")["kind"], run.one("fault")["cpu"]) == ("slow", CPUS[1])


@two_cpus
def test_a_core_that_another_process_keeps_busy_is_not():
    busy = Run("-c", "while :; do :; done", program="sh", before=["taskset", "-c", CPUS[0]])
    try:
        work = record("burn", "-cgemm,500", "-d", "1").one("result")["cpu_work"]
    finally:
        busy.process.kill()
    assert work[0] < 0.8 * work[1]


@two_cpus
def test_threads_are_pinned_within_the_affinity_mask():
    run = start("burn", "-cgemm,200", "-d", "1.5").until("sample")
    tasks = [t for worker in run.workers() for t in os.listdir(f"/proc/{worker}/task")]
    masks = [os.sched_getaffinity(int(task)) for task in tasks]
    assert sorted(min(mask) for mask in masks if len(mask) == 1) == CPUS
    run.wait(0)
    masked = record(*QUICK, before=["taskset", "-c", CPUS[-1]])
    assert masked.one("run")["devices"][0]["cpus"] == CPUS[-1:]


@two_cpus
def test_omp_num_threads_lowers_the_load_and_says_so():
    run = record(*QUICK, env={"OMP_NUM_THREADS": 1})
    assert len(run.one("run")["devices"][0]["cpus"]) == 1
    assert "OMP_NUM_THREADS" in run.one("verdict")["warnings"][0]


@pytest.mark.parametrize("work", ["gemm,600", "stream,3000000", "memory,1"])
def test_two_sockets_with_256_threads(work):
    machine = "pack:2 numa:2(indexes=0,2,4,6) l3:1 l2:32 core:1 pu:2"
    run = record("burn", "-c", work, "-d", "0.5", env={"HWLOC_SYNTHETIC": machine})
    assert run.one("run")["devices"][0]["cpus"] == list(range(256))
    assert min(run.one("result")["cpu_work"]) > 0


def test_cpus_with_high_and_sparse_numbers_all_work():
    run = record(*QUICK, env={"HWLOC_SYNTHETIC": "core:3 pu:1(indexes=2000,7,1100)"})
    assert run.one("run")["devices"][0]["cpus"] == [7, 1100, 2000]
    assert min(run.one("result")["cpu_work"]) > 0


def limited_root(folder, memory, cpus):
    files = {
        "proc/meminfo": "MemTotal: 20000000 kB\nMemAvailable: 20000000 kB\n",
        "proc/self/cgroup": "0::/job\n",
        "proc/self/mountinfo": "1 0 0:1 / /cg rw - cgroup2 cgroup2 rw\n",
        "cg/job/memory.max": memory,
        "cg/job/cpu.max": f"{cpus * 100000} 100000",
    }
    return {"KILN_SYSTEM_ROOT": write_tree(folder, files)}


def test_default_sizes_and_threads_follow_the_cgroup(tmp_path):
    run = record("burn", "-call", "-d", "0.4", env=limited_root(tmp_path, 200_000_000, 1))
    assert len(run.one("run")["devices"][0]["cpus"]) == 1
    for result in run.lines("result"):
        assert result["counters"]["array_bytes"] < 160_000_000
    assert "shrunk" in run.lines("result")[0]["notes"][0]


@pytest.mark.parametrize("work", ["gemm,900000", "stream,99999999999999", "gemm,4294967297"])
def test_a_size_that_does_not_fit_is_refused(work):
    run = record("burn", "-c", work, status=3)
    assert re.search(r"needs \d+ bytes .* and \d+ .* are free", run.err)
    assert run.one("verdict")["status"] == "untested"


@pytest.mark.parametrize(
    "arguments",
    [
        "-cnone",
        "--device cpu -ggemm",
        "--device cuda:99",
        "--device name:nothing",
        "-cgemm --type f16",
    ],
)
def test_no_work_is_never_a_pass(arguments):
    assert record("burn", *arguments.split(), status=3).one("verdict")["reason"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "arguments",
    [
        "-cgemm,0",
        "-cgemm,-1",
        "-cgemm,abc",
        "-cgemm,",
        "-cgemm,1e3",
        "-cgemm,99999999999999999999",
        "-cfoo",
        "-clink",
        "-cmemory,101",
        "-call,5",
        "-d 0",
        "-d nan",
        "-d inf",
        "-d -1",
        "-d 5x",
        "-d 1,5",
        "--type f128",
        "--seed -1",
        "--format xml",
        "--tolerance 100",
        "--inject frob",
        "--inject flip,cpu=x",
        "--inject flip,cpu=99999",
        "--device gpu",
        "--frob",
        "-b --format jsonl",
        "--expect /nonexistent",
        "-cstream --type f16",
        "extra",
    ],
)
def test_a_bad_value_gets_one_line_and_replaces_no_file(arguments, tmp_path):
    kept = write_tree(tmp_path, {"kept": "old"}) / "kept"
    run = kiln("burn", *arguments.split(), "-o", kept, status=2)
    assert run.out == "" and len(run.err.splitlines()) == 1
    assert kept.read_text() == "old"


def test_every_instruction_set_can_be_chosen():
    names = kiln(*QUICK, env={"KILN_ISA": "none"}, status=3).err.split("processor's: ")[1]
    for name in names.split("\n")[0].split(", "):
        run = record(*QUICK, env={"KILN_ISA": name})
        assert run.one("run")["devices"][0]["versions"]["isa"] == name


def test_it_runs_after_a_move_through_a_symlink_with_no_environment(tmp_path):
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, tmp_path / "moved" / folder)
    (tmp_path / "link").symlink_to(tmp_path / "moved/bin/kiln")
    assert str(tmp_path) in kiln(tmp_path / "moved/bin/kiln", program="ldd").out
    assert "PASS" in kiln(*QUICK, program=tmp_path / "link", before=["env", "-i"], cwd="/").out


def test_a_terminal_gets_a_bar_and_a_log_gets_plain_lines():
    ours, theirs = pty.openpty()
    live = Run("burn", "-cgemm,200", "-d", "1", stderr=theirs, env={"TERM": "xterm"}).wait(0)
    shown = os.read(ours, 65536).decode()
    assert re.search(r"\[#+\.+\] +\d+%", shown) and "\x1b[" in shown
    assert re.search(r"cpu .* GFLOP/s +\d+% of peak  0 errors", shown)
    logged = kiln("burn", "-cgemm,200", "-d", "5.5")
    assert "\x1b" not in logged.err + logged.out + live.out
    assert len(logged.err.splitlines()) == 1 and "of peak" in logged.err


def test_help_has_examples():
    for command in ([], ["check"], ["burn"]):
        assert "Examples:" in kiln(*command, "--help").out
