"""How a stage's function writes its arguments as text."""

import operator
import re
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from ._libraries import is_labelled
from ._missing import Nodata
from ._pipeline import run
from ._rulers import Duration, Steps, seconds_of
from ._types import AXIS_NAMES, Array, axes_named, axes_of

Axis: TypeAlias = int | str
"""``"records"``, ``"samples"``, a number as in NumPy, the name of an xarray dimension, or by its
unit ``"time"``, ``"distance"`` or ``"frequency"``. Reductions and `crop` also take ``"channels"``.
"""
Length: TypeAlias = int | str | Duration
"""A number of records or samples, or a quantity such as ``"0.5s"``."""
Extent: TypeAlias = float | str | Duration
"""The same, but it need not be whole."""
Frequency: TypeAlias = float | str
"""In cycles for each record or sample, or a quantity such as ``"50Hz"``."""
Window: TypeAlias = Literal["none", "hann", "hamming", "blackman", "blackmanharris", "flattop"]
"""Periodic, as from ``scipy.signal.get_window``. A vector may stand in the place of a name."""

QUANTITY = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)? ?/?[^\W\d_]?(s|Hz|m)")
PLAIN_UNITS = str.maketrans({" ": None, "\N{MICRO SIGN}": "u", "\N{GREEK SMALL LETTER MU}": "u"})


class OptionsButNodata(TypedDict, total=False):
    """For a stage that has a `nodata` of its own."""

    device: str
    out: Array
    stream: Any
    memory: int | str | None
    threads: int | None
    steps: Steps | None
    codes: bool


class Options(OptionsButNodata, total=False):
    """The options of `run`."""

    nodata: Nodata


def _axis_name(x: Array, axis: Axis) -> str:
    if is_labelled(x) and axis in x.dims:
        axis = x.dims.index(axis)
    if isinstance(axis, str):
        return axis
    if not isinstance(axis, int | np.integer):
        raise TypeError(
            f"axis is one name or number, not {axis!r}; a reduction with none takes both"
        )
    axes = axes_named(x.dims) if is_labelled(x) else axes_of(np.ndim(x))
    if not -len(axes) <= axis < len(axes):
        raise np.exceptions.AxisError(axis, len(axes))
    return AXIS_NAMES[axes[axis]]


class _Text(str):
    """An argument that is pipeline text already."""


def formula(name: str, text: str) -> _Text:
    if not isinstance(text, str):
        raise TypeError(f"{name} is a formula as text, such as 'max(samples)'")
    return _Text(f"({text})")


def one_or_pair(name: str, value: Any) -> Any:
    if np.ndim(value) == 0:
        return value
    return _Text(f"[{', '.join(_text_of(name, one) for one in value)}]")


def is_quantity(text: str) -> bool:
    return bool(QUANTITY.fullmatch(text))


def _text_of(name: str, value: Any) -> str:
    if type(value) in (int, float):
        return repr(value)
    if isinstance(value, _Text):
        return value
    if isinstance(value, str):
        if is_quantity(value):
            return value.translate(PLAIN_UNITS)
        if not value.isidentifier():
            raise ValueError(f"{name} takes one word, or a number with a unit, not {value!r}")
        return value
    if isinstance(value, Duration):
        return f"{seconds_of(value)!r}s"
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if np.iscomplexobj(value):
        raise TypeError(f"{name} must be real; `multiply` takes complex values")
    try:
        return str(operator.index(value))
    except TypeError:
        return repr(float(value))


def run_stage(
    stage: str, x: Array, options: Options, vectors: Mapping[str, Array] | None = None, **given: Any
) -> Array:
    if given.get("axis") is not None:
        given["axis"] = _axis_name(x, given["axis"])
    words = [f"{key}={_text_of(key, value)}" for key, value in given.items() if value is not None]
    if vectors:
        words += [f"{key}=@{key}" for key in vectors]
    return run(f"{stage}({', '.join(words)})", x, arrays=vectors, **options)


def run_windowed(
    stage: str, x: Array, options: Options, window: Window | Array, **given: Any
) -> Array:
    if window is None or isinstance(window, str):
        return run_stage(stage, x, options, window="none" if window is None else window, **given)
    if isinstance(window, tuple) and any(isinstance(part, str) for part in window):
        raise TypeError(f"window is a name or a vector; pass scipy.signal.get_window({window}, n)")
    return run_stage(stage, x, options, {"window": window}, **given)
