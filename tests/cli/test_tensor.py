"""Tensor results as NumPy and SciPy see them, from the arrays that kiln saves."""

import csv
import io

import numpy as np
import pytest
from harness import kiln, record
from scipy import special
from test_blas import DEVICES, ONCE, results_of


def quotient(x, y, kind):
    return (x / y).astype(np.float32 if kind != "f64" else np.float64).astype(x.dtype)


def formulas(kind):
    def mod(x, y):
        return x - y * np.floor(quotient(x, y, kind))

    return {
        **{
            name: getattr(np, name)
            for name in ["add", "subtract", "multiply", "divide", "pow", "atan2"]
        },
        **{name: getattr(np, name) for name in ["logical_and", "logical_or", "logical_xor"]},
        "reverse_subtract": lambda x, y: y - x,
        "reverse_divide": lambda x, y: y / x,
        "copy": lambda x, y: y + 0 * x,
        "min": np.minimum,
        "max": np.maximum,
        "amin": lambda x, y: np.where(abs(x) < abs(y), x, y),
        "amax": lambda x, y: np.where(abs(x) > abs(y), x, y),
        "squared_subtract": lambda x, y: (x - y) ** 2,
        "pow_derivative": lambda x, y: y * x ** (y - 1),
        "floor_div": lambda x, y: np.floor(quotient(x, y, kind)),
        "truncate_div": lambda x, y: np.trunc(quotient(x, y, kind)),
        "mod": mod,
        "reverse_mod": lambda x, y: mod(y, x),
        "floor_mod": np.remainder,
        "safe_divide": lambda x, y: np.where(y == 0, 0, x / y),
        "divide_no_nan": lambda x, y: np.where(y == 0, 0, x / y),
        "xdivy": lambda x, y: np.where(x == 0, 0, x / y),
        "xlogy": special.xlogy,
        "xlog1py": special.xlog1py,
        "logical_not": lambda x, y: ~np.logical_and(x, y),
        "igamma": special.gammainc,
        "igammac": special.gammaincc,
    }


TRANSFORMS = {
    **{name: getattr(np, name) for name in ["abs", "sqrt", "exp", "log", "tanh", "copy"]},
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.where(x < 0, 0.01 * x, x),
    "sigmoid": special.expit,
    "erf": special.erf,
    "gelu": lambda x: x * special.ndtr(x),
}
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "product": np.prod, "min": np.min, "max": np.max}


def expected_of(result, x, y):
    params = result["params"]
    axes = params.get("axis", "all")
    axes = range(x.ndim) if axes == "all" else sorted(map(int, axes.split("+")))
    if result["name"] == "tensor.reduce":
        if params["op"] != "argmax":
            return REDUCTIONS[params["op"]](x, axis=tuple(axes))
        moved = np.moveaxis(x, axes, range(-len(axes), 0))
        return moved.reshape(*moved.shape[: -len(axes)], -1).argmax(axis=-1)
    if y is None:
        return TRANSFORMS[params["op"]](x)
    if result["name"] == "tensor.broadcast":
        assert y.shape == tuple(x.shape[axis] for axis in axes)
        y = y.reshape([side if axis in axes else 1 for axis, side in enumerate(x.shape)])
    return formulas(params["type"])[params["op"]](x, y)


def check_saved(folder, *arguments):
    results = results_of(*arguments, "--no-roofs", "--seed=1", "--save-arrays", folder)
    for result in results:
        arrays = {name: np.load(path) for name, path in result["arrays"].items()}
        params, z = result["params"], arrays["z"]
        assert arrays["x"].shape == tuple(map(int, params["shape"].split("x")))
        assert arrays["x"].dtype == np.dtype("float" + params["type"][1:])
        x, y = (arrays[name].astype(float) if name in arrays else None for name in "xy")
        with np.errstate(all="ignore"):
            expected = np.asarray(expected_of(result, x, y), float)
        assert z.shape == expected.shape and np.isfinite(z).all(), result
        eps = np.finfo(arrays["x"].dtype).eps
        # SciPy's own Q is some 200 ULP off in places.
        ulps = {"igamma": 100, "igammac": 400}.get(params["op"], 6) if eps < 1e-4 else 1
        # These cancel, so their error goes by the size of the inputs.
        floor = 16 * eps if params["op"] in ("mod", "reverse_mod", "gelu") else 0
        tiny = np.finfo(arrays["x"].dtype).smallest_subnormal
        np.testing.assert_allclose(z, expected, ulps * eps, floor + tiny, err_msg=str(params))
    return results


@pytest.mark.sanitized
def test_every_operation_in_every_type(tmp_path):
    results = check_saved(tmp_path, "tensor", "--device=cpu", "-ashape=41x67", "-atype=f16,f32,f64")
    assert len(results) == 3 * (31 * 4 + 10 + 6 + 1)


@pytest.mark.parametrize("device", DEVICES)
def test_layouts(device, tmp_path):
    common = ["--device", device, "-ashape=5x3x37x18", "-atype=f16"]
    axes = ["-aop=subtract", "-aaxis=3+1", "-aorder=l,f/l/c"]
    check_saved(tmp_path, "tensor.broadcast", *common, *axes)
    check_saved(tmp_path, "tensor.reduce", *common, "-aop=argmax", "-aaxis=0+2,all", "-aorder=f/c")
    check_saved(tmp_path, "tensor.copy", *common, "-aorder=c/l", "-astep=3")
    axes = ["-aop=subtract", "-ainplace=yes,y", "-astep=2"]
    check_saved(tmp_path, "tensor.pairwise", *common, *axes)


def test_inputs_reach_every_branch(tmp_path):
    axes = ["-ashape=2000", "-aop=safe_divide,amin,igamma"]
    guarded, ties, gamma = (
        [np.load(result["arrays"][name]) for name in "xy"]
        for result in sorted(
            check_saved(tmp_path, "tensor.pairwise", "--device=cpu", *axes),
            key=lambda result: axes[1].index(result["params"]["op"]),
        )
    )
    assert all(set(np.sign(values)) == {-1, 0, 1} for values in guarded)
    assert (ties[0] == -ties[1]).any()
    assert set(gamma[1] < gamma[0] + 1) == {False, True}


def test_a_long_run_in_place_does_not_drift(tmp_path):
    axes = ["-aop=exp", "-ashape=100", "-ainplace=yes", "--samples=50", "--save-arrays", tmp_path]
    result = record("bench", "tensor.transform", "--device=cpu", *axes).one("result")
    x, z = (np.load(result["arrays"][name]) for name in "xz")
    assert result["counters"]["batch"] > 10
    np.testing.assert_allclose(z, np.exp(x), 1e-6)


def test_offsets_past_2_to_the_31():
    axes = [
        "-atype=f16",
        "-ashape=2049x1024",
        "-astep=1024",
        "-aorder=c/f",
        "--device=cpu",
        "--no-roofs",
    ]
    result = record("bench", "tensor.copy", *axes, *ONCE, status=None).one("result")
    if "are free" in result.get("reason", ""):
        pytest.skip("needs 5 GB of memory")
    assert result["verified"]


@pytest.mark.parametrize(
    ("arguments", "elements"),
    [
        ("scalar", 2 * 60 + 1),
        ("transform -ainplace=yes -astep=2", 2 * 60),
        ("pairwise", 3 * 60),
        ("broadcast -aaxis=0+2", 2 * 60 + 15),
        ("reduce -aaxis=1", 60 + 15),
    ],
)
def test_bytes_count_each_operand_once(arguments, elements):
    op = {"t": "abs", "r": "sum"}.get(arguments[0], "add")
    [result] = results_of(*f"tensor.{arguments} -aop={op} -ashape=3x4x5 --device=cpu".split())
    assert result["bytes_per_second"] * result["seconds"]["median"] == pytest.approx(4 * elements)


@pytest.mark.parametrize(
    "arguments",
    ["transform -aop=exp", "scalar -aop=add -ainplace=yes -astep=3", "reduce -aop=mean"],
)
@pytest.mark.parametrize("drill", ["flip", "stuck", "nan", "skip"])
def test_drills_are_caught_even_within_the_bound(arguments, drill):
    words = f"tensor.{arguments} -ashape=999 --device=cpu --seed=32 --inject={drill}".split()
    run = record("bench", *words, *ONCE, status=1)
    assert run.one("fault")["kind"] == "wrong" and "bytes_per_second" not in run.one("result")


@pytest.mark.parametrize(
    ("bad", "good", "cause"),
    [
        ("axis=2", "1", "axis 2 is outside rank 2"),
        ("axis=-1", "1", "axis -1 is outside rank 2"),
        ("axis=1+1", "1", "axis 1 is repeated"),
        ("shape=4x0", "4x4", "a side of zero"),
        ("shape=4294967296x4294967296", "4x4", "overflows"),
        ("shape=4x99999999999999999999", "4x4", "overflows"),
        ("shape=1x1x1x1x1x1x1", "4x4", "the limit is 6"),
        ("order=c/c/f", "c/f/c", "orders cannot differ"),
    ],
)
def test_a_refusal_is_an_error_alone_and_a_skip_in_a_sweep(bad, good, cause):
    name, value = bad.split("=")
    axes = {"op": "add", "shape": "4x4", "axis": "0", "inplace": "yes"}

    def words(values):
        given = (f"-a{axis}={text}" for axis, text in (axes | {name: values}).items())
        return ["bench", "tensor.broadcast", "--device=cpu", *ONCE, *given]

    assert cause in kiln(*words(value), status=2).err
    skipped, ran = record(*words(f"{value},{good}")).lines("result")
    assert skipped["status"] == "skipped" and cause in skipped["reason"] and ran["verified"]


@pytest.mark.parametrize("axis", ["shape=4,4y4", "shape=x", "order=c,q", "order=c/c/c/c", "axis=+"])
def test_a_malformed_value_is_always_an_error(axis):
    assert "write" in kiln("bench", "tensor.broadcast", "-a", axis, status=2).err


def test_the_table_has_libnd4js_columns():
    words = [
        "bench",
        "tensor.broadcast",
        "--device=cpu",
        "-aop=add",
        "-ashape=9x16,9x4",
        "-aaxis=1",
    ]
    header, first = kiln(*words, *ONCE).out.split("tensor.broadcast\n")[1].splitlines()[:2]
    wanted = "type inplace shape strides axis order mean median min max stdev GB/s roof"
    assert set(wanted.split()) <= set(header.split()) and " 4x1 " in first
    rows = csv.DictReader(io.StringIO(kiln(*words, *ONCE, "-aorder=f", "--format=csv").out))
    assert [row["strides"] for row in rows] == ["1x9", "1x9"]


def test_the_suites_list_their_cases():
    text = kiln("bench", "tensor.broadcast", "--list").out
    assert "65536x1024" in text and "order=c,l" in text and "8x16x16x16x32" in text
