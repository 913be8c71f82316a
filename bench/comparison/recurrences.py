"""The workload `recurrences` in the array libraries. Filters are designed ahead, by SciPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .devices import Array
from .formulas import FEW, ArrayPeer, cut, sum_by_doubling
from .peer import Ways
from .workloads import RECORDS, Case

CUTS = {"lowpass": 0.05, "bandpass": [0.01, 0.15], "zero_phase": [0.01, 0.15]}
SHORT, LONG = 20, 250
"""The windows of the ratio STA/LTA."""
BURST_LEVEL = 200


def sections(case: Case) -> np.ndarray:
    from scipy.signal import butter

    kind = "lowpass" if case.operation == "lowpass" else "bandpass"
    return butter(4, CUTS[case.operation], kind, output="sos", fs=1)


def steady_levels(sos: np.ndarray) -> np.ndarray:
    """What goes into each section and what comes out, if the input has always been 1."""
    levels = np.cumprod([1, *(sos[:, :3].sum(1) / sos[:, 3:].sum(1))])
    return np.stack([levels[:-1], levels[1:]], 1)


def signal_ways(case: Case, signal: Any, steady: np.ndarray, constant: Callable[..., Any]) -> Ways:
    """By scipy.signal or its like, whose `zi` is `steady` for an input that has always been 1."""

    def in_type(dtype: str) -> Callable[[Array], Array]:
        sos = constant(sections(case).astype(dtype))
        if case.operation == "zero_phase":
            return lambda x: signal.sosfiltfilt(sos, x, case.axis)
        zi = constant(np.expand_dims(steady, 2 if case.axis == RECORDS else 1).astype(dtype))
        return lambda x: signal.sosfilt(sos, x, case.axis, zi * cut(x, case.axis, 0, 1))[0]

    return {f"sections in {dtype}": in_type(dtype) for dtype in ("float32", "float64")}


def burst_table(x: np.ndarray) -> np.ndarray:
    """`peaks` along records, from the few values that reach the level."""
    record, sample = np.divmod(np.flatnonzero(x >= BURST_LEVEL), x.shape[1])
    by_sample = np.argsort(sample, kind="stable")
    record, sample = record[by_sample], sample[by_sample]
    values = x[record, sample].astype(float)
    first = np.flatnonzero(np.diff(sample * (len(x) + 1) + record, prepend=-2) > 1)
    width, height = np.diff(first, append=len(values)), np.maximum.reduceat(values, first)
    tops = np.where(values == height.repeat(width), record, len(x))
    area, moment = np.add.reduceat(values, first), np.add.reduceat(values * record, first)
    where = sample[first], np.zeros_like(area), record[first]
    table = np.stack([*where, width, np.minimum.reduceat(tops, first), height, area, moment / area])
    return table.T[np.argsort(record[first] + width, kind="stable")]


class RecurrencePeer(ArrayPeer):
    def filter_ways(self, case: Case) -> Ways:
        return {}

    def lowpass(self, case: Case) -> Ways:
        return self.filter_ways(case)

    bandpass = zero_phase = lowpass

    def cumsum(self, case: Case) -> Ways:
        if case.samples == 1:  # Some have a quicker scan for one dimension.
            return {"cumsum": lambda x: self.xp.cumsum(x[:, 0], 0)[:, None]}
        return {"cumsum": lambda x: self.xp.cumsum(x, case.axis)}

    def unwrap(self, case: Case) -> Ways:
        xp, axis = self.xp, case.axis

        def by_rounding(x: Array) -> Array:
            previous = xp.concatenate([cut(x, axis, 0, 1), cut(x, axis, 0, -1)], axis)
            return x - math.tau * xp.cumsum(xp.round((x - previous) * (1 / math.tau)), axis)

        own = {"unwrap": lambda x: xp.unwrap(x, axis=axis)} if hasattr(xp, "unwrap") else {}
        return own | {"rounded steps": by_rounding}

    def less_median(self, case: Case) -> Ways:
        return {"median": lambda x: x - self.xp.median(x, case.axis, keepdims=True)}

    def movmedian(self, case: Case) -> Ways:
        xp, n = self.xp, case.n
        count = case.shape[case.axis] - n + 1

        def by_exchanges(x: Array) -> Array:
            terms = [cut(x, case.axis, i, i + count) for i in range(n)]
            for turn in range(n):
                for i in range(turn % 2, n - 1, 2):
                    a, b = terms[i], terms[i + 1]
                    terms[i], terms[i + 1] = xp.minimum(a, b), xp.maximum(a, b)
            return terms[n // 2]

        return {"exchanges": by_exchanges} if n <= FEW else {}

    def sta_lta(self, case: Case) -> Ways:
        zeros = self.constant(np.zeros((LONG - 1, case.samples), np.float32))

        def by_doubling(x: Array) -> Array:
            power = self.xp.concatenate([zeros, x * x])
            short = sum_by_doubling(power[LONG - SHORT :], SHORT, RECORDS)
            return short / sum_by_doubling(power, LONG, RECORDS) * (LONG / SHORT)

        def by_cumsum(x: Array) -> Array:
            totals = self.xp.cumsum(self.xp.concatenate([zeros[:1], zeros, x * x]), RECORDS)
            now = totals[LONG:]
            return (now - totals[LONG - SHORT : -SHORT]) / (now - totals[:-LONG]) * (LONG / SHORT)

        return {"doubling": by_doubling, "cumsum": by_cumsum}

    def bursts(self, case: Case) -> Ways:
        return {}
