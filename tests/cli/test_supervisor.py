import os
import signal
import time

import pytest
from harness import CPUS, QUICK, is_alive, record, start, strict, write_tree

LONG = ["burn", "-cgemm,200", "-d", "100"]


def test_a_hung_core_is_named_long_before_the_end():
    run = record(*LONG, "--inject", f"hang,cpu={CPUS[-1]}", status=1)
    fault = run.one("fault")
    assert (fault["kind"], fault["cpu"]) == ("hung", CPUS[-1])
    assert "burn.gemm" in fault["message"] and run.seconds < 12


@pytest.mark.sanitized
def test_a_hang_does_not_outlast_a_short_run():
    assert record(*QUICK, "--inject", "hang", status=1).seconds < 6


@pytest.mark.sanitized
def test_a_crash_is_reported_once_with_its_signal():
    run = record(*QUICK, "--inject", "crash", status=1)
    assert run.one("fault")["kind"] == "crashed" and "SIGSEGV" in run.one("fault")["message"]


def test_a_crash_ends_that_devices_run_and_the_rest_is_said_to_be_skipped():
    run = record("check", "--device", "cpu", "--inject", "crash", status=1)
    assert [r["status"] for r in run.lines("result")] == ["failed"] + 3 * ["skipped"]
    assert all(result["reason"] for result in run.lines("result"))


def test_a_worker_that_stops_answering_is_hung_and_is_not_left_behind():
    run = start("burn", "-cgemm,200", "-d", "2").until("sample")
    workers = run.workers()
    for worker in workers:
        os.kill(worker, signal.SIGSTOP)
    assert run.wait(1).one("fault")["kind"] == "hung" and "cpu" not in run.one("fault")
    assert not any(map(is_alive, workers))


def test_a_suspended_job_is_not_hung():
    run = start("burn", "-cgemm,200", "-d", "2", start_new_session=True).until("sample")
    os.killpg(run.process.pid, signal.SIGSTOP)
    time.sleep(3)
    os.killpg(run.process.pid, signal.SIGCONT)
    assert run.wait(0).one("result")["verified"]


@pytest.mark.parametrize("memory_ran_out", [False, True])
def test_a_worker_killed_for_memory_is_not_a_hardware_fault(tmp_path, memory_ran_out):
    files = {"proc/meminfo": "MemAvailable: 9000000 kB", "proc/vmstat": "oom_kill 4"}
    run = start(*LONG, env={"KILN_SYSTEM_ROOT": write_tree(tmp_path, files)}).until("sample")
    write_tree(tmp_path, {"proc/vmstat": f"oom_kill {4 + memory_ran_out}"})
    for worker in run.workers():
        os.kill(worker, signal.SIGKILL)
    run.wait(3 if memory_ran_out else 1)
    assert [f["kind"] for f in run.lines("fault")] == ([] if memory_ran_out else ["crashed"])


def test_workers_end_with_their_supervisor_and_the_record_keeps_what_it_had(tmp_path):
    run = start(*LONG, "-o", tmp_path / "run.jsonl").until("sample")
    workers = run.workers()
    time.sleep(0.2)
    run.process.kill()
    time.sleep(1)
    assert workers and not any(map(is_alive, workers))
    assert [line["type"] for line in strict((tmp_path / "run.jsonl").read_text())][:2] == [
        "run",
        "sample",
    ]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("number", "work"), [(signal.SIGINT, "gemm,200"), (signal.SIGTERM, "stream,3000000")]
)
def test_a_signal_to_every_process_gives_the_partial_report(number, work):
    run = start("burn", "-c", work, "-d", "100", start_new_session=True).until("sample")
    os.killpg(run.process.pid, number)
    assert run.wait(128 + number).one("verdict")["status"] == "interrupted"
    assert run.one("result")["verified"]


def test_a_signal_during_set_up_gives_no_rate():
    run = start("burn", "-cmemory,60").until("run")
    run.process.terminate()
    assert run.wait(143).one("result")["status"] == "skipped" and run.seconds < 5


def test_a_failure_outranks_a_signal():
    run = start(*LONG, "--inject", "flip").until("fault")
    run.process.terminate()
    assert run.wait(1).one("verdict")["status"] == "fail"


def test_the_deadline_holds_when_a_product_would_take_far_longer():
    run = record("burn", "-cgemm,20000", "--type", "f32", "-d", "1")
    counters = run.one("result")["counters"]
    assert counters["wall_seconds"] < 3 and run.seconds < 1 + 5 + 2
    assert counters["verified_work"] > 0
