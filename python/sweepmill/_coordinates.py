"""The values of an xarray coordinate at positions that may lie between its indices."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ._types import Array

EXACT_HALVES = 2**52
"""Below this, a float64 holds every integer and the centre of any two."""
TICKS_PER_SECOND = {"ns": 10**9, "us": 10**6, "ms": 10**3, "s": 1}


def values_at(variable: Any, dimension: Hashable, positions: Array) -> Any:
    """Numbers and times are interpolated, and go on straight past the ends; labels are not."""
    last = variable.sizes[dimension] - 1
    nearest = np.clip(np.floor(positions + 0.5), 0, last).astype(int)
    is_exact = abs(nearest - positions) < 1e-12  # a step such as 1/3 is rounded
    if variable.dtype.kind not in "iufmM" or last < 1 or not variable.size or is_exact.all():
        return variable.isel({dimension: nearest})
    if isinstance(variable.dtype, pd.DatetimeTZDtype):
        utc = pd.DatetimeIndex(variable.data).tz_convert(None)
        times = values_at(xr.Variable(variable.dims, utc), dimension, positions).values
        zoned = pd.DatetimeIndex(times, tz="UTC").tz_convert(variable.dtype.tz)
        return xr.Variable(variable.dims, zoned, variable.attrs)

    # A position on an index takes that value alone, even if its neighbour is missing.
    lower = np.where(is_exact, nearest, np.clip(np.floor(positions), 0, last - 1).astype(int))
    below, above = (variable.isel({dimension: at}) for at in (lower, lower + ~is_exact))
    fraction = xr.Variable((dimension,), positions - lower)
    if variable.dtype.kind in "mM":
        between = _times_between(below, above, fraction)
    elif variable.dtype.kind in "iu" and variable.dtype.itemsize == 8:
        between = _integers_between(below, above, fraction)
    else:
        between = _floats_between(below, above, fraction)
    between.attrs = variable.attrs
    return between


def _floats_between(below: Any, above: Any, fraction: Any) -> Any:
    below, above = below.astype(float), above.astype(float)
    return below + (above - below) * fraction


def _integers_between(below: Any, above: Any, fraction: Any) -> Any:
    """As floats if those keep every digit, or if no integer type has the range."""
    floats = _floats_between(below, above, fraction)
    low, high = float(floats.min()), float(floats.max())
    if max(-low, high) < EXACT_HALVES and _greatest(below, above) < EXACT_HALVES:
        return floats
    for dtype in below.dtype, np.dtype(np.int64):
        if _is_inside(fraction) or np.iinfo(dtype).min <= low <= high < np.iinfo(dtype).max:
            return _rounded_between(below, above, fraction).astype(dtype)
    return floats


def _times_between(below: Any, above: Any, fraction: Any) -> Any:
    """In the finest unit that has the range, since in whole seconds no centre lies between two."""
    is_known = below.notnull() & above.notnull()
    kind, own_unit = below.dtype.kind, np.datetime_data(below.dtype)[0]
    unit = "ns"
    if own_unit != "ns" or not _is_inside(fraction):
        ends = [end.astype(np.int64).where(is_known, 0) for end in (below, above)]
        ticks = _greatest(*ends, _floats_between(ends[0], ends[1], fraction))
        seconds = ticks / TICKS_PER_SECOND[own_unit]
        unit = next((u for u, rate in TICKS_PER_SECOND.items() if seconds * rate < 2**63), "s")
    dtype = np.dtype(f"{kind}8[{unit}]")
    below, above = (end.astype(dtype).astype(np.int64) for end in (below, above))
    return _rounded_between(below, above, fraction).astype(dtype).where(is_known)


def _rounded_between(below: Any, above: Any, fraction: Any) -> Any:
    """Of 64-bit integers. They are taken in halves, so that no float has to hold all the digits."""
    high = _difference(above >> 32, below >> 32) * fraction
    low = _difference(above & 0xFFFFFFFF, below & 0xFFFFFFFF) * fraction
    whole = high.round()
    rest = ((high - whole) * 2**32 + low).round()
    # Sums that wrap round on the way still end at the right value.
    return below.astype(np.int64) + (whole.astype(np.int64) << 32) + rest.astype(np.int64)


def _difference(above: Any, below: Any) -> Any:
    return above.astype(float) - below.astype(float)


def _greatest(*variables: Any) -> float:
    return max(float(abs(variable.astype(float)).max()) for variable in variables)


def _is_inside(fraction: Any) -> bool:
    return bool(fraction.min() >= 0 and fraction.max() <= 1)
