import itertools
import json
import os
import socket

import pytest
from harness import CPUS, QUICK, ROOT, Run, kiln, record, start, strict


@pytest.fixture(scope="module")
def good():
    return strict(record(*QUICK).out)


def baseline(folder, lines, faster=1.0, **changes):
    path = folder / "good.jsonl"
    with path.open("w") as file:
        for line in lines:
            line = {**line, **changes.get(line["type"], {})}
            if line["type"] == "result":
                line["flops_per_second"] *= faster
            print(json.dumps(line), file=file)
    return path


@pytest.mark.sanitized
def test_the_file_is_what_stdout_shows_and_a_folder_gets_a_new_one(tmp_path):
    outputs = {record(*QUICK, "-o", f"{tmp_path}/a/b/").out for _ in range(2)}
    files = list((tmp_path / "a/b").iterdir())
    assert {file.read_text() for file in files} == outputs
    assert all(file.name.startswith(f"{socket.gethostname()}-r0-") for file in files)


def test_a_sample_comes_each_second():
    samples = record("burn", "-cgemm,300", "-d", "3.2").lines("sample")
    assert len(samples) == 3 and all(sample["flops_per_second"] > 0 for sample in samples)


@pytest.mark.parametrize("path", ["/dev/full", "/proc/nothing/run.jsonl"])
def test_a_record_that_cannot_be_written_is_no_pass(path):
    run = kiln(*QUICK, "-o", path, status=3)
    assert "cannot write the record" in run.err and "PASS" not in run.out


def test_a_closed_pipe_costs_neither_the_record_nor_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    kiln(*QUICK, "-o", tmp_path / "run.jsonl", stdout=writer, status=3)
    assert strict((tmp_path / "run.jsonl").read_text())[-1]["status"] == "pass"


def test_two_runs_never_share_a_file(tmp_path):
    first = start("burn", "-cgemm,200", "-d", "1", "-o", tmp_path / "run.jsonl").until("run")
    assert "another run" in kiln(*QUICK, "-o", tmp_path / "run.jsonl", status=3).err
    assert first.wait(0).out == (tmp_path / "run.jsonl").read_text()


@pytest.mark.sanitized
def test_a_node_is_held_to_its_baseline(tmp_path, good):
    record(*QUICK, "--expect", baseline(tmp_path, good, 0.1))
    slow = record(*QUICK, "--expect", baseline(tmp_path, good, 10), status=1)
    assert slow.one("fault")["kind"] == "slow" and slow.one("result")["status"] == "failed"
    record(*QUICK, "--expect", baseline(tmp_path, good, 10), "--tolerance", "99")


def test_a_device_of_the_baseline_that_is_absent_fails(tmp_path):
    lines = strict(record("check", "--device", "cpu", "-d", "0.2").out)
    lines[0]["devices"].append({"id": "cuda:0", "backend": "cuda", "name": "Gone", "uuid": "x"})
    results = [line for line in lines if line["type"] == "result"]
    lines.insert(1, {**results[0], "device": "cuda:0"})
    (tmp_path / "good").write_text("\n".join(map(json.dumps, lines)))
    check = ["check", "-d", "0.2", "--expect", tmp_path / "good", "--tolerance", "99"]
    assert record(*check, status=1).one("fault")["kind"] == "missing"
    record(*check, "--device", "cpu")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"run": {"inject": "slow"}}, "drill"),
        ({"verdict": {"status": "fail"}}, "failed"),
        ({"verdict": {"type": "other"}}, "unfinished"),
        ({"result": {"params": {"n": 201, "type": "f64"}}}, "matches nothing"),
        (
            {"run": {"devices": [{"id": "cpu", "backend": "cpu", "name": "Other"}]}},
            "matches nothing",
        ),
    ],
)
def test_an_unfit_baseline_is_refused(tmp_path, good, changes, cause):
    assert cause in kiln(*QUICK, "--expect", baseline(tmp_path, good, **changes), status=2).err


def test_the_output_never_replaces_the_baseline(tmp_path, good):
    path = baseline(tmp_path, good)
    before = path.read_text()
    (tmp_path / "link").symlink_to(path)
    kiln(*QUICK, "--expect", path, "-o", tmp_path / "link", status=2)
    assert path.read_text() == before


def test_devices_prints_a_run_line_and_why_a_backend_is_missing():
    line = record("devices").one("run")
    assert line["devices"][0]["id"] == "cpu" and line["format"] == 1
    backends = {entry["backend"] for entry in line["devices"] + line["unavailable"]}
    assert backends == {"cpu", "cuda", "opencl", "sycl"}
    assert all(entry["reason"] in kiln("devices").out for entry in line["unavailable"])


LAUNCHERS = {
    "slurm": lambda rank: {
        "SLURM_STEP_ID": 0,
        "SLURM_NODEID": 2,
        "SLURM_STEP_TASKS_PER_NODE": "3(x2),2",
        "SLURM_LOCALID": rank,
        "SLURM_PROCID": 6 + rank,
    },
    "open mpi": lambda rank: {
        "OMPI_COMM_WORLD_RANK": rank,
        "OMPI_COMM_WORLD_LOCAL_RANK": rank,
        "OMPI_COMM_WORLD_LOCAL_SIZE": 2,
    },
    "pmi": lambda rank: {"PMI_RANK": rank, "MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": 2},
}


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("bound", [False, True])
def test_ranks_load_each_core_once_and_keep_their_own_files(tmp_path, launcher, bound):
    ranks = [
        Run(
            *QUICK,
            "-o",
            tmp_path / "run.jsonl",
            env={**LAUNCHERS[launcher](rank), "SLURM_JOB_ID": os.getpid()},
            before=["taskset", "-c", CPUS[rank]] if bound else [],
        )
        for rank in range(2)
    ]
    assert not any("guess" in rank.wait(0).out for rank in ranks)
    runs = [strict(file.read_text())[0] for file in tmp_path.iterdir()]
    loaded = sorted(cpu for run in runs for cpu in run["devices"][0]["cpus"])
    assert len(runs) == 2 and loaded == (CPUS[:2] if bound else CPUS)


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_a_rank_whose_peer_never_comes_says_that_it_guessed():
    run = record(*QUICK, env=LAUNCHERS["pmi"](1))
    assert "guess" in run.one("verdict")["warnings"][0]


def test_a_batch_script_is_not_a_rank():
    env = {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_LOCALID": 0, "SLURM_TASKS_PER_NODE": 8}
    line = record("devices", env=env).one("run")
    assert (line["job"], line["local_ranks"], line["devices"][0]["cpus"]) == ("7", 1, CPUS)


def test_a_record_of_the_first_release_opens_whole():
    path = ROOT / "tests/records/format1.jsonl"
    assert strict(record("report", path).out) == sorted_as_reported(strict(path.read_text()))


def sorted_as_reported(lines):
    kinds = ["run", "sample", "fault", "result", "verdict"]
    runs = itertools.accumulate(line["type"] == "run" for line in lines)
    keyed = sorted(
        zip(runs, lines, strict=True), key=lambda one: (one[0], kinds.index(one[1]["type"]))
    )
    return [line for _, line in keyed]
