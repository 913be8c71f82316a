"""What the indices of an axis stand for: as the caller declares it, and as a result has it."""

import datetime
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

UNITS = ("", "s", "Hz", "m", "1/m")
"""In the order of swm_unit."""


class Ruler(NamedTuple):
    """Index i of an axis lies at ``start + i * step``."""

    unit: str
    """``"s"``, ``"Hz"``, ``"m"``, ``"1/m"``, or ``""`` for none."""
    start: float
    step: float
    length: int | None = None
    """Of a result's axis, if it is known."""
    period: float = 0
    """If not 0, these are frequencies in a transform's own order, which repeat after so many."""
    period_start: float = 0
    """Where such frequencies start again."""

    def at(self, indices: ArrayLike) -> NDArray[np.float64]:
        """The coordinates of these indices."""
        places = np.asarray(indices, float)
        if self.period:
            # The margin keeps rounding from sending the lowest frequency to the top.
            above = places + (self.start - self.period_start) / self.step + 1e-4
            places = places - np.floor(above / self.period) * self.period
        # A whole number of steps is multiplied once, which gives numpy.fft.fftfreq's own values.
        steps = np.round(self.start / self.step)
        if steps * self.step == self.start:
            return np.asarray((steps + places) * self.step)
        return np.asarray(self.start + places * self.step)

    def values(self) -> NDArray[np.float64]:
        """The coordinates of the whole axis."""
        if self.length is None:
            raise ValueError("the length of this axis is not known; give `at` the indices")
        return self.at(np.arange(self.length))


Duration: TypeAlias = datetime.timedelta | np.timedelta64
Steps: TypeAlias = Mapping[Any, str | float | Duration | Ruler]
"""For any axis or xarray dimension, a step such as ``"4ns"``, or a rate such as ``"48kHz"``."""


class Declared(NamedTuple):
    """What the library is told of an axis of the input. A step of 0 is none."""

    axis: Hashable
    unit: int = 0
    start: float = 0
    step: float = 0
    name: str | None = None
    fault: str | None = None
    """Why it has no unit."""


Declarations: TypeAlias = tuple[Declared, ...]


def seconds_of(duration: Duration) -> float:
    if isinstance(duration, datetime.timedelta):
        return duration / datetime.timedelta(seconds=1)
    return float(duration / np.timedelta64(1, "s"))


def declare(steps: Steps | None) -> Declarations:
    if steps is None:
        return ()
    if not isinstance(steps, Mapping):
        raise TypeError(f"steps takes a dict, such as {{'records': '48kHz'}}, not {steps!r}")
    return tuple(_declared(axis, step) for axis, step in steps.items())


def _declared(axis: Hashable, step: object) -> Declared:
    if isinstance(step, Ruler):
        if step.unit not in UNITS or step.period or not step.step:
            raise ValueError(
                f"a Ruler in steps needs one of the units {UNITS}, a step and no period; "
                f"this is {step}"
            )
        return Declared(axis, UNITS.index(step.unit), float(step.start), float(step.step))
    if isinstance(step, Duration):
        step = f"{seconds_of(step)!r}s"
    elif isinstance(step, Real):
        step = repr(float(step))
    if not isinstance(step, str):
        raise TypeError(f"a step is text such as '4ns', a number or a duration, not {step!r}")
    unit, size = _core.parse_step(step)
    return Declared(axis, unit, 0, size)
