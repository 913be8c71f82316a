"""The functions of the stages whose results depend on all values before them."""

from typing import Unpack

from ._arguments import Axis, Frequency, Options, run_stage
from ._types import Array


def lowpass(
    x: Array,
    cut: Frequency,
    axis: Axis,
    order: int = 4,
    zero_phase: bool = False,
    **options: Unpack[Options],
) -> Array:
    """A Butterworth low-pass filter, which starts as if the first value had always been there.

    `cut` has a unit, as in ``"50Hz"``, or is the frequency divided by the rate, and so below 0.5.
    `zero_phase` filters both ways, as ``scipy.signal.sosfiltfilt``. A NaN or an infinity makes the
    results NaN for as long as the filter remembers.
    """
    return run_stage("lowpass", x, options, cut=cut, axis=axis, order=order, zero_phase=zero_phase)


def highpass(
    x: Array,
    cut: Frequency,
    axis: Axis,
    order: int = 4,
    zero_phase: bool = False,
    **options: Unpack[Options],
) -> Array:
    """A Butterworth high-pass filter. Its arguments are as in `lowpass`."""
    return run_stage("highpass", x, options, cut=cut, axis=axis, order=order, zero_phase=zero_phase)


def bandpass(
    x: Array,
    low: Frequency,
    high: Frequency,
    axis: Axis,
    order: int = 4,
    zero_phase: bool = False,
    **options: Unpack[Options],
) -> Array:
    """A Butterworth filter that keeps the band between two cuts, which are as in `lowpass`."""
    return run_stage(
        "bandpass", x, options, low=low, high=high, axis=axis, order=order, zero_phase=zero_phase
    )


def bandstop(
    x: Array,
    low: Frequency,
    high: Frequency,
    axis: Axis,
    order: int = 4,
    zero_phase: bool = False,
    **options: Unpack[Options],
) -> Array:
    """A Butterworth filter that removes the band between two cuts, which are as in `lowpass`."""
    return run_stage(
        "bandstop", x, options, low=low, high=high, axis=axis, order=order, zero_phase=zero_phase
    )


def iir(x: Array, sections: Array, axis: Axis, **options: Unpack[Options]) -> Array:
    """``scipy.signal.sosfilt``, from rest. `sections` has the shape (k, 6), for k up to 16.

    Each row is b0, b1, b2, a0, a1, a2, as from SciPy's designs with ``output="sos"``.
    """
    return run_stage("iir", x, options, {"sections": sections}, axis=axis)


def cumsum(x: Array, axis: Axis, **options: Unpack[Options]) -> Array:
    """The sum of all values so far; int64 for integers. Float sums do not drift."""
    return run_stage("cumsum", x, options, axis=axis)


def unwrap(x: Array, axis: Axis, period: float | None = None, **options: Unpack[Options]) -> Array:
    """`x` less the whole periods that it has jumped so far. The period is 2 pi unless given.

    Unlike in ``numpy.unwrap``, a step to or from NaN counts none, so later results are numbers.
    """
    return run_stage("unwrap", x, options, axis=axis, period=period)
