"""Under a real Slurm of one node on loopback, Open MPI's mpirun, and ReFrame."""

import getpass
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import CPUS, KILN, ROOT, Run, needs, record, strict
from test_cuda import needs_headers, node

pytestmark = needs("/usr/sbin/slurmd", "mpirun")
EXAMPLES = ROOT / "examples/cluster"
HOST = socket.gethostname().split(".")[0]
BURN = ["burn", "-cgemm,200", "-d1.2", "--format=jsonl"]
MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "oob_tcp_if_include",
    "lo",
    "-n",
    "2",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": folder / "slurm.conf", "KILN": KILN}
        self.prolog = folder / "prolog"
        self.set_prolog("true")
        (folder / "slurm.conf").write_text(f"""
ClusterName=kiln
SlurmctldHost={HOST}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={getpass.getuser()}
SlurmdUser={getpass.getuser()}
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
Prolog={self.prolog}
NodeName={HOST} NodeAddr=127.0.0.1 CPUs={len(CPUS)} RealMemory=1000
PartitionName=all Nodes={HOST} Default=YES State=UP
""")
        self.daemons = [
            Run("-D", program=f"/usr/sbin/{name}", env=self.env, stdout=log, stderr=log)
            for name in ("slurmctld", "slurmd")
            for log in [(folder / f"{name}.log").open("w")]
        ]

    def set_prolog(self, command):
        self.prolog.write_text(
            f"#!/bin/sh\nSLURM_CONF={self.env['SLURM_CONF']} KILN={KILN} {command}\n"
        )
        self.prolog.chmod(0o755)

    def start(self, program, *arguments, env=None, **options):
        return Run(*arguments, program=program, env=self.env | (env or {}), **options)

    def run(self, *words, status=0, **options):
        return self.start(*words, **options).wait(status)

    def node(self):
        return self.run("sinfo", "-h", "-N", "-o", "%T %E", status=None).out.strip()


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    cluster = Slurm(tmp_path_factory.mktemp("slurm"))
    try:
        wait_until(lambda: cluster.node().startswith("idle"))
        yield cluster
    finally:
        for daemon in reversed(cluster.daemons):
            daemon.process.terminate()
            daemon.wait()


def check_ranks(run, folder):
    """Every line is whole, each core is loaded once, and each rank has a file of its own."""
    assert sorted(line["rank"] for line in run.lines("run")) == [0, 1]
    assert [line["status"] for line in run.lines("verdict")] == ["pass", "pass"]
    cpus = [cpu for line in run.lines("run") for cpu in line["devices"][0]["cpus"]]
    assert len(cpus) == len(set(cpus)) >= 2
    files = sorted(folder.iterdir())
    assert [strict(path.read_text())[-1]["type"] for path in files] == ["verdict"] * 2
    assert record("fleet", folder, status=None).one("node")["status"] in ("ok", "slow")
    files[0].unlink()
    assert record("fleet", folder, status=1).one("node")["status"] == "unfinished"


@pytest.mark.parametrize("binding", ["none", "threads"])
def test_srun(slurm, binding, tmp_path):
    launcher = ["srun", "--exclusive", "--kill-on-bad-exit=0", "-n2", f"--cpu-bind={binding}"]
    check_ranks(slurm.run(*launcher, KILN, *BURN, "-o", tmp_path / "run.jsonl"), tmp_path)


@pytest.mark.parametrize("binding", ["none", "hwthread"])
def test_mpirun(binding, tmp_path):
    launcher = [*MPIRUN, "--use-hwthread-cpus", "--bind-to", binding]
    check_ranks(Run(*BURN, "-o", tmp_path, before=launcher).wait(0), tmp_path)


@needs_headers
def test_ranks_share_the_cards_out(slurm):
    burn = [KILN, "burn", "-gstream,20000", "--device=cuda", "-d0.2", "--format=jsonl"]
    for launcher in (["srun", "-n2"], MPIRUN):
        run = slurm.run(*launcher, *burn, env=node(DOUBLE_CARDS=4))
        cards = [[device["uuid"] for device in line["devices"]] for line in run.lines("run")]
        assert [len(own) for own in cards] == [2, 2] and len({*cards[0], *cards[1]}) == 4


def test_long_lines_of_ranks_stay_whole(slurm):
    bench = [KILN, "bench", "stream.copy", "--device=cpu", "-an=[100:4000:100]", "--max-time=0.015"]
    for launcher in (["srun", "-n2"], MPIRUN):
        assert len(slurm.run(*launcher, *bench, "--format=jsonl").lines("result")) == 160


@pytest.mark.parametrize(("signal", "last"), [([], "verdict"), (["--signal=KILL"], None)])
def test_scancel_leaves_a_readable_record(slurm, signal, last, tmp_path):
    run = slurm.start("srun", "-n2", KILN, "burn", "-cgemm,200", "-d60", "-o", tmp_path)
    wait_until(lambda: sum('"sample"' in path.read_text() for path in tmp_path.iterdir()) == 2)
    job = strict(next(tmp_path.iterdir()).read_text().splitlines()[0])[0]["job"]
    slurm.run("scancel", *signal, job)
    assert run.wait().status != 0
    lines = record("report", tmp_path)
    assert len(lines.lines("run")) == 2 and lines.lines("sample")
    assert all(line["status"] == "interrupted" for line in lines.lines("verdict"))
    assert last is None or len(lines.lines("verdict")) == 2
    assert record("fleet", tmp_path, status=1).one("node")["status"] == "unfinished"


@pytest.mark.parametrize(("work", "status"), [("-cgemm,200", 0), ("-cstream,999999999999", 1)])
def test_the_acceptance_script(slurm, work, status, tmp_path):
    slurm.start("sbatch", EXAMPLES / "acceptance.sbatch", work, "-d0.3", cwd=tmp_path).wait(0)
    wait_until(lambda: slurm.run("squeue", "-h").out == "")
    [runs] = tmp_path.glob("kiln-*")
    assert (runs / "bad-nodes.txt").read_text() == (HOST + "\n") * status
    assert ('<h1 class="fail">' in (runs / "fleet.html").read_text()) == status
    state = slurm.run("scontrol", "show", "job", runs.name.split("-")[1]).out
    assert f"ExitCode={status}:0" in state


def test_the_health_check_drains_and_keeps_a_reason(slurm):
    def as_prolog(options):
        slurm.set_prolog(f"KILN_OPTIONS='--device=cpu -d0.4 {options}' {EXAMPLES}/health-check")

    as_prolog("")
    slurm.run("srun", "true")
    as_prolog("--inject=flip")
    assert slurm.run("srun", "true", status=None).status != 0
    wait_until(lambda: slurm.node().startswith("drained kiln: FAULT (wrong) on cpu"))
    slurm.run("scontrol", "update", f"NodeName={HOST}", "State=DRAIN", "Reason=fan ordered")
    for options, status in (("--inject=flip", 1), ("", 0)):
        as_prolog(options)
        slurm.run("env", "-i", slurm.prolog, status=status)
        assert slurm.node() == "drained fan ordered"
    slurm.set_prolog("true")
    slurm.run("scontrol", "update", f"NodeName={HOST}", "State=RESUME")


@pytest.mark.parametrize(("drill", "status"), [("", 0), ("--inject=flip", 1)])
def test_reframe(drill, status, tmp_path):
    settings = [f"-Skiln={KILN}", "-Sduration=0.3", f"-Soptions=-cgemm,200 {drill}"]
    command = [Path(sys.executable).parent / "reframe", "-c", EXAMPLES / "reframe_check.py", "-r"]
    done = subprocess.run(
        [*command, *settings],
        cwd=tmp_path,
        env={**os.environ, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout
    assert ("sanity error: kiln: " if status else "cpu_burn.gemm_f64") in done.stdout
