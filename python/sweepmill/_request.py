"""A call's text and options, as the key to a cached plan and as the library takes them."""

import re
from collections.abc import Mapping
from typing import Any, Final, TypeAlias

import numpy as np

from . import _core
from ._attributes import applied, attributes_of, has_attributes
from ._libraries import is_lazy, is_masked
from ._missing import AS_DECLARED, Reading, is_exact, with_nan
from ._rulers import Declarations
from ._types import AXIS_NAMES, DTYPES, Array, unsupported

Bindings: TypeAlias = tuple[tuple[str, int, bytes, bool], ...]
"""The name, type and values of each vector."""

Request: TypeAlias = tuple[str, str, int | str | None, int | None, Reading, Declarations, Bindings]
"""Text, device, memory, threads, reading, axes and bindings: a plain tuple, as each call makes
one."""
READING: Final = 4
DECLARED: Final = 5

DEVICE_AUTO, DEVICE_CPU = -2, -1


def with_reading(request: Request, reading: Reading) -> Request:
    text, device, memory, threads, _, declared, bindings = request
    return text, device, memory, threads, reading, declared, bindings


def with_declared(request: Request, declared: Declarations) -> Request:
    text, device, memory, threads, reading, _, bindings = request
    return text, device, memory, threads, reading, declared, bindings


def bind(arrays: Mapping[str, Array] | None, reading: Reading) -> Bindings:
    """Copies the vectors, so that a later change to one cannot meet a stale plan."""
    return tuple((name, *_vector(name, array, reading)) for name, array in (arrays or {}).items())


def _fetched(array: Array) -> Array:
    if is_lazy(array):
        array = array.compute()
    may_be_on_gpu = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
    values = np.asanyarray(array.tolist() if may_be_on_gpu else array)
    return with_nan(values) if is_masked(values) else values


def _unpacked(array: Array, reading: Reading) -> Array:
    """The input's code is not a vector's, but what turns its attributes off applies to both."""
    own = AS_DECLARED._replace(codes=reading.codes)
    if reading.nodata == "none":
        own = own._replace(nodata="none")
    own, values = applied(own, attributes_of(array), np.asarray(array))
    if own.code is not None:
        values = with_nan(values, (own.code,))
    if (own.scale, own.offset) == (1, 0):
        return values
    return values.astype(np.promote_types(values.dtype, float)) * own.scale + own.offset


def _vector(name: str, array: Array, reading: Reading) -> tuple[int, bytes, bool]:
    values = array
    if type(array) is not np.ndarray:
        values = _unpacked(array, reading) if has_attributes(array) else _fetched(array)
    if values.ndim != 1 and values.shape[1:] != (6,):
        raise ValueError(
            f"@{name} must have one dimension, or rows of six for iir, not the shape {values.shape}"
        )
    if values.dtype.kind not in "biufc":
        raise unsupported(values.dtype)
    if values.dtype not in DTYPES:
        values = values.astype(complex if values.dtype.kind == "c" else float)
    return DTYPES.index(values.dtype), values.tobytes(), values.ndim > 1 and len(values) > 1


def _bytes_of(memory: int | str | None) -> int:
    if not isinstance(memory, str):
        return int(memory or 0)
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", memory, re.IGNORECASE)
    if not size:
        raise ValueError(f"memory={memory!r} is not a size such as '256M' or '2G'")
    return int(float(size[1]) * 1024 ** " KMGT".index((size[2] or " ").upper()))


def device_number(device: object, where: int) -> int:
    """A device with no number is the GPU that holds the input, if one does."""
    number = _core.parse_device(str(device))
    if where < 0 or number == DEVICE_CPU:
        return number
    if str(device) not in ("auto", "cuda") and number != where:
        raise ValueError(f"the input is on cuda:{where}, so it cannot run on {device}")
    return where


def _place_of(axis: object) -> int:
    names = list(AXIS_NAMES.values())
    if axis not in names:
        raise ValueError(f"steps names {axis!r}; the axes are records, channels and samples")
    return names.index(str(axis))


def plan_arguments(request: Request, layout: bytes, where: int, chunk: int = 0) -> tuple[Any, ...]:
    text, device, memory, threads, reading, declared, bindings = request
    number = device_number(device, where)
    code = reading.code
    if code is not None and not is_exact(code):
        raise ValueError(
            f"nodata is {code}, which float64 cannot tell from its neighbours; "
            "mask such values instead, as numpy.ma.masked_equal does"
        )
    coding = code is not None, code or 0, reading.scale, reading.offset
    axes = tuple((_place_of(axis), *rest) for axis, *rest in declared)
    budget = _bytes_of(memory)
    return text, layout, where, number, budget, threads or 0, chunk, coding, axes, bindings
