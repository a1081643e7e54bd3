import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from harness import BUILD, QUICK, kiln, needs, record, write_tree
from test_memory import write_event

BOTH = ["burn", "--device", "cpu,opencl:0", "-cgemm,300", "-ggemm,256", "-d", "1"]


def test_the_cpu_and_an_accelerator_burn_together():
    run = record(*BOTH)
    assert {r["device"] for r in run.lines("result") if r["verified"]} == {"cpu", "opencl:0"}
    first = {s["device"]: s["at"] for s in reversed(run.lines("sample"))}
    assert first["cpu"] == pytest.approx(first["opencl:0"], abs=0.5)


@pytest.mark.parametrize("device", ["cpu", "opencl:0"])
@pytest.mark.parametrize("kind", ["flip", "stuck", "nan", "skip", "hang", "crash"])
def test_a_drill_fails_the_device_that_it_struck_and_no_other(device, kind):
    run = record(*BOTH, "--inject", f"{kind},device={device}", status=1)
    assert {fault["device"] for fault in run.lines("fault")} == {device}
    assert all((r["status"] == "failed") == (r["device"] == device) for r in run.lines("result"))


def test_all_runs_every_workload_and_batch_lines_say_gpu():
    root = {"proc/meminfo": "MemAvailable: 600000 kB"}
    tree = write_tree(BUILD / "tests/small-node", root)
    run = kiln("burn", "--device", "opencl", "-d", "1", "-b", env={"KILN_SYSTEM_ROOT": tree})
    lines = run.out.splitlines()
    assert len(lines) == 5
    assert all(":gpu " in line and line.endswith("opencl:0 PASS") for line in lines)


def test_the_cpu_is_checked_once_by_default():
    devices = record("check", "-d", "0.1").one("run")["devices"]
    assert sum(device["runs_on_host"] for device in devices) == 1


def test_any_limit_on_a_work_group_will_do():
    for work in ("gemm,500", "stream,500"):
        record(
            "burn",
            "--device",
            "opencl:0",
            "-g",
            work,
            "-d",
            "0.1",
            env={"POCL_MAX_WORK_GROUP_SIZE": 3},
        )


def test_a_driver_that_crashes_costs_only_itself(tmp_path):
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", tmp_path)
    (tmp_path / "a.icd").write_text(str(BUILD / "tests/doubles/libcrashing.so"))
    env = {"OCL_ICD_VENDORS": tmp_path}
    line = record("devices", "--device", "cpu,opencl", env=env).one("run")
    assert [device["id"] for device in line["devices"]] == ["cpu", "opencl:0"]
    assert (
        "a.icd" in line["unavailable"][0]["reason"]
        and "SIGABRT" in line["unavailable"][0]["reason"]
    )
    record("burn", "--device", "opencl:0", "-gstream,1000", "-d", "0.1", env=env)


def test_kernels_compile_with_no_path_as_in_a_prolog(tmp_path):
    bare = ["env", "-i", f"POCL_CACHE_DIR={tmp_path}"]
    record("burn", "--device", "opencl:0", "-gstream,1000", "-d", "0.1", before=bare)


def test_no_driver_says_what_to_install(tmp_path):
    run = kiln("burn", "--device", "opencl", env={"OCL_ICD_VENDORS": tmp_path}, status=3)
    assert "install" in run.err


def test_a_module_from_another_build_is_refused(tmp_path):
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, tmp_path / folder)
    library = tmp_path / "lib/libkiln.so"
    build = (BUILD / "generated/build_id.hpp").read_text().split('"')[1].encode()
    library.write_bytes(library.read_bytes().replace(build, build[::-1]))
    assert "another build" in kiln("devices", program=tmp_path / "bin/kiln").out


@needs("oclgrind")
def test_kernels_have_no_race_and_no_overrun(tmp_path):
    log = tmp_path / "log"
    command = [
        "oclgrind",
        "--data-races",
        "--uniform-writes",
        "--log",
        log,
        BUILD / "tests/conformance",
    ]
    done = subprocess.run(
        ["env", "KILN_TEST_BACKEND=opencl", *command, "--gtest_filter=*.Small*"],
        capture_output=True,
        text=True,
    )
    assert "[  PASSED  ] 2 tests" in done.stdout, done.stdout
    assert log.read_text() == ""


def test_a_swing_rests_every_device_at_once():
    samples = record(*BOTH[:-1], "7.6", "--swing", "2.5").lines("sample")
    cpu, other = (
        [s["at"] for s in samples if s["device"] == device and s["flops_per_second"] == 0]
        for device in ("cpu", "opencl:0")
    )
    assert any(abs(a - b) < 0.5 for a in cpu for b in other)
    assert len(cpu) + len(other) <= len(samples) - 2
    assert "--swing" in kiln(*QUICK, "--swing", "1", status=2).err


def test_host_telemetry_reaches_samples_the_power_line_and_the_verdict(tmp_path):
    counters = tmp_path / "sys/cray/pm_counters"
    errors = "sys/devices/system/edac/mc/mc0/ue_count"
    write_tree(
        tmp_path,
        {"proc/meminfo": "MemAvailable: 9000000 kB", errors: 1, "sys/cray/pm_counters/x": 0},
    )
    done = threading.Event()

    def count():
        tick = 0
        while not done.wait(0.02):
            tick += 1
            for name, watts in {"energy": 900, "cpu_energy": 200, "accel0_energy": 600}.items():
                (counters / "new").write_text(f"{watts * tick} J {tick * 1000000} us\n")
                Path(counters / "new").replace(counters / name)

    threading.Thread(target=count, daemon=True).start()
    time.sleep(0.1)
    burn = ["burn", "-cgemm,200", "-d", "1.2"]
    env = {"KILN_SYSTEM_ROOT": tmp_path}
    assert kiln(*burn, "-b", env=env).out.endswith(":power [total 900, cpu 200, gpu0 600]\n")
    threading.Timer(0.7, write_tree, [tmp_path, {errors: 2}]).start()
    run = record(*burn, env=env, status=1)
    done.set()
    assert run.one("fault")["kind"] == "hardware"
    assert run.lines("sample")[0]["power_watts"] == 200
    assert "temperature_celsius" not in run.lines("sample")[0]


@needs("oclgrind")
@pytest.mark.parametrize(
    "case",
    [
        "tensor.reduce -aop=argmax -ashape=9001x3 -aaxis=0,all",
        "tensor.pairwise -aop=subtract -ashape=37x9x7 -aorder=c,f/l/c",
        "memory.ccl -ainput={} -astrategy=device -afeed=runtime",
    ],
)
def test_benchmarks_have_no_race_and_no_overrun(case, tmp_path):
    words = case.format(write_event(tmp_path / "event.bin", [0, 90, 1700]).split("=")[1]).split()
    log = tmp_path / "log"
    oclgrind = ["oclgrind", "--data-races", "--uniform-writes", "--log", log]
    kiln(
        "bench",
        *words,
        "--device=opencl",
        "--samples=1",
        "--warmup=0",
        "--no-roofs",
        before=oclgrind,
    )
    assert log.read_text() == ""
