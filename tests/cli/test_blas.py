import json

import numpy as np
import pytest
from harness import kiln, record
from test_cuda import needs_headers, node

ONCE = ["--samples", "1", "--warmup", "0"]
FORMULAS = {"add": np.add, "dot": np.dot, "outer": np.outer, "gemv": np.matmul, "gemm": np.matmul}
DEVICES = [
    pytest.param("cpu", marks=pytest.mark.sanitized),
    "opencl:0",
    pytest.param("cuda:0", marks=needs_headers),
]


def results_of(*arguments, **options):
    results = record("bench", *arguments, *ONCE, env=node(), **options).lines("result")
    assert results and all(result["verified"] for result in results), results
    return results


@pytest.mark.parametrize("device", DEVICES)
def test_numpy_agrees_with_every_operation_type_layout_and_copy(device, tmp_path):
    axes = ["-an=1,37", "-alayout=row,col", "-aimpl=kiln,loop", "--save-arrays", tmp_path]
    results = results_of("blas", "--device", device, *axes)
    assert len(results) == 5 * 4 * 2 * 2 * 2 * 2
    for result in results:
        x, y, z = (np.load(result["arrays"][name]) for name in "xyz")
        expected = FORMULAS[result["name"].split(".")[1]](x.astype(complex), y.astype(complex))
        assert z.shape == np.shape(expected) and np.array_equal(z, expected), result
        if z.ndim == 2 and len(z) > 1:
            assert z.flags.f_contiguous == (result["params"]["layout"] == "col")


@pytest.mark.parametrize("device", ["cpu", *DEVICES[1:]])
def test_the_vendors_library_is_verified_and_named(device):
    # CLBlast takes seconds to compile each routine in each type.
    types = ["-atype=f32,c64"] if device == "opencl:0" else []
    results = results_of(
        "blas", "--device", device, "-an=3,131", "-acopy=no", "-aimpl=vendor", *types
    )
    name = {"cpu": "OpenBLAS", "opencl:0": "clblast", "cuda:0": "cuBLAS"}[device]
    assert all(name in result["notes"][0] for result in results)


@pytest.mark.parametrize("device", DEVICES)
def test_sizes_that_are_shared_among_threads_and_groups(device):
    results_of("blas.add", "blas.dot", "--device", device, "-an=300007", "-acopy=no")
    results_of("blas.outer", "blas.gemv", "--device", device, "-an=601", "-acopy=no")
    results_of("blas.gemm", "--device", device, "-an=83,263", "-acopy=no", "-alayout=col")


def test_many_threads_and_stores_past_the_cache():
    env = {"HWLOC_SYNTHETIC": "pack:2 l3:1(size=1MB) l2:3(size=256kB) core:1 pu:2"}
    for names, n in [
        (["blas.add", "blas.dot"], 900001),
        (["blas.outer", "blas.gemv", "blas.gemm"], 777),
    ]:
        record("bench", *names, "--device", "cpu", f"-an={n}", "-acopy=no", *ONCE, env=env)


@pytest.mark.parametrize(
    ("name", "real", "complex_", "elements"),
    [
        ("add", 10, 20, 30),
        ("dot", 20, 80, 21),
        ("outer", 100, 600, 120),
        ("gemv", 200, 800, 120),
        ("gemm", 2000, 8000, 300),
    ],
)
def test_work_is_counted_as_by_hand(name, real, complex_, elements):
    results = results_of(
        f"blas.{name}", "--device", "cpu", "-an=10", "-atype=f32,c128", "-alayout=row", "-acopy=no"
    )
    for result, flops, size in zip(results, (real, complex_), (4, 16), strict=True):
        assert result["flops_per_second"] * result["seconds"]["median"] == pytest.approx(flops)
        assert result["bytes_per_second"] * result["seconds"]["median"] == pytest.approx(
            elements * size
        )


def test_copies_are_phases_of_the_total():
    [result] = results_of(
        "blas.gemv", "--device", "opencl:0", "-an=99", "-atype=f64", "-alayout=row", "-acopy=yes"
    )
    assert set(result["phases"]) == {"h2d", "kernel", "d2h"}
    assert sum(result["phases"].values()) == pytest.approx(result["seconds"]["median"])


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("kind", ["f32", "c128"])
def test_each_check_catches_each_drill(name, kind):
    case = [
        "bench",
        f"blas.{name}",
        "--device",
        "cpu",
        "-an=50",
        f"-atype={kind}",
        "-alayout=row",
        "-acopy=no",
        *ONCE,
    ]
    for seed, drill in [
        (0, "flip"),
        (22, "flip"),
        (30, "flip"),
        (63, "flip"),
        (0, "stuck"),
        (0, "nan"),
        (0, "skip"),
    ]:
        fault = record(*case, "--inject", drill, "--seed", seed, status=1).one("fault")
        assert drill != "flip" or int(fault["xor"], 16) == 1 << seed % (32 if kind == "f32" else 64)


def test_a_default_sweep_stops_the_loop_and_a_named_size_does_not():
    case = [
        "bench",
        "blas.gemm",
        "--device",
        "cpu",
        "-aimpl=loop",
        "-atype=f32",
        "-alayout=row",
        "-acopy=no",
        *ONCE,
    ]
    assert [
        r["params"]["n"] for r in record(*case).lines("result") if r["status"] == "skipped"
    ] == [1024, 2048, 4096]
    assert record(*case, "-an=513").one("result")["verified"]


def test_a_library_that_does_not_load_is_skipped_with_the_reason():
    case = [
        "bench",
        "blas.dot",
        "--device",
        "cpu",
        "-an=9",
        "-aimpl=vendor",
        "--blas",
        "/no/libblas.so",
    ]
    assert "/no/libblas.so" in kiln(*case, status=3).err


def test_the_table_gives_ratios_and_the_size_from_which_offloading_pays(tmp_path):
    lines = [{"type": "run"}]
    for kind, seconds in {"f32": [0.5, 2, 0.5, 0.25], "f64": [3, 3, 3, 3]}.items():
        for n, offloaded in zip((1, 10, 100, 1000), seconds, strict=True):
            for device, copy, time in [
                ("cpu", "no", 1),
                ("cuda:0", "no", 0.1),
                ("cuda:0", "yes", offloaded),
            ]:
                params = {"n": n, "type": kind, "copy": copy}
                case = {
                    "name": "blas.add",
                    "device": device,
                    "params": params,
                    "seconds": {"median": time},
                }
                lines.append({"type": "result", "status": "ok", "verified": True, **case})
    (tmp_path / "run").write_text("\n".join(map(json.dumps, lines)))
    table = kiln("report", tmp_path / "run").out
    assert "type=f32: offloading to cuda:0 pays from n=100, copies included (4× the CPU's" in table
    assert "type=f64: offloading to cuda:0 does not pay" in table and "10.00×" in table
