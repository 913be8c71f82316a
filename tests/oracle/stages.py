"""Stages on data that has no missing values, apart from those of spectra.py."""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal

from .flow import STAGES, TYPES, Flow, stage

PADS = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "zero": "constant"}
PADS |= {"wrap": "wrap"}
COLUMNS = ["record", "channel", "start", "width", "position", "height", "area", "centroid"]


STAGES.update(
    scale=lambda f, gain, offset=0: f.floats(
        f.floats(f.wide).wide * f.floats(np.array(gain)).wide + f.floats(np.array(offset)).wide
    ),
    subtract=lambda f, vector: f.floats(f.wide - np.asarray(vector) * 1.0),
    multiply=lambda f, vector: f.floats(f.wide * (np.asarray(vector) * 1.0)),
    abs=lambda f: f.floats(np.abs(f.wide * 1.0)),
    power=lambda f: f.floats(np.abs(f.wide * 1.0) ** 2),
    phase=lambda f: f.floats(np.angle(f.wide)),
    real=lambda f: f.floats(f.wide.real),
    imag=lambda f: f.floats(f.wide.imag),
    conj=lambda f: f.floats(f.wide.conj()),
    exp=lambda f: f.floats(np.exp(f.floats(f.data).wide)),
    log=lambda f: f.floats(np.log(f.wide)),
    fill=lambda f, value: f.floats(
        np.where(f.data != f.data, f.floats(np.array(value)).data, f.wide)
    ),
    diff=lambda f, axis: f.sums(np.diff(f.wide, axis=f.axis(axis)), 2),
    sqrt=lambda f: f.floats(np.sqrt(f.wide)),
    db=lambda f: f.floats(10 * np.log10(f.wide)),
    threshold=lambda f, level: f.same(np.where(f.wide < f.level(level), 0, f.wide)),
    above=lambda f, level: replace(f, data=(f.wide >= f.level(level)).astype("u1")),
    baseline=lambda f, start, stop: f.floats(
        f.wide - f.wide[..., start:stop].mean(2, keepdims=True)
    ),
    crop=lambda f, start, stop, axis: f.same(
        f.data[(slice(None),) * f.axis(axis) + (slice(start, None if stop == np.inf else stop),)]
    ),
    transpose=lambda f: replace(
        f, data=f.data.swapaxes(0, 2), gone=frozenset(2 - a for a in f.gone)
    ),
)


@stage
def clip(f, low, high):
    if f.data.dtype.kind == "f":
        return f.same(f.data.clip(f.level(low), f.level(high)))
    limits = np.iinfo(f.data.dtype)
    return f.same(f.data.clip(math.ceil(max(low, limits.min)), math.floor(min(high, limits.max))))


@stage
def bits(f, low, count, signed="true"):
    top = f.wide << (64 - low - count)
    return f.same(
        (top if signed == "true" and f.data.dtype.kind == "i" else top.astype("u8")) >> (64 - count)
    )


@stage
def cast(f, type):
    target = np.dtype(TYPES[type])
    if target.kind in "fc":
        return replace(f, data=f.data.astype(target), double=type.endswith("64"))
    values = np.rint(np.nan_to_num(f.data.astype(np.longdouble)))
    return replace(
        f, data=np.clip(values, np.iinfo(target).min, np.iinfo(target).max).astype(target)
    )


@stage
def accumulate(f, n, op="sum", tail="drop"):
    x = f.wide
    stop = x.shape[f.axis("records")] - (0 if tail == "keep" else n - 1)
    groups = [getattr(np, op)(x[r : r + n], axis=0) for r in range(0, stop, n)]
    return f.combine(op, np.array(groups) if groups else x[:0], n)


@stage
def cycle(f, n, op="mean"):
    x = f.wide
    return f.combine(
        op, np.array([getattr(np, op)(x[r::n], axis=f.axis("records")) for r in range(n)]), np.inf
    )


def reduction(op):
    def reduce(f, axis=None):
        x, along = f.wide, f.axis(axis) if axis else 2
        if axis is None:
            x = x.swapaxes(0, 1).reshape(1, x.shape[1], -1)
        y = getattr(np, op)(x, axis=along, keepdims=True)
        f = replace(f, gone=f.gone | ({along} if axis else {0, 2}))
        return (
            replace(f, data=y)
            if op.startswith("arg")
            else f.floats(y)
            if op == "std"
            else f.combine(op, y, np.inf)
        )

    return reduce


def windows(f, n, axis, edge, step, before):
    x, along = f.wide, f.axis(axis)
    if x.shape[along] < (n if edge == "valid" else 1):
        return np.zeros((0, *x.shape[1:], n), x.dtype)
    if edge != "valid":
        widths = [(before, n - 1 - before) if a == along else (0, 0) for a in range(3)]
        # "one" is no edge of the library's. It counts the zeros of "zero" as present.
        x = np.pad(x, widths, constant_values=1) if edge == "one" else np.pad(x, widths, PADS[edge])
    return sliding_window_view(x, n, along)[(slice(None),) * along + (slice(None, None, step),)]


def moving(op):
    def move(f, n, axis, edge="valid", step=1, align="center"):
        terms = windows(f, n, axis, edge, step, n - 1 if align == "end" else n // 2)
        return f.combine(op, getattr(np, op)(terms, axis=-1), n)

    return move


STAGES.update(
    {op: reduction(op) for op in ["sum", "mean", "std", "min", "max", "argmin", "argmax"]}
)
STAGES.update({"mov" + op: moving(op) for op in ["sum", "mean", "min", "max"]})


@stage
def fir(f, taps, axis, edge="valid", step=1, method="direct"):
    return f.floats(
        (
            windows(f, len(taps), axis, edge, step, (len(taps) - 1) // 2)
            * (np.asarray(taps) * np.float64(1))[::-1]
        ).sum(-1)
    )


@stage
def gaussian(f, sigma, axis, edge="reflect"):
    radius = int(4 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return fir(f, taps / taps.sum(), axis, edge)


@stage
def decimate(f, q, axis, edge="zero"):
    if q == 1:
        return f.floats(f.data)
    if edge == "zero":
        return f.floats(signal.decimate(f.wide * 1.0, q, ftype="fir", axis=f.axis(axis)))
    return fir(f, signal.firwin(20 * q + 1, 1 / q), axis, edge, q)


def values_of(side):
    """Data, a vector or a number, as an array of three axes."""
    return side.data if isinstance(side, Flow) else np.reshape(side, (1, 1, -1))


def joined(*sides):
    """The axes and the working float of sides that stand beside each other, with no data."""
    flows = [side for side in sides if isinstance(side, Flow)]
    gone = frozenset.intersection(*(flow.gone for flow in flows))
    has_vector = any(isinstance(side, np.ndarray) for side in sides)
    return Flow(None, gone - {2} if has_vector else gone, any(flow.double for flow in flows))


def neighbours(f, by, axis, edge):
    """The values below and above each place i - by, and how far the place lies between them."""
    along, by = f.axis(axis), values_of(by).astype("f8")
    length = f.data.shape[along]
    places = np.arange(length).reshape([-1 if a == along else 1 for a in range(3)])
    below = places - np.nan_to_num(np.ceil(by)).clip(-length - 1, length + 1).astype("i8")

    def at(index):
        found = np.take_along_axis(f.wide, index.clip(0, length - 1), along)
        return np.where((edge == "zero") & ((index < 0) | (index >= length)), 0, found)

    return at(below), at(below + 1), np.ceil(by) - by


@stage
def shift(f, by, axis, edge="zero"):
    below, above, share = neighbours(f, by, axis, edge)
    if isinstance(by, int | float) and by % 1 == 0:
        return f.same(below)
    return f.floats(np.where(share == 0, below, below * (1 - share) + above * share))


def first_rise(f, level):
    """For each record, the i of the first x[i - 1] < level <= x[i], and whether there is one."""
    rises = (f.wide[..., :-1] < f.level(level)) & (f.wide[..., 1:] >= f.level(level))
    return rises.argmax(f.axis("samples"), keepdims=True) + 1, rises.any(2, keepdims=True)


@stage
def crossing(f, level):
    index, is_found = first_rise(f, level)
    low, high = (np.take_along_axis(f.wide * 1.0, index - back, 2) for back in (1, 0))
    place = index - 1 + (f.level(level) - low) / (high - low)
    return replace(f, gone=f.gone | {2}).floats(np.where(is_found, place, np.nan))


SIGNS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
SIGNS |= COMPARISONS


def operands(left, right):
    """Both sides, rounded to the wider of their working floats."""
    return [joined(left, right).floats(values_of(side)).wide for side in (left, right)]


def operation(_, sign, left, right):
    f, y = joined(left, right), SIGNS[sign](*operands(left, right))
    return replace(f, data=y.astype("u1")) if sign in COMPARISONS else f.floats(y)


FILTERS = {
    "box": (0.5, np.ones_like),
    "linear": (1, lambda t: 1 - t),
    "cubic": (
        2,
        lambda t: np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2),
    ),
    "lanczos": (3, lambda t: np.sinc(t) * np.sinc(t / 3)),
}


def nearest(f, *sizes):
    x = f.data
    for along, size in zip((0, 2), sizes, strict=True):
        if size is not None:
            x = x.take((2 * np.arange(size) + 1) * x.shape[along] // (2 * size), along)
    return f.same(x)


@stage
def resize(f, records=None, samples=None, filter="linear"):
    if filter == "nearest":
        return nearest(f, records, samples)
    x = f.wide
    radius, kernel = FILTERS["box" if filter == "max" else filter]
    for name, size in (("records", records), ("samples", samples)):
        if size is None or size == x.shape[f.axis(name)]:
            continue
        x = np.moveaxis(x, f.axis(name), -1)
        length, columns = x.shape[-1], []
        unit = 2 * max(length, size)
        for j in range(size):
            offset = (2 * np.arange(length) + 1) * size - (2 * j + 1) * length
            taps = (abs(offset) < radius * unit) | (radius == 0.5) & (2 * offset == unit)
            weights = kernel(abs(offset[taps]) / unit)
            columns.append(
                x[..., taps].max(-1)
                if filter == "max"
                else (x[..., taps] * weights).sum(-1) / weights.sum()
            )
        x = np.moveaxis(np.stack(columns, -1), -1, f.axis(name))
    return f.same(x) if filter == "max" else f.floats(x)


@stage
def variety(f, size=3, shape="square", count="all", edge="shrink", nodata=None):
    x, reach = f.data, size // 2
    codes = np.unique(x, return_inverse=True)[1].reshape(x.shape).astype("i4")
    codes[f.equals(nodata)] = -1
    footprint = np.ones((size, size), bool)
    if shape == "cross":
        footprint[:] = False
        footprint[reach] = footprint[:, reach] = True
    padded = np.pad(codes, [(reach, reach), (0, 0), (reach, reach)], constant_values=-1)
    cells = np.sort(
        sliding_window_view(padded, (size, size), (f.axis("records"), f.axis("samples")))[
            ..., footprint
        ]
    )
    found = (cells[..., 1:] != cells[..., :-1]).sum(-1) + (cells[..., 0] >= 0)
    if count == "others":
        found -= codes >= 0
    if count == "different":
        found = ((cells >= 0) & (cells != codes[..., None])).sum(-1)
    if edge == "blank":
        found *= ndimage.minimum_filter(np.ones(x.shape, int), (size, 1, size), mode="constant")
    return replace(f, data=found.astype("u1" if size <= 15 else "u2"))


@stage
def majority(f, size=3):
    is_missing, reach = f.equals(f.code), size // 2
    values, codes = np.unique(f.data, return_inverse=True)
    codes = np.where(is_missing, -1, codes.reshape(f.data.shape)).astype("i4")
    padded = np.pad(codes, [(reach, reach), (0, 0), (reach, reach)], constant_values=-1)
    cells = sliding_window_view(padded, (size, size), (f.axis("records"), f.axis("samples")))
    cells, places = np.sort(cells.reshape(*codes.shape, -1)), np.arange(size * size, dtype="i2")
    run_starts = np.maximum.accumulate(places * (np.diff(cells, prepend=-2) != 0), -1)
    votes = (places - run_starts + 1) * (cells >= 0)
    winners = np.take_along_axis(cells, votes.argmax(-1, keepdims=True), -1)[..., 0]
    return f.same(np.where(is_missing, f.data, values[winners]))


def edges_for(values, bins, low, high):
    edges = np.linspace(float(low), float(high), int(bins) + 1)
    return edges.astype(values.dtype) if values.dtype.kind == "f" else edges


def column_number(title):
    return 0 if title == "sample" else COLUMNS.index(title)


@stage
def histogram(f, bins, low, high, of=None):
    if of:
        table, f = f.data[:, 0], f.table_of
        channels = [table[table[:, 1] == c, column_number(of)] for c in range(f.data.shape[1])]
    else:
        channels = f.data.swapaxes(0, 1)
    counts = [np.histogram(values, edges_for(values, bins, low, high))[0] for values in channels]
    return replace(f, data=np.array(counts)[None], gone=f.gone - {2} | {0})


def edges_for_both(first, second, *ranges):
    pairs = [np.broadcast_to(number_or_pair, 2) for number_or_pair in ranges]
    return [edges_for(side.data, *own) for side, *own in zip((first, second), *pairs, strict=True)]


@stage
def histogram2(_, first, second, bins, low, high):
    edges = edges_for_both(first, second, bins, low, high)
    a, b = np.broadcast_arrays(first.wide * 1.0, second.wide * 1.0)
    counts = [np.histogram2d(a[:, c].ravel(), b[:, c].ravel(), edges)[0] for c in range(a.shape[1])]
    f = joined(first, second)
    return replace(f, data=np.stack(counts, 1).astype("i8"), gone=f.gone & {1})


@stage
def peaks(f, level, release=None, axis="samples"):
    if axis == "records":
        found = peaks(STAGES["transpose"](f), level, release)
        sample, channel, start, width = found.data[:, 0, :4].T
        order = np.lexsort((sample, channel, start + width))
        return replace(found, data=found.data[order], table_of=f, first_title="sample")
    x, rows, level, release = f.wide * 1.0, [], f.level(level), f.level(release)
    for record, channel in np.ndindex(x.shape[:2]):
        trace, stop = x[record, channel], 0
        for start in np.flatnonzero(trace >= level):
            if start < stop:
                continue
            stop = start + 1
            while stop < x.shape[f.axis("samples")] and trace[stop] >= (
                level if release is None else release
            ):
                stop += 1
            part = trace[start:stop]
            rows.append(
                [
                    record,
                    channel,
                    start,
                    stop - start,
                    start + part.argmax(),
                    part.max(),
                    part.sum(),
                    part @ np.arange(start, stop) / part.sum(),
                ]
            )
    return Flow(np.array(rows, "f8").reshape(-1, 1, 8), frozenset({1}), True, f)
