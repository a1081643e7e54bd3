import csv
import io
import json
import re
import shlex
import subprocess

import numpy as np
import pytest
from harness import BUILD, kiln, needs, record, start, strict
from test_cuda import needs_headers, node

EXAMPLES = BUILD / "examples"
FEW = ["--samples", "2"]
TRIAD = ["bench", "stream.triad", "-a", "n=1001", "-a", "type=f64,f32", *FEW]
LIMITS = [
    "bench",
    "peak",
    "stream",
    "latency",
    "transfer",
    "-an=1,1003,70001",
    "-abytes=1003,1Mi",
    *FEW,
]


def by_status(run):
    return {
        status: [r for r in run.lines("result") if r["status"] == status]
        for status in ("ok", "failed", "skipped")
    }


@pytest.mark.parametrize(
    "device",
    [
        pytest.param("cpu", marks=pytest.mark.sanitized),
        "opencl:0",
        pytest.param("cuda:0", marks=needs_headers),
    ],
)
def test_every_limit_is_measured_and_verified(device):
    results = by_status(record(*LIMITS, "--device", device, env=node()))
    assert len({result["name"] for result in results["ok"]}) == 9
    assert all(result["verified"] and result["seconds"]["median"] > 0 for result in results["ok"])
    assert len(results["skipped"]) == (8 if device == "cpu" else 0)


@pytest.mark.parametrize(
    ("name", "arrays", "flops"),
    [("copy", 2, 0), ("scale", 2, 1), ("add", 3, 1), ("triad", 3, 2), ("dot", 2, 2)],
)
def test_work_is_counted_as_stream_counts_it(name, arrays, flops):
    result = record(
        "bench", f"stream.{name}", "--device", "cpu", "-an=1000", "-atype=f32", *FEW
    ).one("result")
    seconds = result["seconds"]["median"]
    assert result["bytes_per_second"] * seconds == pytest.approx(arrays * 4000)
    assert result.get("flops_per_second", 0) * seconds == pytest.approx(flops * 1000)
    assert "cached" in result["notes"]


@pytest.mark.parametrize("device", ["cpu", "opencl:0"])
@pytest.mark.parametrize(
    "name",
    ["peak.fma", "stream.copy", "stream.dot", "latency.launch", "latency.memory", "transfer"],
)
def test_each_check_catches_each_drill(device, name):
    axes = {
        "stream": ["-an=5000"],
        "latency.memory": ["-abytes=4Ki"],
        "transfer": ["-abytes=999", "-adirection=d2d"],
    }
    given = axes.get(name, axes.get(name.split(".")[0], []))
    for seed, kind in [
        (0, "flip"),
        (31, "flip"),
        (63, "flip"),
        (0, "stuck"),
        (0, "nan"),
        (0, "skip"),
    ]:
        run = record(
            "bench",
            name,
            *given,
            "--device",
            device,
            *FEW,
            "--inject",
            kind,
            "--seed",
            seed,
            status=1,
        )
        assert run.lines("fault")[0]["kind"] == "wrong"
        assert "seconds" not in by_status(run)["failed"][0]


@pytest.mark.parametrize(
    ("kind", "fault"), [("crash", "crashed"), ("hang", "hung"), ("flip", "wrong")]
)
def test_a_drill_costs_one_case_and_can_be_replayed(kind, fault):
    run = record(*TRIAD, "--device=cpu,opencl", "--inject", f"{kind},device=opencl:0", status=1)
    assert [r["device"] for r in by_status(run)["failed"]] == ["opencl:0"]
    assert len(by_status(run)["ok"]) == 3 and run.one("fault")["kind"] == fault
    if kind == "flip":
        again = record(*shlex.split(run.one("fault")["replay"])[1:], status=1)
        assert again.one("fault")["xor"] == run.one("fault")["xor"]


def test_slow_alone_does_not_fail():
    assert record(*TRIAD, "--device", "cpu", "--inject", "slow").one("run")["inject"] == "slow"


def test_a_case_that_misbehaves_costs_only_itself():
    run = record("--device", "cpu", program=BUILD / "tests/misbehaving", status=1)
    got = {r["params"]["how"]: (r["status"], r.get("reason", "")) for r in run.lines("result")}
    assert len(run.lines("result")) == 8 and got["fine"][0] == got["last"][0] == "ok"
    for how, words in [
        ("crash", "SIGABRT"),
        ("throw", "thrown"),
        ("wrong", "2 is 7"),
        ("lazy", "0 is -1"),
        ("hang", "no work"),
    ]:
        assert got[how][0] == "failed" and words in got[how][1]
    assert got["huge"][0] == "skipped" and f"needs {4 << 50} bytes" in got["huge"][1]


def test_a_case_too_large_is_skipped_and_nothing_run_is_no_pass():
    run = record("bench", "stream.add", "--device", "cpu", "-an=1000Gi", "-atype=f64", status=3)
    assert f"needs {24000 << 30} bytes" in run.one("result")["reason"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("stream.traid", "nearest are stream.triad"),
        ("stre", "no benchmark"),
        ("stream -a m=1", "nearest are n"),
        ("stream -a type=f65", "nearest are f64"),
        ("stream -a n=0", "whole number"),
        ("stream -a n=1.5", "whole number"),
        ("stream -a n=99999999999Gi", "whole number"),
        ("stream -a n=", "empty"),
        ("stream -a n=[]", "empty"),
        ("stream -a n", "AXIS=VALUES"),
        ("stream -a n=[5:1:1]", "backward"),
        ("stream -a n=[1:5:0]", "step"),
        ("stream -a n[pow2]=64", "0 to 62"),
        ("stream -a n=[1:1000000000000]", "100000"),
        ("stream -a n=[1:20000]", "200000 cases"),
        ("--samples 0", "--samples"),
        ("--suite medium", "light, full"),
    ],
)
def test_a_bad_selection_names_its_cause(arguments, words):
    assert words in kiln("bench", *arguments.split(), status=2).err


def test_the_list_shows_axes_and_defaults():
    assert re.search(r"stream\.triad .*\n  type=f64,f32.*\n  n=1024,", kiln("bench", "--list").out)


def test_cold_caches_make_another_case():
    case = ["bench", "stream.dot", "--device", "cpu", "-an=4096", "-atype=f64", "--samples", "9"]
    warm, cold = (record(*case, *more).one("result") for more in ([], ["--cold"]))
    assert cold["params"]["cache"] == "cold" and "cached" not in cold.get("notes", [])
    assert record(*TRIAD, "--cold", "--device", "opencl:0").lines("result")[0]["verified"]
    assert warm["verified"] and cold["counters"]["batch"] == 1


def test_saved_arrays_let_numpy_check_kiln(tmp_path):
    for result in record(*TRIAD, "--save-arrays", tmp_path / "new").lines("result"):
        x, y, z = (np.load(result["arrays"][name]) for name in "xyz")
        assert (
            z.shape == (1001,) and z.dtype == {"f64": "f8", "f32": "f4"}[result["params"]["type"]]
        )
        assert np.array_equal(z, x + 3 * y) and len(np.unique(x)) > 900


def test_a_signal_keeps_what_was_measured():
    run = start("bench", "stream", "--device", "cpu", "-an=[1:400]", "--max-time", "0.01").until(
        "result"
    )
    run.process.terminate()
    results = by_status(run.wait(143))
    assert results["ok"] and len(results["ok"]) + len(results["skipped"]) == 4000


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "run.jsonl"
    return path, kiln(*TRIAD[:-1], "12", "-o", path).out


def test_a_report_shows_what_the_run_showed(saved):
    path, table = saved
    assert kiln("report", path).out == kiln("report", path.parent).out == table
    assert kiln("report", path, "--format", "jsonl").out == path.read_text()
    assert "would replace an input" in kiln("report", path, "-o", path, status=2).err


def test_csv_and_markdown_hold_every_result(saved):
    rows = list(csv.DictReader(io.StringIO(kiln("report", saved[0], "--format", "csv").out)))
    results = [line for line in strict(saved[0].read_text()) if line["type"] == "result"]
    assert [float(row["median_seconds"]) for row in rows] == [
        r["seconds"]["median"] for r in results
    ]
    assert kiln("report", saved[0], "--format", "markdown").out.count("| verified |") == len(
        results
    )


@needs("/usr/share/benchmark/compare.py")
def test_google_benchmarks_own_tool_reads_gbench(saved, tmp_path):
    (tmp_path / "a.json").write_text(kiln("report", saved[0], "--format", "gbench").out)
    tool = ["/usr/bin/python3", "/usr/share/benchmark/compare.py", "--no-color", "benchmarks"]
    text = subprocess.check_output([*tool, tmp_path / "a.json", tmp_path / "a.json"], text=True)
    assert "stream.triad/cpu/n:1001/type:f64_pvalue" in text and "+0.0000" in text


def test_names_stay_text_and_a_failed_case_has_no_row_in_gbench():
    def shown(view):
        arguments = ["--device", "cpu", "-ahow=fine,wrong", "--format", view, *FEW]
        return kiln(*arguments, program=BUILD / "tests/misbehaving", status=1).out

    assert shown("csv").splitlines()[1].startswith("'=bad|<b>,")
    assert r"### =bad\|\<b\>" in shown("markdown")
    assert {row["name"] for row in json.loads(shown("gbench"))["benchmarks"]} == {
        "=bad|<b>/cpu/how:fine"
    }


def test_a_record_that_was_cut_off_is_unfinished(saved, tmp_path):
    (tmp_path / "cut").write_text(saved[0].read_text()[:-20])
    assert "UNFINISHED" in kiln("report", tmp_path / "cut").out


@needs_headers
def test_a_users_kernel_runs_on_every_backend_and_is_held_to_its_roof():
    run = record("-an=100003", *FEW, program=EXAMPLES / "saxpy", env=node(DOUBLE_CARDS=1))
    assert [r["device"] for r in run.lines("result")][:3] == ["cpu", "cuda:0", "opencl:0"]
    for result in run.lines("result"):
        assert (
            result["verified"]
            and result["roof"] == "bandwidth"
            and result["counters"]["roof_share"] > 0
        )


def test_native_text_runs_where_it_has_a_form():
    results = by_status(record(*FEW, "--device", "cpu,opencl", program=EXAMPLES / "native_text"))
    assert [r["params"]["group"] for r in results["ok"] if r["verified"]] == [64, 256]
    assert {r["device"] for r in results["skipped"]} == {"cpu"}


def test_native_handles_and_a_benchmark_with_no_check():
    run = kiln(*FEW, "--device", "opencl:0", program=EXAMPLES / "native_handles")
    assert run.out.endswith("PASS: 1 passed, 0 failed, 0 skipped, 1 unverified\n")


def test_the_google_benchmark_adapter():
    def adapted(*arguments, status=0, **options):
        usual = [
            "--benchmark_min_time=0.001",
            "--benchmark_format=json",
            "--benchmark_filter=/64/16/",
        ]
        return kiln(
            *usual, *arguments, program=EXAMPLES / "google_benchmark", status=status, **options
        )

    run = adapted(env={"CUDA_VISIBLE_DEVICES": ""})
    rows = json.loads(run.out)["benchmarks"]
    assert [row["name"] for row in rows] == [
        f"znormalize/{d}/64/16/real_time" for d in ("cpu", "opencl:0")
    ]
    assert all(
        (r["allocated_bytes"], r["allocated_buffers"], r["time_unit"]) == (8192, 2, "us")
        for r in rows
    )
    assert "skipping cuda" in run.err
    assert (
        "opencl:1/" in adapted("--kiln_device=opencl:1", env={"POCL_DEVICES": "basic pthread"}).out
    )
    adapted("--kiln_device=opencl:9", status=3)
    adapted("--frob", status=2)
