import json
import random
import statistics

import pytest
from fleet_records import write
from harness import kiln, record

pytestmark = pytest.mark.sanitized


def run_of(seed, factor=lambda case: 1, cases=500, noise=0.02, between=0, model="CPU"):
    generator = random.Random(seed)
    devices = [{"id": "cpu", "backend": "cpu", "name": model}]
    lines = [{"type": "run", "host": "a", "devices": devices}]
    for case in range(cases):
        usual = 1e-3 * factor(case) * generator.gauss(1, between)
        samples = [usual * generator.lognormvariate(0, noise) for _ in range(20)]
        times = {"seconds": {"median": statistics.median(samples)}, "samples": samples}
        what = {"name": "x", "device": "cpu", "params": {"n": case}}
        lines.append({"type": "result", **what, "status": "ok", "verified": True, **times})
    return [*lines, {"type": "verdict", "status": "pass"}]


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *options, status):
        paths = write(tmp_path / "old.jsonl", old), write(tmp_path / "new.jsonl", new)
        return record("compare", *paths, *options, status=status)

    return run


def called(run, status):
    return {change["params"]["n"] for change in run.lines("change") if change["status"] == status}


@pytest.mark.parametrize("between", [0, 0.02])
def test_noise_is_not_a_change_and_ten_percent_is(compare, between):
    old = run_of(1, between=between)
    run = compare(old, run_of(2, between=between), status=None)
    assert len(called(run, "faster") | called(run, "slower")) <= 5
    run = compare(old, run_of(3, lambda case: 1.1, between=between), status=1)
    assert len(called(run, "slower")) >= 450
    assert run.one("summary")["geometric_mean"] == pytest.approx(1.1, rel=0.01)


def test_a_few_cases_change_among_many(compare):
    factors = {7: 1.1, 8: 1.3, 9: 0.5}
    old, new = run_of(1), run_of(2, lambda case: factors.get(case, 1))
    run = compare(old, new, status=1)
    assert (called(run, "slower"), called(run, "faster")) == ({7, 8}, {9})
    assert len(called(run, "same")) == 497
    change = run.lines("change")[8]
    assert 1.2 < change["low"] < 1.3 < change["high"] < 1.4
    compare(old, new, "--threshold=40", status=0)


def test_noise_that_hides_the_answer(compare):
    run = compare(run_of(1, cases=1, noise=0.5), run_of(1, lambda _: 1.2, 1, 0.5), status=0)
    assert run.one("change")["status"] == "unsure"


def test_several_runs_on_each_side(tmp_path):
    for seed, factor in enumerate([1, 1, 2, 1, 1, 1.2, 1.2, 1.2, 1.2, 1.2]):
        write(
            tmp_path / ("old", "new")[seed // 5] / f"{seed}.jsonl",
            run_of(seed, lambda _, f=factor: f, 1),
        )
    run = record("compare", tmp_path / "old", tmp_path / "new", status=1)
    assert run.one("change")["ratio"] == pytest.approx(1.2, rel=0.02)


@pytest.mark.parametrize(
    ("edit", "status", "word"),
    [
        ({"status": "failed", "reason": "wrong"}, 1, "failed"),
        ({"status": "skipped", "reason": "no room"}, 3, "removed"),
        ({"verified": False}, 3, "unsure"),
        ({"params": {"n": 99}}, 0, "removed"),
    ],
)
def test_a_case_that_no_longer_passes(compare, edit, status, word):
    new = run_of(1, cases=3)
    new[1] |= edit
    assert called(compare(run_of(1, cases=3), new, status=status), word) == {0}


def test_other_hardware_and_a_run_cut_short(compare):
    old = run_of(1, cases=3)
    run = compare(old, run_of(1, cases=3, model="Other"), status=3)
    assert called(run, "added") == called(run, "removed") == {0, 1, 2}
    assert "hardware differs" in run.one("summary")["notes"][0]
    compare(old, old[:-2], status=3)
    compare(
        old, [*old[:-1], {"type": "fault", "device": "cpu", "kind": "hardware"}, old[-1]], status=1
    )


def google(path, time, unit, **more):
    rows = [
        {
            "name": "BM_a/8",
            "run_name": "BM_a/8",
            "run_type": "iteration",
            "real_time": time * (1 + i / 200),
            "time_unit": unit,
            **more,
        }
        for i in range(5)
    ]
    rows.append(
        {
            "name": "BM_a/8_cv",
            "run_name": "BM_a/8",
            "aggregate_name": "cv",
            "real_time": float("nan"),
        }
    )
    text = json.dumps({"context": {"num_cpus": 2}, "benchmarks": rows}, indent=2)
    path.write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    return path


def test_google_benchmarks_json(tmp_path):
    old = google(tmp_path / "old.json", 1000, "ns")
    change = record("compare", old, google(tmp_path / "new.json", 1.5, "us"), status=1).one(
        "change"
    )
    assert (change["name"], change["status"], round(change["ratio"], 6)) == (
        "BM_a/8",
        "slower",
        1.5,
    )
    new = google(tmp_path / "new.json", 1, "us", error_occurred=True)
    assert record("compare", old, new, status=1).one("change")["status"] == "failed"
    new.write_text('{"context": {}, "benchmarks": [' + "[" * 100 + "]" * 101 + "}")
    assert "nests more than 64" in kiln("compare", old, new, status=2).err


def test_a_real_run_against_itself_in_each_format(tmp_path):
    path = tmp_path / "run.jsonl"
    text = kiln(
        "bench",
        "stream.copy",
        "--device=cpu",
        "-an=4Ki",
        "-atype=f32",
        "--samples=12",
        "-o",
        path,
        "--format=gbench",
    ).out
    (tmp_path / "run.json").write_text(text)
    assert record("compare", path, tmp_path / "run.json").one("change")["ratio"] == pytest.approx(1)
    for name in ("table", "markdown", "csv", "html", "prometheus"):
        assert "stream.copy" in kiln("compare", path, path, "--format", name).out
    kiln("compare", path, path, "-o", path, status=2)
