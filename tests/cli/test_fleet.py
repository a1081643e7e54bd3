import csv
import io
import random

import pytest
from fleet_records import node, scale, write
from harness import QUICK, kiln, record

pytestmark = pytest.mark.sanitized
FAULT = {"type": "fault", "device": "cuda:1", "kind": "wrong", "message": "a bit flipped"}


@pytest.fixture
def runs(tmp_path):
    for i in range(1, 13):
        write(tmp_path / f"nid{i:04}.jsonl", node(f"nid{i:04}"))
    return tmp_path


def bad_nodes(*arguments, status=1):
    nodes = record("fleet", *arguments, status=status).lines("node")
    return {n["host"]: (n["status"], " ".join(n["reasons"])) for n in nodes if n["status"] != "ok"}


def failed(host, **run):
    return [*node(host, **run)[:-1], FAULT, {"type": "verdict", "status": "fail"}]


def ranks_of(host, **run):
    """Four ranks, each with a quarter of the CPU, and one card that it calls cuda:0."""
    for rank in range(4):
        lines = node(host, samples=0, rank=rank, local_ranks=4, job="7", **run)
        cpu, card = lines[0]["devices"][0], lines[0]["devices"][1 + rank]
        lines[0]["devices"] = [
            cpu | {"cpus": cpu["cpus"][16 * rank : 16 * rank + 16]},
            card | {"id": "cuda:0"},
        ]
        yield scale([*lines[:3], lines[-1]], "cpu", "flops_per_second", 0.25)


def test_planted_nodes_are_found_and_no_others(tmp_path):
    slow = set(random.Random(1).sample(range(600), 20))
    lines = [
        line
        for i in range(600)
        for line in scale(node(f"n{i}"), "cuda:3", "flops_per_second", 0.9 if i in slow else 1)
    ]
    bad = bad_nodes(write(tmp_path / "all.jsonl", lines))
    assert set(bad) == {f"n{i}" for i in slow}
    assert all(status == "slow" and "cuda:3 GPU-" in why for status, why in bad.values())


def test_a_tight_fleet_raises_no_alarm_over_a_few_percent(tmp_path):
    for i in range(30):
        lines = scale(node(f"n{i}", noise=0), "cpu", "flops_per_second", 0.97 if i == 0 else 1)
        write(tmp_path / f"{i}.jsonl", lines)
    assert kiln("fleet", tmp_path, "--hostlist").out == ""


def test_each_kind_of_bad_node(runs):
    write(runs / "a.jsonl", failed("broken"))
    write(runs / "b.jsonl", node("cut")[:-1])
    write(runs / "c.jsonl", scale(node("hot"), "cuda:2", "temperature_celsius", 1.6))
    for host, change in {
        "three": lambda devices: devices.pop(),
        "none": lambda devices: [devices.pop() for _ in range(4)],
        "dimm": lambda devices: devices[0].update(memory_bytes=480e9),
        "odd": lambda devices: [card.update(versions={"driver": "535.1"}) for card in devices[1:]],
    }.items():
        lines = node(host)
        change(lines[0]["devices"])
        write(runs / f"{host}.jsonl", lines)
    bad = bad_nodes(runs, "--nodes", "nid[0001-0013]")
    for host, status, words in [
        ("broken", "failed", "a bit flipped"),
        ("cut", "unfinished", "without a verdict"),
        ("hot", "failed", "hot:"),
        ("three", "failed", "fewer devices than its peers, 3 against 4"),
        ("none", "failed", "no Made-up GPU"),
        ("dimm", "failed", "less memory"),
        ("nid0013", "missing", "never reported"),
    ]:
        found = bad.pop(host)
        assert found[0] == status and words in found[1], found
    assert bad == {}
    assert "driver 535.1" in kiln("fleet", runs, status=1).out


def test_unlike_hardware_and_work_are_no_peers(runs):
    for i in range(6):
        lines = scale(node(f"old{i}"), "cuda:0", "flops_per_second", 0.5)
        lines[0]["devices"][1]["name"] = "Older GPU"
        write(runs / f"old{i}.jsonl", lines)
        lines = node(f"cpu{i}")
        lines[0]["devices"][1:] = []
        write(runs / f"cpu{i}.jsonl", lines)
    lines = scale(node("small"), "cpu", "flops_per_second", 0.5)
    lines[-6]["params"] = {"n": 100, "type": "f64"}
    write(runs / "small.jsonl", lines)
    assert bad_nodes(runs, status=0) == {}


def test_a_failure_stands_until_since_and_a_drill_is_left_out(runs):
    write(runs / "early.jsonl", failed("nid0003", started="2026-12-01T00:00:00Z"))
    write(runs / "drill.jsonl", failed("nid0004", inject="flip"))
    assert list(bad_nodes(runs)) == ["nid0003"]
    assert "drills left out: 1, on nid0004" in kiln("fleet", runs, "--since=2026-12-02").out
    kiln("fleet", runs, "--since=2026-12-01T00:30+01:00", status=1)
    kiln("fleet", runs, "--since=2027-01-01 12:00:01", status=3)
    assert "24h" in kiln("fleet", runs, "--since=yesterday", status=2).err


def test_ranks_are_merged_and_counted(runs):
    for host, count in (("whole", 4), ("short", 3), ("lags", 4)):
        for rank, lines in enumerate([*ranks_of(host)][:count]):
            scale(lines, "cuda:0", "flops_per_second", 0.8 if (host, rank) == ("lags", 2) else 1)
            write(runs / f"{host}-{rank}.jsonl", lines)
    bad = bad_nodes(runs)
    assert set(bad) == {"short", "lags"}
    assert bad["short"][0] == "unfinished" and "3 of its 4 ranks" in bad["short"][1]
    assert bad["lags"][0] == "slow" and "GPU-lags-2" in bad["lags"][1]


def test_a_split_cpu_is_held_against_whole_ones(runs):
    for rank, lines in enumerate(ranks_of("split")):
        write(runs / f"split-{rank}.jsonl", scale(lines, "cpu", "flops_per_second", 0.85))
    assert list(bad_nodes(runs)) == ["split"]


def test_an_unreadable_file_hides_nothing(runs):
    (runs / "junk.jsonl").write_text("hello\n")
    assert "junk.jsonl, line 1" in kiln("fleet", runs, status=2).out
    path = write(runs / "damaged.jsonl", failed("broken")[:-1])
    path.write_text(path.read_text() + '{"type":"result"}\n')
    run = kiln("fleet", runs, "--hostlist", status=1)
    assert run.out == "broken\n" and "junk.jsonl" in run.err and "damaged.jsonl" in run.err


def test_files_as_windows_saves_them_and_in_any_order(runs):
    write(runs / "z.jsonl", failed("nid0002"))
    files = sorted(runs.iterdir())
    clean = kiln("fleet", runs, status=1).out
    for path, encoding in zip(files, ["utf-8-sig", "utf-16"] * 7, strict=False):
        path.write_bytes(path.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    assert kiln("fleet", *reversed(files), status=1).out == clean


def test_the_host_list_holds_only_names_of_hosts(runs):
    for i, host in enumerate(["nid0020.site.example", "x;reboot", "nid[1-9]", "ALL", "=1+1"]):
        write(runs / f"bad{i}.jsonl", failed(host))
    run = kiln("fleet", runs, "--hostlist", "--nodes=nid[0011-0015,0020],r[1-2]n[8-10]", status=1)
    assert run.out == "nid[0013-0015,0020],r1n[8-9],r1n10,r2n[8-9],r2n10\n"
    assert "x;reboot" in run.err
    rows = csv.DictReader(io.StringIO(kiln("fleet", runs, "--format=csv", status=1).out))
    assert "'=1+1" in [row["host"] for row in rows]


@pytest.mark.parametrize("nodes", ["n[3-1]", "n[1-", "n[a]", "n[1-9999][1-9999]", "a b;c", ""])
def test_a_bad_node_list(runs, nodes):
    assert "--nodes" in kiln("fleet", runs, "--nodes", nodes, status=2).err


def test_a_fleets_folder_as_a_baseline(tmp_path):
    good = record(*QUICK).lines
    lines = [*good("run"), *good("result"), *good("verdict")]
    write(tmp_path / "failed.jsonl", failed("broken"))
    assert "it failed" in kiln(*QUICK, "--expect", tmp_path, status=2).err
    write(tmp_path / "other.jsonl", node("with-cards"))
    for i in range(3):
        write(tmp_path / f"{i}.jsonl", lines)
    assert "left out of the baseline: 1" in kiln(*QUICK, "--expect", tmp_path, "--tolerance=99").out
    scale(lines, "cpu", "flops_per_second", 1000)
    for i in range(2):
        write(tmp_path / f"{i}.jsonl", lines)
    assert record(*QUICK, "--expect", tmp_path, status=1).one("fault")["kind"] == "slow"
