"""Element types that the library reads as another: half floats, uint64 and bool."""

import sys
from typing import Any

import numpy as np

from ._libraries import is_lazy, is_subclass
from ._missing import Reading, held
from ._types import Array

READ_AS = {"float16": "float32", "bfloat16": "float32", "uint64": "int64", "bool": "uint8"}


def name_of_type(x: Array) -> str:
    dtype = getattr(x, "dtype", None)
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def widening_type(dtype: Any) -> np.dtype[Any] | None:
    """A stream's `dtype`, if it is read as another."""
    if isinstance(dtype, str):
        dtype = {"f16": "float16", "u64": "uint64"}.get(dtype, dtype)
        return np.dtype(dtype) if dtype in ("float16", "uint64", "bool") else None
    return np.dtype(dtype) if np.dtype(dtype).name in READ_AS else None


def read_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that `widened` gives."""
    wide = np.dtype(READ_AS[dtype.name])
    return wide if wide.kind == "f" else wide.newbyteorder(dtype.byteorder)


def widened_reading(reading: Reading, dtype: object) -> Reading:
    """A half float's `nodata` is rounded as its values were."""
    if reading.code is None or not isinstance(dtype, np.dtype) or dtype.kind != "f":
        return reading
    return reading.with_code(held("nodata", reading.code, dtype))


def needs_widening(x: Array) -> bool:
    return name_of_type(x) in READ_AS and (is_lazy(x) or hasattr(x, "view"))


def widened(x: Array) -> Array:
    """Half floats are copied, and the others only viewed."""
    own = name_of_type(x)
    is_tensor = is_subclass(type(x), "torch", "Tensor")
    dtype: Any = (
        getattr(sys.modules["torch"], READ_AS[own]) if is_tensor else np.dtype(READ_AS[own])
    )
    if is_lazy(x):
        return x.map_blocks(widened, meta=widened(x._meta))
    if READ_AS[own] == "float32":
        return x.to(dtype) if is_tensor else x.astype(dtype)
    x = x.view(dtype if is_tensor else dtype.newbyteorder(x.dtype.byteorder))
    if own == "uint64" and 0 not in x.shape and x.min() < 0:
        raise ValueError(
            "uint64 is read as int64, and this array has a value of 2**63 or more; "
            "convert it to float64"
        )
    return x
