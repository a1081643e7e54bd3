import struct

import numpy as np
import pytest
from harness import BUILD, kiln, record
from scipy import ndimage
from test_blas import DEVICES, ONCE
from test_cuda import node

needs_sycl = pytest.mark.skipif(
    not (BUILD / "lib/kiln/sycl.so").exists(), reason="built without SYCL: see KILN_SYCL"
)
EVERY_DEVICE = [*DEVICES, pytest.param("sycl:0", marks=needs_sycl)]
PHASES = ["alloc", "fill", "copy", "kernel_first", "kernel_again", "read", "free"]
COPIES = {"direct", "memcpy", "runtime", "pinned", "pipelined"}
ON_A_RUNTIME = {
    "device": {"runtime", "pinned", "pipelined"},
    "shared": COPIES | {"prefetch"},
    "host": COPIES,
    "buffer": COPIES,
}
WAYS = {
    "cpu": {"plain": {"direct", "memcpy", "pipelined"}},
    "opencl:0": ON_A_RUNTIME,
    "sycl:0": ON_A_RUNTIME,
    "cuda:0": {name: feeds for name, feeds in ON_A_RUNTIME.items() if name != "buffer"},
}
PLAIN = ["--device=cpu", "-astrategy=plain", "-afeed=direct", "--no-roofs", *ONCE]
# Ids that differ only past the 53 bits of a double.
ROWS = [(2**60 + 1, 5, 5), (2**60, 1, 1), (2**60 + 1, 6, 6), (2**60, 3, 1), (2**60, 1, 1)]
CLEAN = "geometry_id,channel0,channel1,value\n" + "".join(f"{m},{a},{b},0.5\n" for m, a, b in ROWS)


def ran(*arguments):
    results = record("bench", *arguments, *ONCE, "--no-roofs", env=node()).lines("result")
    assert all(result["verified"] or result["reason"] for result in results)
    return [result for result in results if result["status"] == "ok"]


def ways_of(results):
    ways = {}
    for result in results:
        ways.setdefault(result["params"]["strategy"], set()).add(result["params"]["feed"])
    return ways


def labels_by_scipy(cells):
    labels = []
    for module in np.unique(cells[:, 0]):
        _, columns, rows = cells[cells[:, 0] == module].T
        image = np.zeros((rows.max() + 1, columns.max() + 1))
        image[rows, columns] = 1
        labels.append(ndimage.label(image, np.ones((3, 3)))[0][rows, columns])
    return np.concatenate(labels)


def write_event(path, sizes):
    generator = np.random.default_rng(1)
    modules = [generator.integers(0, 2 + int((3 * n) ** 0.5), (n, 2)) for n in sizes]
    body = [word for cells in modules for word in (len(cells), *cells.flat)]
    path.write_bytes(np.array([len(sizes), sum(sizes), len(body), *body], "<u4").tobytes())
    return f"-ainput={path}"


@pytest.mark.parametrize("device", EVERY_DEVICE)
def test_every_strategy_and_feed_gives_each_sum(device, tmp_path):
    axes = ["-abytes=400000", "-alength=37", "-arepeats=3", "-aaccess=interleaved,contiguous"]
    results = ran("memory.reduce", "--device", device, *axes, "--save-arrays", tmp_path)
    assert ways_of(results) == WAYS[device]
    words = np.arange(400000 // 4 // 37 * 37) % 20
    for result in results:
        across = result["params"]["access"] == "interleaved"
        sums = 3 * (words.reshape(37, -1).sum(0) if across else words.reshape(-1, 37).sum(1))
        assert np.array_equal(np.load(result["arrays"]["z"]), sums)
        assert result["counters"]["sum"] == sums.sum()
        assert sorted(result["phases"]) == sorted(PHASES)
        assert sum(result["phases"].values()) == pytest.approx(result["seconds"]["median"])


def test_the_studys_sum_and_a_kernel_alone():
    [result] = ran("memory.reduce", *PLAIN[:3], "-abytes=512Mi", "-areuse=yes")
    assert result["counters"]["sum"] == 1275068368
    assert result["phases"]["kernel_again"] == pytest.approx(result["seconds"]["median"])


@pytest.mark.parametrize("device", EVERY_DEVICE)
def test_labels_agree_with_scipy_in_every_structure(device, tmp_path):
    event = write_event(tmp_path / "event.bin", [1, 0, 40, 7000, 300, 2, 0, 900, 5])
    axes = ["-astructure=flat,graph,graph2", "-aimpl=kiln,loop", "-acopies=2"]
    results = ran("memory.ccl", "--device", device, event, *axes, "--save-arrays", tmp_path)
    assert ways_of(results) == WAYS[device]
    graphs = [result for result in results if result["params"]["structure"] == "graph2"]
    assert set(ways_of(graphs)) == set(WAYS[device]) - {"device", "buffer"}
    cells = np.load(results[0]["arrays"]["x"])
    right = labels_by_scipy(cells)
    for result in results:
        assert np.array_equal(np.load(result["arrays"]["z"]), right)
        assert (result["counters"]["modules"], result["counters"]["cells"]) == (18, len(cells))


def test_generated_events_are_like_the_studys(tmp_path):
    [result] = ran("memory.ccl", *PLAIN[:3], "--seed=4", "--save-arrays", tmp_path)
    counters = result["counters"]
    assert counters["modules"] == 38784
    assert counters["cells"] / counters["modules"] == pytest.approx(52.6, rel=0.03)
    assert counters["cells"] / counters["clusters"] == pytest.approx(5.4, rel=0.02)
    assert np.bincount(np.load(result["arrays"]["x"])[:, 0]).max() > 1000
    [result] = ran("memory.ccl", *PLAIN[:3], "-acells=500-1000", "--save-arrays", tmp_path)
    sizes = np.bincount(np.load(result["arrays"]["x"])[:, 0])
    assert 500 <= sizes.min() < 510 and 990 < sizes.max() <= 1000


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace(".", ",").upper().encode(),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").replace("geometry_id", "Module ID").encode(),
        ('Run 7, "barrel\n\n' + CLEAN.replace("\n", "\r\n,,,\r\n\r\n")).encode("utf-8-sig"),
        CLEAN.replace(",5,", ', "5" ,')
        .replace(",1,1", ",1.0,1")
        .replace("0.5", '"a,\nb"')
        .encode(),
        CLEAN.strip().replace("\n", ",\n").encode(),
    ],
)
@pytest.mark.sanitized
def test_a_file_as_people_save_it(saved, tmp_path):
    (tmp_path / "Event:1.csv").write_bytes(saved)
    [result] = ran(
        "memory.ccl", *PLAIN[:3], f"-ainput={tmp_path}/Event:1.csv", "--save-arrays", tmp_path
    )
    assert np.load(result["arrays"]["x"]).tolist() == [[0, 1, 1], [0, 3, 1], [1, 5, 5], [1, 6, 6]]
    assert np.load(result["arrays"]["z"]).tolist() == [1, 2, 1, 1]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.replace("channel1", "row"), "line 1: the column channel1 is missing"),
        (CLEAN.replace("value", "channel0"), "line 1: the column channel0 is there twice"),
        (CLEAN.replace(",6,6", ",-6,6"), "line 4: channel0 '-6' is negative"),
        (CLEAN.replace(",6,6", ",6,six"), "line 4: channel1 'six' is not a number"),
        (CLEAN.replace(",6,6", ",6.5,6"), "line 4: channel0 '6.5' is not a whole number"),
        (CLEAN.replace(",6,6", ",6.000,6"), "line 4: channel0 '6.000' is ambiguous"),
        (CLEAN.replace(",6,6", ",4294967296,6"), "line 4: channel0 '4294967296' does not fit"),
        (CLEAN + "1.15292E+18,1,1,1\n", "line 7: geometry_id '1.15292E+18' was saved in floating"),
        (CLEAN + "7,1", "line 7: it has 2 fields"),
        (CLEAN + "7,1,1,0,5\n", "line 7: it has 5 fields"),
        (CLEAN.split("\n")[0], "it has no cells"),
        (struct.pack("<2I", 1, 1), "offset 8: the file is truncated"),
        (struct.pack("<5I", 1, 1, 3, 1, 7), "offset 20: the file is truncated"),
        (struct.pack("<3I", 1, 2**31 - 1, 2**32 - 1), "offset 12: the file is truncated"),
        (struct.pack("<6I", 1, 2, 3, 1, 7, 7), "offset 8: the header says"),
        (struct.pack("<6I", 1, 1, 3, 2**32 - 1, 7, 7), "offset 12: module 0 has 4294967295"),
        (struct.pack("<7I", 1, 1, 3, 1, 7, 7, 0), "offset 24: more follows"),
    ],
)
def test_a_bad_file_is_named_with_its_line_or_offset(saved, cause, tmp_path):
    path = tmp_path / "event"
    path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert f"{path}: {cause}" in kiln("bench", "memory.ccl", f"-ainput={path}", status=2).err


def test_an_input_is_filtered_and_never_replaced(tmp_path):
    path = tmp_path / "event.bin"
    event = write_event(path, [1, 1, 40])
    [result] = ran("memory.ccl", *PLAIN[:3], event, "-acells=1-2")
    assert result["counters"]["modules"] == 2
    assert (
        "no module with 500-600 cells"
        in kiln("bench", "memory.ccl", event, "-acells=500-600", status=2).err
    )
    before = path.read_bytes()
    kiln("bench", "memory.ccl", event, *PLAIN, "-o", path, status=2)
    assert path.read_bytes() == before
    assert "No such file" in kiln("bench", "memory.ccl", "-ainput=absent.csv", status=2).err


@pytest.mark.parametrize("drill", ["flip", "skip"])
@pytest.mark.parametrize("case", ["memory.reduce -abytes=1Mi", "memory.ccl -acells=9000"])
def test_a_drill_is_caught(case, drill):
    record("bench", *case.split(), *PLAIN, "--inject", drill, status=1)


def test_the_table_ranks_and_advises():
    axes = ["-abytes=8Mi", "-astrategy=device,shared,host", "-afeed=runtime", "--max-time=0.03"]
    text = kiln("bench", "memory.reduce", "--device=opencl:0", *axes, "--no-roofs").out
    rows = [line for line in text.splitlines() if line.startswith("opencl:0 ")]
    ratios = [float(row.split("×")[0].split()[-1]) for row in rows]
    assert len(rows) == 3 and ratios == sorted(ratios) and all("█" in row for row in rows)
    advice = text.splitlines()[-3]
    assert advice.startswith("On opencl:0") and f"strategy={rows[0].split()[1]}" in advice
    assert " tie;" in advice or "× as fast as" in advice
    assert advice.endswith("does not carry over to a GPU.")


@needs_sycl
def test_sycl_measures_limits_beside_the_other_backends():
    axes = ["-an=100003,8Mi", "-abytes=4Ki", "-atype=f32,f64"]
    results = record(
        "bench", "stream", "transfer", "latency.launch", "--device=sycl,opencl", *axes, *ONCE
    )
    assert {r["device"] for r in results.lines("result")} == {"sycl:0", "opencl:0"}
    assert all(result["verified"] for result in results.lines("result"))
