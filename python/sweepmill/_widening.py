"""Element types that the library reads as another: half floats, uint64 and bool."""

import sys
from typing import Any

import numpy as np

from ._libraries import is_lazy, is_subclass
from ._types import Array

READ_AS = {"float16": "float32", "bfloat16": "float32", "uint64": "int64", "bool": "uint8"}


def _type_of(x: Array) -> str:
    dtype = getattr(x, "dtype", None)
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def needs_widening(x: Array) -> bool:
    return _type_of(x) in READ_AS and (is_lazy(x) or hasattr(x, "view"))


def widened(x: Array) -> Array:
    """Half floats are copied, and the others only viewed."""
    own = _type_of(x)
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
