"""A call's text and options, as the key to a cached plan and as the library takes them."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._types import DTYPES, Array, unsupported

Bindings: TypeAlias = tuple[tuple[str, int, bytes], ...]
"""The name, type and values of each vector."""

Request: TypeAlias = tuple[str, str, int | str | None, int | None, Bindings]
"""Text, device, memory, threads and bindings. It is a plain tuple because every call makes one."""

DEVICE_AUTO, DEVICE_CPU = -2, -1


def bind(arrays: Mapping[str, Array] | None) -> Bindings:
    """Copies the vectors, so that a later change to one cannot meet a stale plan."""
    return tuple((name, *_vector(name, array)) for name, array in (arrays or {}).items())


def _vector(name: str, array: Array) -> tuple[int, bytes]:
    may_be_on_gpu = hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray)
    values = np.asarray(array.tolist() if may_be_on_gpu else array)
    if values.ndim != 1:
        raise ValueError(f"@{name} must have one dimension, not the shape {values.shape}")
    if values.dtype.kind not in "biufc":
        raise unsupported(values.dtype)
    if values.dtype not in DTYPES:
        values = values.astype(complex if values.dtype.kind == "c" else float)
    return DTYPES.index(values.dtype), values.tobytes()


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


def plan_arguments(request: Request, layout: bytes, where: int, chunk: int = 0) -> tuple[Any, ...]:
    text, device, memory, threads, bindings = request
    number = device_number(device, where)
    return text, layout, where, number, _bytes_of(memory), threads or 0, chunk, bindings
