"""Recursive filters, cumsum and unwrap.

They work in long double, since SciPy's sections in f64 lose digits at low cuts and in wide bands.
"""

import numpy as np
from scipy import signal

from .flow import STAGES, stage

WIDE = np.longdouble
PI = 4 * np.arctan(WIDE(1))
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")
# The bilinear transform of each power of s, from the highest, by the number of coefficients.
BILINEAR = {2: [[1, -1, 0], [1, 1, 0]], 3: [[1, -2, 1], [1, 0, -1], [1, 2, 1]]}
# A bad value must spoil the results that lack more than this share of it.
FELT = 1e-6


def analogue(band, order, cuts):
    """Each section's numerator and denominator, in powers of s."""
    warped = np.tan(PI * np.array(cuts, WIDE))
    width, square = warped[-1] - warped[0], warped[0] * warped[-1]
    above = {"lowpass": [0, 0, square], "highpass": [1, 0, 0], "bandpass": [0, width, 0]}
    above = above.get(band, [1, 0, square])
    if order % 2 and len(cuts) == 2:
        yield above, [1, width, square]
    elif order % 2:
        yield [0, warped[0]] if band == "lowpass" else [1, 0], [1, warped[0]]
    for k in reversed(range(order // 2)):
        pole = 1j * np.exp(1j * PI * (2 * k + 1) / (2 * order))
        poles = [pole * warped[0]]
        if len(cuts) == 2:
            half = pole * width / 2
            upper = max(half + np.array([1, -1]) * np.sqrt(half**2 - square), key=abs)
            poles = [upper, square / upper]
        for p in poles:
            yield above, [1, -2 * p.real, abs(p) ** 2]


def normalised(sections):
    rows = np.array(sections, WIDE, order="C").reshape(-1, 6)
    return rows / rows[:, 3:4]


def butter(band, order, *cuts):
    sections = analogue(band, order, cuts)
    return normalised([np.array(pair, WIDE) @ BILINEAR[len(pair[0])] for pair in sections])


def design(name, sections=None, order=None, zero_phase="false", axis=None, **cuts):
    """From a stage's arguments: its sections, and how far it pads if it goes both ways."""
    if name == "iir":
        return normalised(sections), 0
    padding = 3 * (order * len(cuts) + 1) * (zero_phase == "true")
    return butter(name, order, *cuts.values()), padding


def response(sections, length):
    """The size of the impulse response, until it has died or is far longer than `length`."""
    count = 128
    while True:
        sizes = abs(signal.sosfilt(sections, signal.unit_impulse(count, dtype=WIDE)))
        if count > 4 * length or sizes[count // 2 :].sum() <= 1e-20 * sizes.sum():
            return sizes
        count *= 2


def memory(sizes, share):
    """The length of an impulse response, without a tail that sums to `share` of an input."""
    tails = np.cumsum(sizes[::-1])
    return max(int((tails > share * min(tails[-1], 1)).sum()), 1)


def follows(marks, count):
    """Along the last axis: the marks, and the count - 1 places after each."""
    places = np.arange(marks.shape[-1])
    return places - np.maximum.accumulate(np.where(marks, places, -np.inf), -1) < count


def spoiled(is_bad, count, both_ways):
    return follows(is_bad, count) | both_ways & follows(is_bad[..., ::-1], count)[..., ::-1]


def from_steady(sections, x):
    gain = np.prod(sections[:, :3].sum(1) / sections[:, 3:].sum(1))
    return signal.sosfilt(sections, x - x[..., :1]) + gain * x[..., :1]


def filtered(sections, x, padding=0, is_steady=True):
    """Along the last axis, of real values."""
    is_bad = ~np.isfinite(x)
    x, added = np.where(is_bad, 0, x).astype(WIDE), min(padding, x.shape[-1] - 1)
    if padding:
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(added, added)], "reflect", reflect_type="odd")
        y = from_steady(sections, from_steady(sections, x)[..., ::-1])[..., ::-1]
        y = y[..., added : y.shape[-1] - added]
    else:
        y = (from_steady if is_steady else signal.sosfilt)(sections, x)
    if is_bad.any():
        count = memory(response(sections, y.shape[-1]), FELT)
        y[spoiled(is_bad, count, padding > 0)] = np.nan
    return y


def run_filter(name, f, axis, **arguments):
    sections, padding = design(name, **arguments)
    x = np.moveaxis(f.floats(f.data).wide, f.axis(axis), -1)
    y = x.copy()
    for part in (np.real, np.imag)[: 1 + np.iscomplexobj(x)] if x.size else ():
        part(y)[...] = filtered(sections, part(x), padding, name != "iir")
    return f.floats(np.moveaxis(y, -1, f.axis(axis)))


def with_one_cut(name):
    return lambda f, cut, axis, order=4, zero_phase="false": run_filter(
        name, f, axis, cut=cut, order=order, zero_phase=zero_phase
    )


def with_two_cuts(name):
    return lambda f, low, high, axis, order=4, zero_phase="false": run_filter(
        name, f, axis, low=low, high=high, order=order, zero_phase=zero_phase
    )


STAGES.update({name: with_one_cut(name) for name in BANDS[:2]})
STAGES.update({name: with_two_cuts(name) for name in BANDS[2:]})


@stage
def iir(f, sections, axis):
    return run_filter("iir", f, axis, sections=sections)


@stage
def cumsum(f, axis):
    wide = {"f": WIDE, "c": np.clongdouble}.get(f.data.dtype.kind, "i8")
    return f.sums(np.cumsum(f.data, f.axis(axis), wide), np.inf)


def steps_in_periods(f, axis, period):
    x, along = f.floats(f.data).wide, f.axis(axis)
    return np.diff(x, axis=along, prepend=x[(slice(None),) * along + (slice(1),)]) / period


@stage
def unwrap(f, axis, period=2 * np.pi):
    jumps = np.nan_to_num(np.rint(steps_in_periods(f, axis, period)), posinf=0, neginf=0)
    return f.floats(f.floats(f.data).wide - np.cumsum(jumps, f.axis(axis)) * period)
