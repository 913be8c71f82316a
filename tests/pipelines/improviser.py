"""Writes random pipelines that suit their data, by following it through the oracle."""

import warnings

import numpy as np
import oracle
from recordings import between, pick, random_values

STAGES = sorted(oracle.STAGES)
POINTWISE = [
    "scale",
    "subtract",
    "multiply",
    "abs",
    "power",
    "real",
    "threshold",
    "above",
    "bits",
    "cast",
]
WINDOWS = ["accumulate", "accumulate", "movsum", "movmean", "movmin", "movmax", "crop"]
ORDERING = [
    "sqrt",
    "db",
    "threshold",
    "above",
    "min",
    "max",
    "argmin",
    "argmax",
    "movmin",
    "movmax",
    "variety",
    "histogram",
    "peaks",
]
EDGES = ("valid", "valid", "reflect", "mirror", "nearest", "zero")
# Lengths on both sides of those at which the planner and the kernels change their ways.
TURNING_POINTS = (1, 2, 3, 4, 8, 16, 17, 18, 31, 32, 33, 34, 64, 65, 256, 257, 512, 513, 1025)
# The most values that the oracle is asked to visit in one stage.
EFFORT = 10**7


class UnsuitedError(Exception):
    """The stage cannot take this data."""


def need(condition):
    if not condition:
        raise UnsuitedError


class Improviser:
    """A method for each stage gives its arguments, for the data in `flow`."""

    def __init__(self, rng):
        self.rng, self.arrays, self.names, self.flow = rng, {}, 0, None

    def pipeline(self, values, focus):
        """A pipeline with the stage `focus` in it."""
        before = self.chain(oracle.flow_of(values), pick(self.rng, (0, 0, 0, 1, 1, 2)))
        text, flow = self.call(focus, before[1])
        return " | ".join(
            [*before[0], text, *self.ending(flow, pick(self.rng, (0, 0, 1, 2, 3)), 0)]
        )

    def ending(self, flow, length, depth):
        calls, flow = self.chain(flow, length)
        if depth < 2 and not flow.table_of and self.rng.random() < 0.2:
            count = self.rng.integers(1, 4 if depth else 7)
            calls.append(
                "{ " + ", ".join(self.branch(flow, depth + 1) for _ in range(count)) + " }"
            )
        return calls

    def branch(self, flow, depth):
        self.names += 1
        name = f"out{self.names}"
        calls = self.ending(flow, pick(self.rng, (1, 1, 2)), depth) if self.names < 16 else []
        return f"{name}: {' | '.join(calls) or 'sum'}"

    def chain(self, flow, length):
        calls = []
        for _ in range(4 * length):
            name = pick(self.rng, pick(self.rng, (STAGES, STAGES, POINTWISE, WINDOWS)))
            if len(calls) == length:
                break
            try:
                text, flow = self.call("histogram" if flow.table_of else name, flow)
            except UnsuitedError:
                continue
            calls.append(text)
        return calls, flow

    def call(self, name, flow):
        self.flow = flow
        need(flow.data.size > 0 or name in ("sum", "scale", "cycle", "accumulate", "histogram"))
        need(name == "histogram" or not flow.table_of)
        need(self.is_real or name not in ORDERING)
        arguments = getattr(self, ALIASES.get(name, name))()
        text = f"{name}({', '.join(map(str, arguments))})".removesuffix("()")
        with warnings.catch_warnings(action="ignore"):
            after = oracle.follow(text, flow, self.arrays)[""]
        need(after.data.size < EFFORT / 4)
        return text, after

    # What arguments are made of.

    @property
    def is_real(self):
        return self.flow.data.dtype.kind != "c"

    def has(self, axis):
        return oracle.AXES[axis] not in self.flow.gone

    def length(self, axis):
        need(self.has(axis))
        return self.flow.data.shape[oracle.AXES[axis]]

    def axis(self):
        axes = [axis for axis in oracle.AXES if self.has(axis)]
        need(axes)
        return pick(self.rng, axes)

    def terms(self, most):
        most = max(most, 1)
        turning = pick(self.rng, [n for n in TURNING_POINTS if n <= most])
        return pick(
            self.rng, (turning, between(self.rng, 1, most), most - between(self.rng, 1, most) + 1)
        )

    def window(self, axis, edge):
        """Sometimes longer than the axis, where that is allowed."""
        length = self.length(axis)
        may_exceed = (edge != "valid" or axis == "records") and self.rng.random() < 0.15
        return self.terms(min(3 * length if may_exceed else length, EFFORT // self.flow.data.size))

    def step(self):
        return pick(self.rng, (1, 1, 1, 2, 3, between(self.rng, 2, 100)))

    def level(self, quantile, values=None):
        values = self.flow.data if values is None else values
        values = values[np.isfinite(values)]
        level = np.quantile(values, quantile, method="nearest").item() if values.size else 0
        return pick(self.rng, (level, level + 0.25, float(f"{level:.3g}")))

    def bind(self, type, length):
        vector = random_values(self.rng, type, (length,))
        vector[~(abs(vector) < 1e20)] = 1
        if length < 6 and type == "f64":
            return vector.tolist()
        self.arrays[f"v{len(self.arrays)}"] = vector
        return f"@v{len(self.arrays) - 1}"

    def range(self, length):
        start = pick(self.rng, (0, between(self.rng, 1, length) - 1))
        return start, int(self.rng.integers(start + 1, length + 3))

    # The stages.

    def nothing(self):
        return ()

    def scale(self):
        return pick(self.rng, (2, -3, 0.5, 0.1, -1.7e-3)), pick(self.rng, (0, 7, -0.3))

    def vector(self):
        type = pick(self.rng, ("f64", "f64", "f32", "i16", "u8", "cf32", "cf64"))
        return [self.bind(type, self.length("samples"))]

    def gate(self):
        return [self.level(self.rng.random())]

    def bits(self):
        need(self.flow.data.dtype.kind in "iu")
        width = 8 * self.flow.data.itemsize
        low = int(self.rng.integers(width))
        return low, self.rng.integers(1, width - low + 1), pick(self.rng, ("true", "false"))

    def cast(self):
        return [pick(self.rng, list(oracle.TYPES) if self.is_real else ("cf32", "cf64"))]

    def crop(self):
        axis = self.axis()
        return *self.range(self.length(axis)), axis

    def baseline(self):
        need(self.length("samples") > 1)
        return self.range(self.length("samples"))

    def accumulate(self):
        records = self.length("records")
        n = self.terms(pick(self.rng, (min(records, 32), records + 2)))
        need(records / n < 5000)
        op = pick(self.rng, ("sum", "mean", "min", "max")[: 4 if self.is_real else 2])
        return n, op, pick(self.rng, ("tail=drop", "tail=keep"))

    def cycle(self):
        return self.terms(min(self.length("records") + 3, 1100)), pick(self.rng, ("mean", "sum"))

    def reduction(self):
        return [self.axis()] if self.rng.random() < 0.75 else []

    def moving(self):
        axis, edge = self.axis(), pick(self.rng, EDGES)
        return self.window(axis, edge), axis, f"edge={edge}", f"step={self.step()}"

    def fir(self):
        n, *rest = self.moving()
        return self.bind(pick(self.rng, ("f64", "f32", "i8")), n), *rest

    def gaussian(self):
        axis, edge = self.axis(), pick(self.rng, EDGES)
        return max(round((self.window(axis, edge) - 2) / 8, 3), 0.1), axis, edge

    def decimate(self):
        axis = self.axis()
        need(self.flow.data.size < EFFORT / 20)
        return between(self.rng, 1, 40), axis

    def resize(self):
        sizes = []
        for axis in pick(self.rng, ([self.axis()], oracle.AXES)):
            length = self.length(axis)
            most = max(min(pick(self.rng, (length, 4 * length)), 1000, EFFORT // length), 1)
            sizes.append(f"{axis}={self.terms(most)}")
        filters = ("box", "linear", "cubic", "lanczos", "max")[: 5 if self.is_real else 4]
        return *sizes, f"filter={pick(self.rng, filters)}"

    def variety(self):
        need(self.has("records") and self.has("samples"))
        most = min(63, int((10 * EFFORT / self.flow.data.size) ** 0.25))
        size = pick(self.rng, (3, 3, 5, self.terms(most) | 1))
        count = pick(self.rng, ("all", "all", "others", "different"))
        shape, edge = (
            pick(self.rng, ("square", "square", "cross")),
            pick(self.rng, ("shrink", "blank")),
        )
        return [size, shape, count, edge, self.level(0.5)][: pick(self.rng, (4, 5))]

    def histogram(self):
        values, of = self.flow.data, []
        if self.flow.table_of:
            column = self.rng.integers(len(oracle.COLUMNS))
            values, of = values[..., column], [f"of={oracle.COLUMNS[column]}"]
        low, high = (
            self.level(quantile, values) for quantile in pick(self.rng, ((0, 1), (0.2, 0.7)))
        )
        bins = between(self.rng, 1, 70000)
        need((high - low) / bins > 1e-6 * max(abs(low), abs(high), 1e-20))
        return bins, low, high, *of

    def peaks(self):
        need(self.length("samples") > 1)
        level = self.level(1 - self.rng.random() * min(1, 2000 / self.flow.data.size))
        release = min(level, self.level(self.rng.random()))
        need((self.flow.data >= level).sum() < 10000)
        return [level, release][: pick(self.rng, (1, 2))]


ALIASES = {
    **dict.fromkeys(
        ["abs", "power", "phase", "real", "imag", "sqrt", "db", "transpose"], "nothing"
    ),
    **dict.fromkeys(("subtract", "multiply"), "vector"),
    **dict.fromkeys(("threshold", "above"), "gate"),
    **dict.fromkeys(["sum", "mean", "std", "min", "max", "argmin", "argmax"], "reduction"),
    **dict.fromkeys(["movsum", "movmean", "movmin", "movmax"], "moving"),
}
