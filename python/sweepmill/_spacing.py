"""The start, step and unit of an xarray dimension, from its coordinate."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from . import _core
from ._rulers import UNITS, Declared
from ._types import Array

SECONDS = UNITS.index("s")
LONG_UNITS = {
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
    "d": 86400,
    "day": 86400,
}
"""Units of time that the CF conventions have beside those of SI."""

JITTER = 0.01
"""How far a value of an even coordinate may lie from its place, in steps."""
PROBES = 4096
"""A gap displaces all values after it, so a long coordinate need not be read whole."""


def coordinates_along(x: Any, dimension: Hashable) -> list[Hashable]:
    """Those that may give a dimension its step: its own, and then `time` and `distance`."""
    names = dict.fromkeys((dimension, "time", "distance"))
    return [name for name in names if name in x.coords and x.coords[name].dims == (dimension,)]


def spacing_of(x: Any, dimension: Hashable) -> Declared:
    """From the first of its coordinates that has a unit, or else from the first."""
    found = [_measure(name, x.coords[name].variable) for name in coordinates_along(x, dimension)]
    found.sort(key=lambda declared: not declared.unit)
    return found[0] if found else Declared(dimension, fault=f"{dimension} has no coordinate")


def _measure(name: Hashable, variable: Any) -> Declared:
    def faulty(fault: str) -> Declared:
        return Declared(name, fault=f"the coordinate {name} {fault}")

    if variable.dtype.kind not in "iufmM":
        return faulty("holds neither numbers nor NumPy's times")
    if variable.size < 2:
        return faulty("has too few values for a step")
    spread = np.linspace(0, variable.size - 1, min(variable.size, PROBES)).round().astype(np.int64)
    places = np.union1d(spread, np.arange(min(variable.size, PROBES)))
    probed = variable[places]
    if isinstance(probed.dtype, pd.DatetimeTZDtype):
        values = pd.DatetimeIndex(probed.data).tz_convert(None).values
    else:
        values = np.asarray(probed.values)
    if pd.isna(values).any() or np.isinf(values).any():
        return faulty("has missing values")

    unit, factor, start = SECONDS, 1.0, 0.0
    if values.dtype.kind in "mM":
        tick, count = np.datetime_data(values.dtype)
        factor = float(np.timedelta64(count, tick) / np.timedelta64(1, "s"))  # type: ignore[call-overload]
        start = float(values.astype(np.int64)[0]) * factor if values.dtype.kind == "m" else 0
        values = values.astype(np.int64)
    else:
        unit, factor = _unit_named(variable.attrs.get("units"))
        start = float(values[0]) * factor
    step = _even_step(values, places, factor)
    if not step:
        return faulty("is uneven")
    lack = None if unit else f"the coordinate {name} has no attribute units in s, Hz or m"
    return Declared(name, unit, start, step, fault=lack)


def _unit_named(units: object) -> tuple[int, float]:
    """The unit, and what turns values into it."""
    name = units.decode(errors="replace") if isinstance(units, bytes) else str(units)
    name = name.partition(" since ")[0].strip()
    with suppress(ValueError):
        return _core.parse_unit(name)
    seconds = LONG_UNITS.get(name.removesuffix("s"))
    return (SECONDS, seconds) if seconds else (0, 1)


def _even_step(values: Array, places: Array, factor: float) -> float:
    """0 unless the values, which lie at those places, are on a straight line."""
    if values.dtype.kind == "f":
        offsets = values.astype(float) - float(values[0])
        resolution = float(np.spacing(abs(values).max()))
    else:
        # The difference is exact, where a float would round the values themselves.
        offsets = (values.astype(np.int64) - values.astype(np.int64)[0]).astype(float)
        resolution = 1
    step = float(offsets[-1] / places[-1])
    error = float(abs(offsets - step * places).max())
    if not step or not error <= JITTER * abs(step) + min(resolution, abs(step) / 4):
        return 0
    doubt = 2 * error + (resolution if values.dtype.kind == "f" else 0)
    return _roundest(step * factor, doubt * factor / int(places[-1]))


def _roundest(step: float, doubt: float) -> float:
    """Times that were rounded give nearly 1/48000, and the rate that made them was 48000."""
    for digits in range(15):
        for guess in float(f"{step:.{digits}e}"), 1 / float(f"{1 / step:.{digits}e}"):
            if abs(guess - step) <= doubt + 4e-16 * abs(step):
                return guess
    return step
