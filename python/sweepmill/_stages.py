"""A function for each stage. Each writes one stage of text and calls `run`.

To fuse several stages into one read of the input, give `run` their text instead.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import (
    Axis,
    Extent,
    Frequency,
    Length,
    Options,
    OptionsButNodata,
    Window,
    formula,
    is_quantity,
    one_or_pair,
    run_stage,
    run_windowed,
)
from ._missing import Nodata
from ._rulers import Duration
from ._types import Array, type_name

Edge: TypeAlias = Literal["valid", "reflect", "mirror", "nearest", "zero", "wrap"]
"""As in ``scipy.ndimage``. ``"wrap"`` works along samples only."""
Align: TypeAlias = Literal["center", "end"]
"""With ``"end"``, each window ends at its own result, and so looks only back."""

PEAK_COLUMNS = ("record", "channel", "start", "width", "position", "height", "area", "centroid")
"""The columns of a table of peaks along samples."""
BURST_COLUMNS = ("sample", *PEAK_COLUMNS[1:])
"""The columns of a table of peaks along records."""


def scale(x: Array, gain: float, offset: float = 0, **options: Unpack[Options]) -> Array:
    """``x * gain + offset``, as one fused multiply-add."""
    return run_stage("scale", x, options, gain=gain, offset=offset)


def subtract(x: Array, vector: Array, **options: Unpack[Options]) -> Array:
    """Each record less `vector`, which has a real or complex value for each sample."""
    return run_stage("subtract", x, options, {"vector": vector})


def multiply(x: Array, vector: Array, **options: Unpack[Options]) -> Array:
    """Each record times `vector`, which has a real or complex value for each sample."""
    return run_stage("multiply", x, options, {"vector": vector})


def abs(x: Array, **options: Unpack[Options]) -> Array:
    """The magnitude, as a float."""
    return run_stage("abs", x, options)


def power(x: Array, **options: Unpack[Options]) -> Array:
    """The squared magnitude, as a float."""
    return run_stage("power", x, options)


def phase(x: Array, **options: Unpack[Options]) -> Array:
    """The angle in radians."""
    return run_stage("phase", x, options)


def real(x: Array, **options: Unpack[Options]) -> Array:
    """The real part, as a float."""
    return run_stage("real", x, options)


def imag(x: Array, **options: Unpack[Options]) -> Array:
    """The imaginary part, as a float."""
    return run_stage("imag", x, options)


def conj(x: Array, **options: Unpack[Options]) -> Array:
    """The complex conjugate; real values stay real, as floats."""
    return run_stage("conj", x, options)


def exp(x: Array, **options: Unpack[Options]) -> Array:
    """The exponential of real or complex values."""
    return run_stage("exp", x, options)


def log(x: Array, **options: Unpack[Options]) -> Array:
    """The natural logarithm of real values."""
    return run_stage("log", x, options)


def sqrt(x: Array, **options: Unpack[Options]) -> Array:
    """The square root of real values."""
    return run_stage("sqrt", x, options)


def db(x: Array, **options: Unpack[Options]) -> Array:
    """``10 * log10(x)`` of real values."""
    return run_stage("db", x, options)


def threshold(x: Array, level: float, **options: Unpack[Options]) -> Array:
    """A gate: 0 where ``x < level``, else `x`."""
    return run_stage("threshold", x, options, level=level)


def above(x: Array, level: float, **options: Unpack[Options]) -> Array:
    """1 where ``x >= level``, else 0, as uint8."""
    return run_stage("above", x, options, level=level)


def clip(x: Array, low: float, high: float, **options: Unpack[Options]) -> Array:
    """Limits values to a range and keeps their type; integers to the whole numbers in it."""
    return run_stage("clip", x, options, low=low, high=high)


def bits(x: Array, low: int, count: int, signed: bool = True, **options: Unpack[Options]) -> Array:
    """`count` bits of each integer from bit `low`; with `signed`, signed types keep the sign."""
    return run_stage("bits", x, options, low=low, count=count, signed=signed)


def fill(x: Array, value: float, **options: Unpack[Options]) -> Array:
    """Puts `value` in the place of missing values and NaN, as a float."""
    return run_stage("fill", x, options, value=value)


def cast(x: Array, type: str | DTypeLike, **options: Unpack[Options]) -> Array:
    """Converts to a NumPy dtype, or a type such as ``"i16"``.

    To an integer it rounds to nearest with ties to even, saturates, and takes NaN to 0. Missing
    values become a signed type's least value, or an unsigned type's greatest.
    """
    return run_stage("cast", x, options, type=type_name(type))


def crop(x: Array, start: Length, stop: Extent, axis: Axis, **options: Unpack[Options]) -> Array:
    """The indices from `start` up to `stop`, which is clipped to the length and may be ``inf``."""
    return run_stage("crop", x, options, start=start, stop=stop, axis=axis)


def shift(
    x: Array,
    by: Extent | Array,
    axis: Axis,
    edge: Literal["zero", "nearest"] = "zero",
    **options: Unpack[Options],
) -> Array:
    """``y[i] = x[i - by]``, linear between neighbours. A whole number keeps the type.

    Along records, `by` may be a vector with a value for each sample. Along samples, it may be a
    formula with a value for each record, such as ``"100 - argmax(samples)"``.
    """
    if isinstance(by, str) and not is_quantity(by):
        by = formula("by", by)
    elif not isinstance(by, Duration) and np.ndim(by):
        return run_stage("shift", x, options, {"by": by}, axis=axis, edge=edge)
    return run_stage("shift", x, options, by=by, axis=axis, edge=edge)


def interp(x: Array, positions: Array, **options: Unpack[Options]) -> Array:
    """Each record at the given positions, which count samples from 0, as ``numpy.interp``."""
    return run_stage("interp", x, options, {"positions": positions})


def diff(x: Array, axis: Axis, **options: Unpack[Options]) -> Array:
    """``x[i + 1] - x[i]``, as ``numpy.diff``, but integers are widened first."""
    return run_stage("diff", x, options, axis=axis)


def crossing(x: Array, level: float, **options: Unpack[Options]) -> Array:
    """Where each record first rises through `level`, between two samples; NaN if it never does."""
    return run_stage("crossing", x, options, level=level)


def baseline(x: Array, start: Length, stop: Length, **options: Unpack[Options]) -> Array:
    """Each record less its own mean over the samples from `start` up to `stop`."""
    return run_stage("baseline", x, options, start=start, stop=stop)


def accumulate(
    x: Array,
    n: Length,
    op: Literal["sum", "mean", "min", "max"] = "sum",
    tail: Literal["drop", "keep"] = "drop",
    **options: Unpack[Options],
) -> Array:
    """Makes each `n` neighbouring records into one. `tail` decides on a last short group."""
    return run_stage("accumulate", x, options, n=n, op=op, tail=tail)


def cycle(
    x: Array, n: Length, op: Literal["mean", "sum"] = "mean", **options: Unpack[Options]
) -> Array:
    """`n` records: record r goes into r mod `n`. A slot that got nothing is NaN, or 0 for sums."""
    return run_stage("cycle", x, options, n=n, op=op)


def sum(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The sum along an axis, or over records and samples; int64 for integers."""
    return run_stage("sum", x, options, axis=axis)


def mean(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The mean along an axis, or over records and samples."""
    return run_stage("mean", x, options, axis=axis)


def std(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The standard deviation along an axis, or over records and samples, dividing by the count."""
    return run_stage("std", x, options, axis=axis)


def median(x: Array, axis: Axis, **options: Unpack[Options]) -> Array:
    """The median along an axis, in the working float. NaN propagates unless missing."""
    return run_stage("median", x, options, axis=axis)


def min(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The least value along an axis, or over records and samples. NaN propagates unless missing."""
    return run_stage("min", x, options, axis=axis)


def max(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The greatest value along an axis, or over records and samples. NaN is as in `min`."""
    return run_stage("max", x, options, axis=axis)


def argmin(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The index of the first least value; with no axis, ``record * samples + sample``."""
    return run_stage("argmin", x, options, axis=axis)


def argmax(x: Array, axis: Axis | None = None, **options: Unpack[Options]) -> Array:
    """The index of the first greatest value; with no axis, ``record * samples + sample``."""
    return run_stage("argmax", x, options, axis=axis)


def movsum(
    x: Array,
    n: Length,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    align: Align = "center",
    **options: Unpack[Options],
) -> Array:
    """Every `step`-th sum of a moving window of `n`. Edges but ``"valid"`` keep the length."""
    return run_stage("movsum", x, options, n=n, axis=axis, edge=edge, step=step, align=align)


def movmean(
    x: Array,
    n: Length,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    align: Align = "center",
    **options: Unpack[Options],
) -> Array:
    """Every `step`-th mean of a moving window of `n`. Edges but ``"valid"`` keep the length."""
    return run_stage("movmean", x, options, n=n, axis=axis, edge=edge, step=step, align=align)


def movmin(
    x: Array,
    n: Length,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    align: Align = "center",
    **options: Unpack[Options],
) -> Array:
    """Every `step`-th minimum of a moving window of `n`. Edges but ``"valid"`` keep the length."""
    return run_stage("movmin", x, options, n=n, axis=axis, edge=edge, step=step, align=align)


def movmax(
    x: Array,
    n: Length,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    align: Align = "center",
    **options: Unpack[Options],
) -> Array:
    """Every `step`-th maximum of a moving window of `n`. Edges but ``"valid"`` keep the length."""
    return run_stage("movmax", x, options, n=n, axis=axis, edge=edge, step=step, align=align)


def movmedian(
    x: Array,
    n: Length,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    align: Align = "center",
    **options: Unpack[Options],
) -> Array:
    """Every `step`-th median of a moving window of up to 4,096. Edges are as in `movmean`."""
    return run_stage("movmedian", x, options, n=n, axis=axis, edge=edge, step=step, align=align)


def fir(
    x: Array,
    taps: Array,
    axis: Axis,
    edge: Edge = "valid",
    step: Length = 1,
    method: Literal["direct", "fft"] = "direct",
    **options: Unpack[Options],
) -> Array:
    """Convolves with real or complex taps, as ``numpy.convolve`` or ``ndimage.convolve1d`` does.

    ``method="fft"`` is quicker for hundreds of taps. Its rounding is relative to the greatest value
    nearby, and a NaN spreads further.
    """
    vectors = {"taps": taps}
    return run_stage("fir", x, options, vectors, axis=axis, edge=edge, step=step, method=method)


def gaussian(
    x: Array, sigma: Extent, axis: Axis, edge: Edge = "reflect", **options: Unpack[Options]
) -> Array:
    """Smooths as ``scipy.ndimage.gaussian_filter1d`` does."""
    return run_stage("gaussian", x, options, sigma=sigma, axis=axis, edge=edge)


def decimate(
    x: Array, q: Length, axis: Axis, edge: Edge = "zero", **options: Unpack[Options]
) -> Array:
    """Filters and keeps every `q`-th value, as ``scipy.signal.decimate(ftype="fir")`` does."""
    return run_stage("decimate", x, options, q=q, axis=axis, edge=edge)


def fft(
    x: Array,
    axis: Axis,
    n: Length | None = None,
    window: Window | Array = "none",
    center: bool = False,
    **options: Unpack[Options],
) -> Array:
    """``numpy.fft.fft`` of the windowed values; `center` puts zero frequency in the middle.

    Along samples a record is cut or padded to `n`. Along records each `n` neighbours are
    transformed, and a last short group is dropped.
    """
    return run_windowed("fft", x, options, window, axis=axis, n=n, center=center)


def rfft(
    x: Array,
    axis: Axis,
    n: Length | None = None,
    window: Window | Array = "none",
    **options: Unpack[Options],
) -> Array:
    """``numpy.fft.rfft`` of the windowed real values. `n` is as in `fft`."""
    return run_windowed("rfft", x, options, window, axis=axis, n=n)


def ifft(x: Array, axis: Axis, n: Length | None = None, **options: Unpack[Options]) -> Array:
    """``numpy.fft.ifft``. `n` is as in `fft`."""
    return run_stage("ifft", x, options, axis=axis, n=n)


def irfft(x: Array, axis: Axis, n: Length | None = None, **options: Unpack[Options]) -> Array:
    """``numpy.fft.irfft``, along samples only. It gives `n` samples, or ``2 * (samples - 1)``."""
    return run_stage("irfft", x, options, axis=axis, n=n)


def hilbert(x: Array, axis: Axis, **options: Unpack[Options]) -> Array:
    """The analytic signal of real values, as ``scipy.signal.hilbert``."""
    return run_stage("hilbert", x, options, axis=axis)


def frame(
    x: Array, n: Length, axis: Axis, step: Length | None = None, **options: Unpack[Options]
) -> Array:
    """Makes a record of each whole segment of `n`. One begins at every `step`, which is `n`
    unless given. Along records, the samples become the channels."""
    return run_stage("frame", x, options, n=n, axis=axis, step=step)


def psd(
    x: Array,
    n: Length,
    axis: Axis,
    step: Length | None = None,
    window: Window | Array = "hann",
    **options: Unpack[Options],
) -> Array:
    """The power spectral density of each frame, as ``scipy.signal.spectrogram(detrend=False)``.

    It is one-sided for real values, and centred for complex ones. Frames are as in `frame`, but
    overlap by half unless `step` is given.
    """
    return run_windowed("psd", x, options, window, n=n, axis=axis, step=step)


def mix(x: Array, frequency: Frequency, axis: Axis, **options: Unpack[Options]) -> Array:
    """``x * exp(2j * pi * frequency * k)``, where k is the index along the axis."""
    return run_stage("mix", x, options, frequency=frequency, axis=axis)


def resize(
    x: Array,
    records: int | None = None,
    samples: int | None = None,
    filter: Literal["nearest", "box", "linear", "cubic", "lanczos", "max"] = "linear",
    **options: Unpack[Options],
) -> Array:
    """Pillow's anti-aliased resize. A size left out stays.

    ``"max"`` lets a thin peak survive, and ``"nearest"`` keeps the values, as classes need.
    """
    return run_stage("resize", x, options, records=records, samples=samples, filter=filter)


def variety(
    x: Array,
    size: int = 3,
    shape: Literal["square", "cross"] = "square",
    count: Literal["all", "others", "different"] = "all",
    edge: Literal["shrink", "blank"] = "shrink",
    nodata: Nodata = None,
    **options: Unpack[OptionsButNodata],
) -> Array:
    """How many distinct values lie in an odd window round each cell, but for `nodata` and NaN.

    ``count="others"`` leaves out the centre's value, and ``"different"`` counts the cells that
    differ from it. ``edge="blank"`` gives 0 where the window leaves the array. `nodata` takes the
    place of the array's own code, and may be a value that its type cannot hold.
    """
    of_run: Options = {**options, "nodata": None}
    if isinstance(nodata, str) and nodata == "none":  # the text has no such word
        of_run["nodata"], nodata = "none", None
    return run_stage(
        "variety", x, of_run, size=size, shape=shape, count=count, edge=edge, nodata=nodata
    )


def majority(x: Array, size: int = 3, **options: Unpack[Options]) -> Array:
    """The commonest value in an odd square window round each cell; the lowest on a tie.

    Missing cells have no vote, and stay missing.
    """
    return run_stage("majority", x, options, size=size)


def transpose(x: Array, **options: Unpack[Options]) -> Array:
    """Swaps records and samples, into a new dense array."""
    return run_stage("transpose", x, options)


def histogram(x: Array, bins: int, low: float, high: float, **options: Unpack[Options]) -> Array:
    """The counts of ``numpy.histogram``, for each channel.

    To count a column of a peak table, run ``"peaks(...) | histogram(..., of=height)"``.
    """
    return run_stage("histogram", x, options, bins=bins, low=low, high=high)


def histogram2(
    x: Array,
    first: str,
    second: str,
    bins: int | Sequence[int],
    low: float | Sequence[float],
    high: float | Sequence[float],
    **options: Unpack[Options],
) -> Array:
    """The counts of ``numpy.histogram2d`` of two formulas, such as ``"real"`` and ``"imag"``.

    The first's bins are the records, and the second's the samples. `bins`, `low` and `high` are
    each one number for both, or a pair.
    """
    return run_stage(
        "histogram2",
        x,
        options,
        first=formula("first", first),
        second=formula("second", second),
        bins=one_or_pair("bins", bins),
        low=one_or_pair("low", low),
        high=one_or_pair("high", high),
    )


def peaks(
    x: Array,
    level: float,
    release: float | None = None,
    axis: Axis = "samples",
    **options: Unpack[Options],
) -> Array:
    """A float64 table with a row for each peak, and the columns `PEAK_COLUMNS`.

    A peak starts where ``x >= level``, and lasts while ``x >= release``, which defaults to `level`.
    Along records the columns are `BURST_COLUMNS`, and rows are in the order in which peaks end.
    """
    return run_stage("peaks", x, options, level=level, release=release, axis=axis)
