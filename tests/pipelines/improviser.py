"""Writes random pipelines that suit their data, by following it through the oracle."""

import contextlib
import math
import re
import warnings

import numpy as np
import oracle
from oracle import stages
from recordings import between, pick, random_values

STAGES = [*sorted(oracle.STAGES), *["formula"] * 10, "shift", "shift"]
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
    "clip",
    "fill",
    "mix",
    "formula",
]
WINDOWS = [
    "accumulate",
    "accumulate",
    "movsum",
    "movmean",
    "movmin",
    "movmax",
    "movmedian",
    "crop",
    "shift",
    "diff",
    "lowpass",
    "cumsum",
]
REDUCTIONS = ["sum", "mean", "std", "min", "max", "argmin", "argmax"]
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
    "median",
    "movmedian",
    "variety",
    "histogram",
    "peaks",
    "log",
    "clip",
    "crossing",
    "majority",
    "rfft",
    "hilbert",
    "unwrap",
]
EDGES = ("valid", "valid", "reflect", "mirror", "nearest", "zero")
TAPERS = ("none", "none", "hann", "hamming", "blackman", "blackmanharris", "flattop")
SLIDING_AXES = ("records", "samples")
# Of sections. The last three have poles on the unit circle.
DENOMINATORS = [(1, 0, 0), (2, -1, 0), (1, -0.99, 0), (1, -1.8, 0.9), (1, 1.2, 0.5)]
DENOMINATORS += [(1, -1, 0), (1, 1, 0), (1, -1.5, 1)]
# Text that may give nothing until the input ends, and text that may change the number of records.
WAITS = re.compile(rf"\b({'|'.join(REDUCTIONS)})\b(?!\((samples|channels))|cycle|histogram")
RECOUNTS = re.compile(
    r"accumulate|frame|psd|(crop|diff|decimate|fft)\([^)]*records|records, (edge=)?valid"
    r"|records, edge=\w+, step=(?!1\b)"
)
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
        self.nesting = 0  # of formulas
        self.holds_input = False  # a stage needs the number of records beforehand

    def pipeline(self, values, focus, nodata=None, unpacking="x"):
        """A pipeline with the stage `focus` in it."""
        flow = self.follow(unpacking, oracle.flow_of(values, nodata))
        before = self.chain(flow, pick(self.rng, (0, 0, 0, 1, 1, 2)))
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
        if name == "formula":
            text = self.formula(flow)
        else:
            arguments = getattr(self, ALIASES.get(name, name))()
            text = f"{name}({', '.join(map(str, arguments))})".removesuffix("()")
        return text, self.follow(text, flow)

    def follow(self, text, flow):
        with warnings.catch_warnings(action="ignore"):
            after = oracle.follow(text, flow, self.arrays)[""]
        need(after.data.size < EFFORT / 4)
        return after

    # Formulas. A side is its text and its data.

    def formula(self, flow):
        if self.rng.random() < 0.3:
            text, self.flow = self.side(flow)
            if self.rng.random() < 0.15:
                return f"-{text}"
            sign = self.sign(self.is_real)
            return f" {sign} ".join(self.rng.permutation([text, self.constant(sign)]))
        (left, a), (right, b) = self.beside(self.side(flow), self.side(flow))
        return f"{left} {self.sign(a.data.dtype.kind != 'c' != b.data.dtype.kind)} {right}"

    def sign(self, may_compare):
        compares = may_compare and self.rng.random() < 0.2
        return pick(self.rng, list(stages.COMPARISONS) if compares else "+--*/")

    def constant(self, sign):
        if self.rng.random() < 0.3:
            samples = self.flow.data.shape[2]
            types = ("f64", "i16", "cf32")[: 2 if sign in stages.COMPARISONS else 3]
            length = samples if samples > 1 else between(self.rng, 1, 20)
            return str(self.bind(pick(self.rng, types), length))
        if sign in stages.COMPARISONS:
            return str(self.level(self.rng.random()))
        return pick(self.rng, ("2", "-3", "0.1", "(1 / 3)", "1e-2"))

    def side(self, flow):
        """Mostly one that has the shape of `flow`, or that can be repeated to have it."""
        if self.nesting == 3 or self.rng.random() < 0.3:
            return "x", flow
        names = (POINTWISE, WINDOWS, REDUCTIONS, ("shift", "formula", "formula"), STAGES)
        calls = []
        self.nesting += 1
        for _ in range(pick(self.rng, (1, 1, 1, 2, 3))):
            name = pick(self.rng, pick(self.rng, names))
            with contextlib.suppress(UnsuitedError):
                need(name != "peaks")
                text, flow = self.call(name, flow)
                calls.append(text)
        self.nesting -= 1
        need(flow.data.size > 0)
        text = " | ".join(calls) or "x"
        return text if re.fullmatch(r"\w+(\([^()]*\))?", text) else f"({text})", flow

    def beside(self, *sides):
        """The two sides, cropped where their lengths differ or on a pipe might."""
        texts, flows = zip(*sides, strict=True)
        self.holds_input |= any(WAITS.search(text) for text in texts)
        for axis, along in oracle.AXES.items():
            lengths = [flow.data.shape[along] for flow in flows if along not in flow.gone]
            if len(lengths) < 2 or (axis != "records" and min(lengths) == 1):
                continue
            if lengths[0] == lengths[1] and not (along == 0 and RECOUNTS.search("".join(texts))):
                continue
            kept = min(lengths)
            starts = [pick(self.rng, (0, n - kept, (n - kept) // 2)) for n in lengths]
            crops = [f"crop({start}, {start + kept}, {axis})" for start in starts]
            texts = [f"({text} | {crop})" for text, crop in zip(texts, crops, strict=True)]
            flows = [self.follow(crop, flow) for crop, flow in zip(crops, flows, strict=True)]
        need(np.prod(np.maximum(*(flow.data.shape for flow in flows))) < EFFORT / 4)
        return zip(texts, flows, strict=True)

    # What arguments are made of.

    @property
    def is_real(self):
        return self.flow.data.dtype.kind != "c"

    def has(self, axis):
        return oracle.AXES[axis] not in self.flow.gone

    def length(self, axis):
        need(self.has(axis))
        return self.flow.data.shape[oracle.AXES[axis]]

    def axis(self, among=SLIDING_AXES):
        axes = [axis for axis in among if self.has(axis)]
        need(axes)
        return pick(self.rng, axes)

    def edge(self, axis):
        """Mostly one that keeps the length, if this is for the side of a formula."""
        edges = EDGES[self.nesting > 0 :]
        return pick(self.rng, (*edges, "wrap") if axis == "samples" else edges)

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
        if self.nesting and self.rng.random() < 0.7:
            return 1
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
        return self.name(vector)

    def name(self, vector):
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
        axis = self.axis(oracle.AXES)
        start, stop = self.range(self.length(axis))
        return start, pick(self.rng, (stop, stop, "inf")), axis

    def clip(self):
        low, high = sorted(self.level(self.rng.random()) for _ in range(2))
        if self.flow.data.dtype.kind in "iu":
            limits = np.iinfo(self.flow.data.dtype)
            need(math.ceil(max(low, limits.min)) <= math.floor(min(high, limits.max)))
        return pick(self.rng, ((low, high), (low, high), ("-inf", high), (low, "inf")))

    def diff(self):
        axis = self.axis()
        need(axis == "records" or self.length(axis) > 1)
        return [axis]

    def crossing(self):
        need(self.length("samples") > 1)
        return self.gate()

    def shift(self):
        axis, edge = self.axis(), pick(self.rng, ("zero", "nearest"))
        reach = self.terms(pick(self.rng, (3, self.length(axis) + 2)))
        if self.rng.random() < 0.6:
            by = pick(self.rng, (-reach, reach, reach - 1)) + pick(self.rng, (0, 0, 0.25, -0.3))
        elif axis == "records":
            delays = self.rng.uniform(-reach, reach, self.length("samples"))
            by = self.name(delays.round(pick(self.rng, (0, 1))))
        else:
            by = self.delay(reach)
        return by, axis, edge

    def delay(self, reach):
        """A formula with a value for each record."""
        x = "x" if self.is_real else "real"
        searches = ["argmax(samples)", "argmin(samples) / 4", "(crop(0, 1, samples) | clip(0, 9))"]
        if self.length("samples") > 1:
            searches.append(f"crossing({self.level(0.5, self.flow.data.real)})")
        if self.has("channels"):
            searches.append("(argmax(samples) | min(channels))")
        return f"{x} | {reach} - {pick(self.rng, searches)}".removeprefix("x | ")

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
        return [self.axis(oracle.AXES)] if self.rng.random() < 0.75 else []

    def moving(self):
        return *self.sliding(), *pick(self.rng, ((), (), ("align=center",), ("align=end",)))

    def median(self):
        axis = self.axis(oracle.AXES)
        self.holds_input |= axis == "records"
        return [axis]

    def movmedian(self):
        n, *rest = self.moving()
        return min(n, 4096), *rest

    def sliding(self):
        axis = self.axis()
        edge = self.edge(axis)
        return self.window(axis, edge), axis, f"edge={edge}", f"step={self.step()}"

    def fir(self):
        n, *rest = self.sliding()
        taps = self.bind(pick(self.rng, ("f64", "f32", "i8", "cf32")), n)
        return (
            taps,
            *rest,
            *pick(self.rng, ((), ("method=direct",), ("method=fft",), ("method=fft",))),
        )

    def gaussian(self):
        axis = self.axis()
        edge = self.edge(axis)
        return max(round((self.window(axis, edge) - 2) / 8, 3), 0.1), axis, edge

    def decimate(self):
        axis = self.axis()
        need(self.flow.data.size < EFFORT / 20)
        q, edge = between(self.rng, 1, 40), self.edge(axis)
        is_too_short = edge == "valid" and axis == "samples" and self.length(axis) <= 20 * q
        return (q, axis) if is_too_short or self.rng.random() < 0.4 else (q, axis, edge)

    def resize(self):
        sizes = []
        for axis in pick(self.rng, ([self.axis()], SLIDING_AXES)):
            length = self.length(axis)
            most = max(min(pick(self.rng, (length, 4 * length)), 1000, EFFORT // length), 1)
            sizes.append(f"{axis}={self.terms(most)}")
        filters = ("nearest", "box", "linear", "cubic", "lanczos", "max")[
            : 6 if self.is_real else 5
        ]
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

    def majority(self):
        need(self.flow.data.size < EFFORT / 25)
        return self.variety()[:1]

    def fill(self):
        return [pick(self.rng, (0, -1, 2.5, 0.1))]

    def histogram(self):
        values, of = self.flow.data, []
        if self.flow.table_of:
            column = self.rng.integers(len(stages.COLUMNS))
            title = stages.COLUMNS[column] if column else self.flow.first_title
            values, of = values[..., column], [f"of={title}"]
        return *self.bins(values, 70000), *of

    def bins(self, values, most):
        low, high = (
            self.level(quantile, values) for quantile in pick(self.rng, ((0, 1), (0.2, 0.7)))
        )
        bins = between(self.rng, 1, most)
        need((high - low) / bins > 1e-6 * max(abs(low), abs(high), 1e-20))
        return bins, low, high

    def histogram2(self):
        flow, sides = self.flow, []
        for _ in range(2):
            text, side = self.side(flow)
            if side.data.dtype.kind == "c":
                text = f"({text} | {pick(self.rng, ('real', 'imag', 'abs'))})"
                side = self.follow(text, flow)
            sides.append((text, side))
        texts, flows = zip(*self.beside(*sides), strict=True)
        pairs = zip(*(self.bins(side.data, 300) for side in flows), strict=True)
        return *texts, *(a if a == b else [a, b] for a, b in pairs)

    def peaks(self):
        axis = self.axis()
        need(axis == "records" or self.length("samples") > 1)
        level = self.level(1 - self.rng.random() * min(1, 2000 / self.flow.data.size))
        release = min(level, self.level(self.rng.random()))
        need((self.flow.data >= level).sum() < 10000)
        return *[level, release][: pick(self.rng, (1, 2))], f"axis={axis}"

    # Recurrences.

    def butterworth(self, cuts=1):
        """Its memory may be far shorter than the axis, or far longer."""
        lowest = pick(self.rng, (1e-4, 0.01, 0.1))
        found = np.geomspace(lowest, 0.49, 50)[np.sort(self.rng.choice(50, cuts, replace=False))]
        order = between(self.rng, 1, min(16, EFFORT // (4 * self.flow.data.size)))
        axis, zero_phase = self.axis(), pick(self.rng, ("true", "false"))
        # On a pipe, nothing but its memory limits how many records it keeps.
        kept = 10 * order / np.diff([0, *found, 0.5]).min() * self.flow.data[0].size
        self.holds_input |= (axis, zero_phase) == ("records", "true") and kept > EFFORT
        return *(f"{cut:.3g}" for cut in found), axis, order, f"zero_phase={zero_phase}"

    def band(self):
        return self.butterworth(2)

    def iir(self):
        count = between(self.rng, 1, min(6, EFFORT // (4 * self.flow.data.size)))
        poles = [pick(self.rng, DENOMINATORS[: None if k == 0 else -3]) for k in range(count)]
        sections = np.hstack([self.rng.uniform(-1, 1, (count, 3)).round(2), poles])
        is_bound = self.rng.random() < 0.5
        return self.name(sections) if is_bound else sections.ravel().tolist(), self.axis()

    def cumsum(self):
        return [self.axis()]

    def unwrap(self):
        return [self.axis(), pick(self.rng, (1, 2, 360, 0.3))][: pick(self.rng, (1, 2))]

    # Spectra.

    def points(self, most):
        """A transform's length: any, or one with small factors only."""
        smooth = [n * 2**k for n in (1, 1, 3, 5, 7, 15) for k in range(16) if n * 2**k <= most]
        return pick(self.rng, (self.terms(most), pick(self.rng, smooth), max(smooth)))

    def taper(self, terms):
        if self.rng.random() < 0.25:
            return f"window={self.bind(pick(self.rng, ('f64', 'f32', 'i16')), terms)}"
        return f"window={pick(self.rng, TAPERS)}"

    def extent(self):
        """The axis and perhaps n, and the terms of each transform."""
        axis = self.axis()
        length = self.length(axis)
        if self.rng.random() < 0.4:
            self.holds_input |= axis == "records"
            return [axis], length
        n = self.points(length + 1 if axis == "records" else pick(self.rng, (1, 3)) * length)
        return [axis, n], n if axis == "records" else min(n, length)

    def ifft(self):
        return self.extent()[0]

    def rfft(self):
        arguments, terms = self.extent()
        return *arguments, self.taper(terms)

    def fft(self):
        return *self.rfft(), pick(self.rng, ("center=false", "center=true"))

    def irfft(self):
        length = self.length("samples")
        return ["samples", self.points(3 * length)][: pick(self.rng, (1, 2)) if length > 1 else 2]

    def hilbert(self):
        axis = self.axis()
        self.holds_input |= axis == "records"
        return [axis]

    def frame(self):
        axis = self.axis()
        need(axis == "samples" or 1 in self.flow.data.shape[1:])
        n = self.points(self.length(axis) + (axis == "records"))
        step = self.terms(2 * n)
        need(self.flow.data.size * n < step * EFFORT / 4)
        return [n, axis, step][: pick(self.rng, (2, 3, 3))]

    def psd(self):
        arguments = self.frame()
        return arguments + [self.taper(arguments[0])] * (self.rng.random() < 0.6)

    def mix(self):
        frequencies = (0.25, -0.5, 3, 1e-7, self.rng.uniform(-1, 1), self.rng.uniform(-9, 9))
        return pick(self.rng, frequencies), self.axis()

    def interp(self):
        length = self.length("samples")
        count = self.terms(min(2 * length + 3, EFFORT * length // self.flow.data.size))
        positions = self.rng.uniform(-2, length + 1, count).round(pick(self.rng, (0, 1, 9)))
        return [self.name(pick(self.rng, (positions, np.sort(positions))))]


ALIASES = {
    **dict.fromkeys(
        ["abs", "power", "phase", "real", "imag", "sqrt", "db", "transpose"], "nothing"
    ),
    **dict.fromkeys(("conj", "exp", "log"), "nothing"),
    **dict.fromkeys(("subtract", "multiply"), "vector"),
    **dict.fromkeys(("threshold", "above"), "gate"),
    **dict.fromkeys(REDUCTIONS, "reduction"),
    **dict.fromkeys(["movsum", "movmean", "movmin", "movmax"], "moving"),
    **dict.fromkeys(("lowpass", "highpass"), "butterworth"),
    **dict.fromkeys(("bandpass", "bandstop"), "band"),
}
