"""Missing and packed values: what the library is told of them, and masks as NaN and back."""

import math
import sys
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._libraries import is_lazy, is_masked
from ._types import Array, Output, unsupported

Nodata: TypeAlias = float | np.floating[Any] | np.integer[Any] | Literal["none"] | None
"""A value that marks missing ones, ``"none"`` for no such value, or None for the array's own."""


class Reading(NamedTuple):
    """How to read an input's values. It is part of a plan's key, so NaN is a word here."""

    nodata: float | Literal["nan", "none"] | None = None
    codes: bool = False
    scale: float = 1
    offset: float = 0

    @property
    def code(self) -> float | None:
        if isinstance(self.nodata, str):
            return math.nan if self.nodata == "nan" else None
        return self.nodata

    def with_code(self, code: float) -> "Reading":
        return self._replace(nodata=code if code == code else "nan")


AS_DECLARED = Reading()


def reading_of(nodata: object, codes: bool) -> Reading:
    """From the caller's options."""
    if nodata is None:
        return Reading(codes=True) if codes else AS_DECLARED
    if isinstance(nodata, np.ndarray) and nodata.ndim == 0:
        nodata = nodata[()]
    if isinstance(nodata, str) and nodata in ("none", "nan"):
        return Reading("none" if nodata == "none" else "nan", bool(codes))
    if isinstance(nodata, bool) or not isinstance(nodata, Real):
        error = ValueError if isinstance(nodata, str) else TypeError
        raise error(f"nodata takes a real number, nan or 'none', not {nodata!r}")
    code = int(nodata) if isinstance(nodata, Integral) else float(nodata)
    if isinstance(code, int) and abs(code) > sys.float_info.max:
        raise ValueError("nodata is beyond the range of every type")
    return Reading(codes=bool(codes)).with_code(code)


def is_exact(code: float) -> bool:
    """Whether the library, which takes a double, can tell an integer from its neighbours."""
    return not isinstance(code, int) or abs(code) > 2**64 or float(code) == code


def held(name: str, code: float, dtype: np.dtype[Any]) -> float:
    """A code as an array of that type holds it."""
    if dtype.kind == "b":
        dtype = np.dtype(np.uint8)
    if dtype.kind in "fc":
        with np.errstate(over="ignore"):
            rounded = float(np.finfo(dtype).dtype.type(code))
        if math.isfinite(rounded) or not math.isfinite(code):
            return rounded
    elif dtype.kind not in "iu":
        raise unsupported(dtype)
    elif np.iinfo(dtype).min <= code <= np.iinfo(dtype).max and code == int(code):
        return int(code)
    raise ValueError(f"{name} is {code!r}, which {dtype.name} cannot hold")


def has_mask(x: Array) -> bool:
    """Of a masked array, or a Dask array that declares such chunks."""
    return is_masked(x._meta if is_lazy(x) else x)


def marked(reading: Reading, x: Array, codes: tuple[float, ...]) -> tuple[Reading, Array]:
    """What to give the library, so that `codes` and any mask of `x` are missing."""
    if has_mask(x) and reading.nodata == "none":
        return reading, _each_chunk(np.ma.getdata, x, x.dtype)
    if not has_mask(x) and len(codes) <= 1 and all(map(is_exact, codes)):
        return reading.with_code(codes[0]) if codes else reading, x
    return reading.with_code(math.nan), _each_chunk(with_nan, x, _float_for(x.dtype), codes=codes)


def unmasked(reading: Reading, x: Array) -> tuple[Reading, Array]:
    """For an array that says nothing of itself but its mask."""
    code = reading.code
    return marked(reading, x, () if code is None else (held("nodata", code, x.dtype),))


def _each_chunk(function: Any, x: Array, dtype: np.dtype[Any], **options: Any) -> Array:
    if not is_lazy(x):
        return function(x, **options)
    like = x._meta.data if is_masked(x._meta) else x._meta
    return x.map_blocks(function, meta=like.astype(dtype), **options)


def _float_for(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The working float, or its complex type."""
    if dtype.kind not in "biufc":
        raise unsupported(dtype)
    return np.promote_types(dtype, np.float32)


def with_nan(x: Array, codes: tuple[float, ...] = ()) -> Array:
    """Floats, with NaN for what is masked or one of `codes`. Floats with neither are not copied."""
    dtype = _float_for(x.dtype)
    holes = [x.mask] if is_masked(x) and x.mask.any() else []
    x = x.data if is_masked(x) else x
    holes += [x == x.dtype.type(code) for code in codes if code == code]
    values = x.astype(dtype, copy=bool(holes))
    for hole in holes:
        values[hole] = complex(math.nan, math.nan) if dtype.kind == "c" else math.nan
    return values


def filled(reading: Reading, x: Array, advice: str) -> Array:
    """A masked array's values, for a plan that was made before its mask was known."""
    if reading.nodata == "none" or not np.ma.is_masked(x):
        return x.data
    if reading.code is None:
        raise TypeError(f"a mask would be ignored; {advice}")
    return x.filled(held("nodata", reading.code, x.dtype))


def mask_of(values: Array, code: float | None) -> Array:
    """Where a result is missing."""
    if code is None:
        return np.ma.nomask
    if values.dtype.kind in "iu":
        return values == code
    return np.isnan(values) if math.isnan(code) else np.isnan(values) | (values == code)


def with_mask(values: Array, code: float | None) -> Array:
    return np.ma.MaskedArray(values, mask_of(values, code), fill_value=code)


def renew_mask(out: Array, output: Output) -> None:
    """A masked `out` would otherwise keep the mask of its earlier values."""
    if is_masked(out):
        out.mask = mask_of(out.data, output.nodata)
