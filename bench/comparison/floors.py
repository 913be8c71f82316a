"""The workload `floors` in NumPy, SciPy and bottleneck, each in the quickest ways that it has."""

import re
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from .devices import Array
from .formulas import sum_by_doubling
from .peer import Ways
from .vectors import vectors
from .workloads import RECORDS, SAMPLES, Case

PEAK_LEVEL = 200


def steps_of(case: Case) -> list[tuple[int, int]]:
    """The number and the axis of each stage."""
    found = re.findall(r"\((\d+), (records|samples)\)", case.pipeline)
    return [(int(n), RECORDS if axis == "records" else SAMPLES) for n, axis in found]


def in_turn(case: Case, step: Callable[[Array, int, int], Array]) -> Callable[[Array], Array]:
    steps = steps_of(case)
    return lambda x: reduce(lambda y, each: step(y, *each), steps, x)


def variety_by_sets(x: Array, n: int) -> Array:
    """Of up to 16 classes. Repeating the edge brings no new value into a window."""
    sets = np.pad(np.left_shift(np.uint16(1), x), n // 2, "edge")
    for _ in range(2):
        done = 1
        while done < n:
            more = min(done, n - done)
            sets, done = sets[more:] | sets[:-more], done + more
        sets = sets.T
    return np.bitwise_count(sets)


def histogram_ways(case: Case) -> Ways:
    bins, low, high = map(int, re.findall(r"-?\d+", case.pipeline))

    def by_values(x: Array) -> Array:
        counts = np.bincount(x.ravel().view(f"u{x.itemsize}"), minlength=high - low)
        return np.roll(counts, -low).reshape(bins, -1).sum(1)

    ways: Ways = {"histogram": lambda x: np.histogram(x, bins, (low, high))[0]}
    return ways if case.type == "f32" else ways | {"bincount": by_values}


def find_peaks(x: Array) -> tuple[Array, Array, Array]:
    """The places and values of all that reach the level, and which of them begin a peak."""
    places = np.flatnonzero(x >= PEAK_LEVEL)
    begins = (np.diff(places, prepend=-2) > 1) | (places % x.shape[1] == 0)
    return places, x.ravel()[places], np.flatnonzero(begins)


def peak_table(x: Array) -> Array:
    places, values, first = find_peaks(x)
    (record, sample), values = np.divmod(places, x.shape[1]), values.astype(float)
    width, height = np.diff(first, append=len(values)), np.maximum.reduceat(values, first)
    tops = np.minimum.reduceat(np.where(values == height.repeat(width), sample, x.shape[1]), first)
    area, moment = np.add.reduceat(values, first), np.add.reduceat(values * sample, first)
    where = record[first], np.zeros_like(area), sample[first]
    return np.stack([*where, width, tops, height, area, moment / area], 1)


def pulse_heights(x: Array) -> Array:
    _, values, first = find_peaks(x)
    return np.bincount(np.maximum.reduceat(values, first) >> 2, minlength=1024)


def five_reductions(x: Array) -> dict[str, Array]:
    sums, places = x.sum(1), x.argmax(1)
    tops = x[np.arange(len(x)), places]
    return {"a": sums, "b": sums / x.shape[1], "c": x.std(1), "d": tops, "e": places}


def demodulated(x: Array, weights: Array) -> Array:
    sums = (x @ weights.view(np.float32).reshape(-1, 2)).view(np.complex64)
    return sums.reshape(-1, 8).mean(0)


def numpy_ways(case: Case) -> Ways:
    match case.operation:
        case "variety":
            return {"bit sets": partial(variety_by_sets, n=case.n)}
        case "histogram":
            return histogram_ways(case)
        case "movmean" | "movmean_both_ways":
            return {"doubling": in_turn(case, lambda x, n, axis: sum_by_doubling(x, n, axis) / n)}
        case "demodulation":
            return {"matmul": partial(demodulated, weights=vectors(case)["w"])}
        case "pulse_maximum":
            return {"max": lambda x: x.max(1) - x[:, :200].mean(1, dtype=np.float32)}
        case "five_reductions":
            return {"reductions": five_reductions}
        case "peak_table":
            return {"nonzero": peak_table}
        case "pulse_heights":
            return {"nonzero": pulse_heights}
    return {}


def filter_ways(case: Case) -> Ways:
    """By SciPy."""
    from scipy import ndimage, signal

    def decimated(x: Array, q: int, axis: int) -> Array:
        return signal.decimate(x.astype(np.result_type(x, np.float32)), q, ftype="fir", axis=axis)

    match case.operation:
        case "fir":
            (taps,) = vectors(case).values()
            taps = np.expand_dims(taps, 1 if case.axis == RECORDS else 0)
            return {"oaconvolve": lambda x: signal.oaconvolve(x, taps, "valid", case.axis)}
        case "decimate":
            return {"decimate": in_turn(case, decimated)}
        case "gaussian":
            return {"gaussian_filter1d": in_turn(case, ndimage.gaussian_filter1d)}
    return {}
