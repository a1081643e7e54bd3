"""Each tensor operation as a user of NumPy or PyTorch would write it, into a preallocated output.

Where neither has an operation, it is composed of theirs, with the output as the only temporary
where that is possible.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

Formula = Callable[[Any, Any, Any], object]
aten = torch.ops.aten


def common(m: Any) -> dict[str, Formula]:
    """What both spell alike."""

    def direct(function: Any) -> Formula:
        return lambda x, y, z: function(x, y, out=z)

    def unary(function: Any) -> Formula:
        return lambda x, y, z: function(x, out=z)

    def mod(x: Any, y: Any, z: Any) -> object:
        return m.subtract(x, m.multiply(y, m.floor(m.divide(x, y, out=z), out=z), out=z), out=z)

    names = "add subtract multiply divide pow atan2 logical_and logical_or logical_xor"
    return {
        **{name: direct(getattr(m, name)) for name in names.split()},
        **{name: unary(getattr(m, name)) for name in ("abs", "sqrt", "exp", "log", "tanh")},
        "min": direct(m.minimum),
        "max": direct(m.maximum),
        "floor_mod": direct(m.remainder),
        "reverse_subtract": lambda x, y, z: m.subtract(y, x, out=z),
        "reverse_divide": lambda x, y, z: m.divide(y, x, out=z),
        "squared_subtract": lambda x, y, z: m.square(m.subtract(x, y, out=z), out=z),
        "pow_derivative": lambda x, y, z: m.multiply(y, m.pow(x, y - 1, out=z), out=z),
        "floor_div": lambda x, y, z: m.floor(m.divide(x, y, out=z), out=z),
        "truncate_div": lambda x, y, z: m.trunc(m.divide(x, y, out=z), out=z),
        "mod": mod,
        "reverse_mod": lambda x, y, z: mod(y, x, z),
        "logical_not": lambda x, y, z: m.subtract(1, m.logical_and(x, y, out=z), out=z),
    }


NUMPY: dict[str, Formula] = {
    **common(np),
    "copy": lambda x, y, z: np.copyto(z, y),
    "amin": lambda x, y, z: np.copyto(z, np.where(abs(x) < abs(y), x, y)),
    "amax": lambda x, y, z: np.copyto(z, np.where(abs(x) > abs(y), x, y)),
    "safe_divide": lambda x, y, z: np.copyto(np.divide(x, y, out=z), 0, where=y == 0),
    "xdivy": lambda x, y, z: np.copyto(np.divide(x, y, out=z), 0, where=x == 0),
    "xlogy": lambda x, y, z: np.copyto(np.multiply(x, np.log(y), out=z), 0, where=x == 0),
    "xlog1py": lambda x, y, z: np.copyto(np.multiply(x, np.log1p(y), out=z), 0, where=x == 0),
    "relu": lambda x, y, z: np.maximum(x, 0, out=z),
    "leaky_relu": lambda x, y, z: np.maximum(x, np.multiply(x, 0.01, out=z), out=z),
    "sigmoid": lambda x, y, z: np.reciprocal(
        np.add(np.exp(np.negative(x, out=z), out=z), 1, out=z), out=z
    ),
}
NUMPY["divide_no_nan"] = NUMPY["safe_divide"]

TORCH: dict[str, Formula] = {
    **common(torch),
    "copy": lambda x, y, z: z.copy_(y),
    "amin": lambda x, y, z: torch.where(x.abs() < y.abs(), x, y, out=z),
    "amax": lambda x, y, z: torch.where(x.abs() > y.abs(), x, y, out=z),
    "truncate_div": lambda x, y, z: torch.div(x, y, rounding_mode="trunc", out=z),
    "safe_divide": lambda x, y, z: torch.div(x, y, out=z).masked_fill_(y == 0, 0),
    "xdivy": lambda x, y, z: torch.div(x, y, out=z).masked_fill_(x == 0, 0),
    "xlogy": lambda x, y, z: torch.xlogy(x, y, out=z),
    "xlog1py": lambda x, y, z: torch.special.xlog1py(x, y, out=z),
    "igamma": lambda x, y, z: torch.igamma(x, y, out=z),
    "igammac": lambda x, y, z: torch.igammac(x, y, out=z),
    "relu": lambda x, y, z: torch.clamp_min(x, 0, out=z),
    "leaky_relu": lambda x, y, z: aten.leaky_relu.out(x, 0.01, out=z),
    "sigmoid": lambda x, y, z: torch.sigmoid(x, out=z),
    "erf": lambda x, y, z: torch.erf(x, out=z),
    "gelu": lambda x, y, z: aten.gelu.out(x, out=z),
}
TORCH["divide_no_nan"] = TORCH["safe_divide"]


def numpy_reduction(op: str, axes: tuple[int, ...]) -> Formula:
    if op == "argmax":
        return lambda x, y, z: np.argmax(flattened(np, x, axes), axis=merged_axis(axes), out=z)
    if op == "mean":
        return lambda x, y, z: x.mean(axis=axes, out=z)
    function: Any = {"sum": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}
    reduce = function[op].reduce
    return lambda x, y, z: reduce(x, axis=axes, out=z)


def torch_reduction(op: str, axes: tuple[int, ...]) -> Formula:
    if op in ("argmax", "product"):
        single = torch.argmax if op == "argmax" else torch.prod
        return lambda x, y, z: single(flattened(torch, x, axes), merged_axis(axes), out=z)
    function = {"sum": torch.sum, "mean": torch.mean, "min": torch.amin, "max": torch.amax}[op]
    return lambda x, y, z: function(x, axes, out=z)


def merged_axis(axes: tuple[int, ...]) -> int:
    return axes[0] if len(axes) == 1 else -1


def flattened(m: Any, x: Any, axes: tuple[int, ...]) -> Any:
    """For the functions that take one axis alone."""
    if len(axes) == 1:
        return x
    moved = m.moveaxis(x, axes, tuple(range(-len(axes), 0)))
    return moved.reshape(*moved.shape[: -len(axes)], -1)
