"""How far a right result may lie from the oracle's, derived value by value.

Each stage may add its tolerance times the same formula on absolute values, and passes on what
its input was allowed. Where that could tip a comparison, the result's slack is infinite.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import oracle
from oracle import missing, recurrences, spectra, stages
from scipy import ndimage, signal

# The same filters with weights that are never negative. They sum to less than twice as much.
for _name in ("cubic", "lanczos"):
    _radius, _kernel = stages.FILTERS[_name]
    stages.FILTERS[f"abs_{_name}"] = (_radius, lambda t, kernel=_kernel: abs(kernel(t)))


@dataclass
class Expected:
    flow: oracle.Flow
    slack: np.ndarray
    is_counted: bool = True  # false for a peak table whose number of rows is in doubt

    def fault(self, got):
        """What is wrong with a result, or None."""
        want, slack = (a.squeeze(tuple(self.flow.gone)) for a in (self.flow.data, self.slack))
        if self.flow.table_of and not self.is_counted:
            return None if got.shape[1:] == want.shape[1:] else f"got the shape {got.shape}"
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return f"got {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"
        with np.errstate(all="ignore"):
            is_near = (slack > 0) & (abs(got * np.float64(1) - want) <= slack)
        wrong = ~((got == want) | is_near | (np.isnan(got) & np.isnan(want)) | np.isinf(slack))
        if not wrong.any():
            return None
        first, last = (tuple(place.tolist()) for place in np.argwhere(wrong)[[0, -1]])
        return (
            f"{wrong.sum()} of {want.dtype}{want.shape} differ, from {first} to {last}; "
            f"first got {got[first]}, expected {want[first]} +- {slack[first]:.3g}"
        )


def expect(text, values, arrays, nodata=None):
    """An Expected for each output."""
    flow = oracle.flow_of(values, nodata)
    with warnings.catch_warnings(action="ignore"):
        return oracle.follow(text, Expected(flow, np.zeros(flow.data.shape)), arrays, advance)


def advance(name, before, *arguments, **named):
    step = Step(name, oracle.arguments_of(name, *arguments, **named), before)
    slack = np.nan_to_num(RULES[name](step), nan=np.inf, posinf=np.inf)
    slack = np.broadcast_to(slack, step.y.shape)
    # NumPy makes a real factor complex first, which turns an infinite part into NaN.
    if np.iscomplexobj(step.y) and (not step.after.has_missing or step.meets_infinity()):
        slack = np.where(np.isfinite(step.y), slack, np.inf)
    # A value that may be anything may be missing, and then so is a result of bounded range.
    if step.after.has_missing and name in ("above", "cast", "phase", "imag"):
        slack = np.where(np.isinf(step.e), np.inf, slack)
    slack = np.where(np.isnan(step.y) & np.isfinite(slack), 0, slack)
    return Expected(step.after, slack, name != "peaks" or not is_in_doubt_of_peaks(step))


def size_of(values):
    return np.where(np.isfinite(values), abs(values * np.float64(1)), 0)


class Step:
    """One stage: x +- e goes in, and the oracle gives y."""

    def __init__(self, name, arguments, before):
        sides = {key: value for key, value in arguments.items() if isinstance(value, Expected)}
        if not missing.reads_codes(name, arguments):
            before = replace(before, flow=missing.as_nan(before.flow))
        self.name, self.before = name, before
        self.arguments = arguments | {key: missing.as_nan(side.flow) for key, side in sides.items()}
        self.slacks = {key: side.slack for key, side in sides.items()}
        self.after = oracle.apply_stage(name, before.flow, **self.arguments)
        self.x, self.e, self.y = before.flow.data, before.slack, self.after.data
        self.skips = (
            before.flow.has_missing
            and name in missing.SKIPPING
            and not missing.keeps_codes(name, arguments)
        )

    def on(self, values, name=None, **changes):
        """This stage or a sibling of it, on other values, in f64."""
        flow = replace(self.before.flow, data=np.asarray(values, "f8"), double=True)
        name, arguments = name or self.name, self.arguments | changes
        if not self.skips:
            return oracle.STAGES[name](flow, **arguments).data
        found = missing.skipping(name, flow, self.is_missing(), arguments).data
        return np.where(np.isnan(found) & np.isnan(self.y), 0, found)

    def is_missing(self):
        """Beyond doubt."""
        return np.isnan(self.x) & np.isfinite(self.e)

    def meets_infinity(self):
        sides = [self.arguments[key].data for key in self.slacks]
        return any(np.isinf(values).any() for values in (self.x, self.y, *sides))

    def rounding(self, size):
        """What the result's own tolerance allows on a formula of that size."""
        if self.y.dtype.kind in "iu":
            return 0
        limits = np.finfo(self.y.dtype)
        f32 = 1e-6 if self.name in ("sum", "mean") else 1e-5
        slack = (f32 if limits.bits == 32 else 1e-12) * size + limits.tiny * (size > 0)
        return np.where(size < limits.max / 4, slack, np.inf)

    def is_whole(self):
        return self.x.dtype.kind in "iu" or np.array_equal(self.x, self.x.round(), equal_nan=True)

    def could_cross(self, level):
        level = self.before.flow.level(level)
        return (self.e > 0) & ~(abs(self.x * np.float64(1) - level) > self.e)


def linear(step, absolute=None, keeps_whole=False):
    """`absolute` is the stage's formula on absolute values."""
    absolute = absolute or step.on
    carried = absolute(step.e) if step.e.any() else 0
    size = absolute(size_of(step.x)) + carried
    # Small whole numbers add up exactly in any order, which keeps later comparisons decided.
    is_exact = (carried == 0) & (size < 2**24) & (keeps_whole and step.is_whole())
    return carried + np.where(
        is_exact | np.isnan(size) & (step.x.size == 0), 0, step.rounding(size)
    )


def combining(step):
    op = step.arguments.get("op") or step.name.removeprefix("mov")
    if op in ("sum", "mean"):
        return linear(step, keeps_whole=op == "sum")
    if "op" in step.arguments:
        return step.on(step.e, op="max")
    return step.on(step.e, step.name.replace("min", "max"))


def scale(step):
    gain, offset = abs(step.arguments["gain"]), abs(step.arguments["offset"])
    size = gain * (size_of(step.x) + step.e) + offset
    is_whole = gain % 1 == offset % 1 == 0 and step.is_whole()
    return gain * step.e + np.where(
        is_whole & (step.e == 0) & (size < 2**24), 0, step.rounding(size)
    )


def subtract(step):
    return step.e + step.rounding(size_of(step.x) + step.e + size_of(step.arguments["vector"]))


def baseline(step):
    start, stop = step.arguments.values()
    counts = ~(step.skips & step.is_missing())[..., start:stop]
    terms = np.maximum(counts.sum(2, keepdims=True), 1)
    return linear(step, lambda v: v + (v[..., start:stop] * counts).sum(2, keepdims=True) / terms)


def decimate(step):
    q, axis, edge = step.arguments.values()
    taps = abs(signal.firwin(20 * q + 1, 1 / q)) if q > 1 else [1]

    def absolute(values):
        flow = replace(step.before.flow, data=values, double=True)
        return stages.fir(flow, taps, axis, edge if q > 1 else "zero", q).data

    # SciPy pads its taps with zeros, through which a NaN spreads further.
    return np.where(np.isfinite(step.y), linear(step, absolute), np.inf)


def resize(step):
    kind = step.arguments["filter"]
    if kind in ("max", "nearest"):
        return step.on(step.e)
    if kind in ("box", "linear"):
        return linear(step)
    # Where a weight is 0 but for rounding, an infinity may come out with either sign or as NaN.
    slack = linear(step, lambda v: 4 * step.on(v, filter=f"abs_{kind}") + 1e-3 * step.on(v))
    if not step.skips:
        return np.where(np.isfinite(step.y), slack, np.inf)
    # The weight that divides is at least a half. Exactly a half is too little, beyond doubt.
    weight = missing.weight_present("resize", step.before.flow, np.isnan(step.x), step.arguments)
    is_in_doubt = (abs(weight - 0.5) < 1e-5) & (abs(weight - 0.5) > 1e-9)
    is_near_infinity = step.on(np.isinf(step.x) | np.isinf(step.e), filter=f"abs_{kind}") > 0
    is_in_doubt |= is_near_infinity | ~np.isfinite(step.y) & (weight > 0.5 + 1e-9)
    return np.where(is_in_doubt, np.inf, 2 * slack)


def part(step):
    """abs, real, imag, conj and a cast to a float: exact values give exact results."""
    if step.name == "imag" and not np.iscomplexobj(step.x):
        return 0
    is_exact = (step.e == 0) & (step.name != "abs" or not np.iscomplexobj(step.x))
    return step.e + np.where(is_exact, 0, step.rounding(size_of(step.x) + step.e))


def power(step):
    size = (size_of(step.x) + step.e) ** 2
    is_exact = (step.e == 0) & (size < 2**24) & (step.is_whole() and not np.iscomplexobj(step.x))
    return np.where(is_exact, 0, step.e * (2 * size_of(step.x) + step.e) + step.rounding(size))


def rising(step):
    """sqrt, log and db. A large integer is first rounded to the working float."""
    x = step.x * np.float64(1)
    is_rounded = (step.x.dtype.kind in "iu") & (abs(x) > 2**24)
    e = step.e + is_rounded * abs(x) * np.finfo(step.y.dtype).eps
    spread = np.where((e == 0) | (x + e < 0), 0, step.on(x + e) - step.on(x - e))
    return spread + step.rounding(size_of(step.y) + spread)


def exp(step):
    size = np.exp(np.where(np.isnan(step.x), 0, step.x.real * np.float64(1)) + step.e)
    e = step.e + (step.e > 0) * step.rounding(size_of(step.x))
    return size * np.expm1(e) + step.rounding(size + np.finfo(step.y.dtype).tiny)


def operation(step):
    slack = of_numbers(step)
    if not step.after.has_missing:
        return slack
    sides = [(np.isnan(step.arguments[key].data), np.isinf(e)) for key, e in step.slacks.items()]
    for _, is_in_doubt in sides:
        slack = np.where(is_in_doubt, np.inf, slack)
    for is_nan, is_in_doubt in sides:
        slack = np.where(is_nan & ~is_in_doubt, 0, slack)
    return slack


def of_numbers(step):
    """Each operation rounds once, so exact real operands give the oracle's very result."""
    sign, left, right = step.arguments.values()
    a, b = stages.operands(left, right)
    limits = np.finfo("f8" if step.after.double else "f4")
    ea, eb = (step.slacks.get(side, 0) for side in ("left", "right"))
    ea, eb = (e + (e > 0) * limits.eps * size_of(v) for e, v in ((ea, a), (eb, b)))
    is_exact = ea + eb == 0
    if sign in stages.COMPARISONS:
        return 1.0 * (~is_exact & ~(abs(a - b) > ea + eb))
    is_finite = np.isfinite(a) & np.isfinite(b)
    a, b = size_of(a), size_of(b)
    if sign == "*":
        size, carried = a * b, a * eb + b * ea + ea * eb
    elif sign == "/":
        size = a / b
        carried = (ea + size * eb) / np.maximum(b - eb, 0)
    else:
        size, carried = a + b, ea + eb
    slack = carried + step.rounding(size + carried)
    slack = np.where(is_finite & (np.maximum(a + ea, b + eb) < limits.max / 4), slack, np.inf)
    if np.iscomplexobj(step.y):
        return slack
    # A zero's sign is not promised, and it decides that of a quotient.
    return np.where(is_exact & ((sign != "/") | (b > 0) | ~is_finite), 0, slack)


def diff(step):
    def pairs(values):
        return step.on(values, "movsum", n=2) if step.y.size else 0

    carried = pairs(step.e)
    return carried + np.where(carried > 0, step.rounding(pairs(size_of(step.x)) + carried), 0)


def shift(step):
    def both(values):
        flow = replace(step.before.flow, data=values)
        below, above, share = stages.neighbours(flow, **step.arguments)
        return below + np.where(share == 0, 0, above), share == 0

    (carried, is_whole), (size, _) = both(step.e), both(size_of(step.x))
    slack = carried + np.where(is_whole & (carried == 0), 0, step.rounding(size + carried))
    if "by" not in step.slacks:
        return slack
    # No step between neighbours is steeper than twice the record's greatest value.
    most = (abs(step.x * np.float64(1)) + step.e).max(2, keepdims=True)
    doubt = step.slacks["by"]
    anywhere = step.e.max(2, keepdims=True) + step.rounding(2 * most) + 2 * most * doubt
    return np.where(doubt > 0, anywhere, slack)


def crossing(step):
    level = step.arguments["level"]
    index, is_found = stages.first_rise(step.before.flow, level)
    (low, high), (e_low, e_high) = (
        [np.take_along_axis(values * np.float64(1), index - back, 2) for back in (1, 0)]
        for values in (step.x, step.e)
    )
    e = e_low + e_high
    carried = np.where(is_found & (e > 0), e / np.maximum(high - low - e, 0), 0)
    is_searched = ~is_found | (np.arange(step.x.shape[2]) <= index)
    is_in_doubt = (step.could_cross(level) & is_searched).any(2, keepdims=True)
    return np.where(is_in_doubt, np.inf, carried + step.rounding(index) / 10)


def phase(step):
    turn = np.where(step.e > 0, np.arcsin(step.e / size_of(step.x)), 0)
    # A zero's sign is not promised, and it decides between pi and -pi.
    is_on_cut = (step.x.real <= step.e) & (abs(step.x.imag) <= step.e)
    could_jump = is_on_cut & (np.iscomplexobj(step.x) or step.x == 0)
    return np.where(could_jump, 2 * np.pi + 1e-4, turn + step.rounding(size_of(step.y) + turn))


def cast(step):
    if step.y.dtype.kind in "fc":
        return part(step)
    limits = np.iinfo(step.y.dtype)
    low, high = (np.rint(step.x + e).clip(limits.min, limits.max) for e in (-step.e, step.e))
    return np.where(step.e > 0, high - low, 0)


def threshold(step):
    kept = np.where(step.x < step.before.flow.level(step.arguments["level"]), 0, step.e)
    return np.where(step.could_cross(step.arguments["level"]), size_of(step.x) + step.e, kept)


def std(step):
    if step.x.size == 0:
        return 0
    # The oracle itself is only as good as its mean.
    carried = step.on(step.e, "max") + 1e-15 * step.on(size_of(step.x), "max")
    return carried + step.rounding(size_of(step.y) + carried)


def median(step):
    """No term's error moves it further than the greatest does, and exact terms give it exactly."""
    if step.x.size == 0:
        return 0
    flow = replace(step.before.flow, data=step.e, double=True)
    carried = oracle.STAGES[step.name.replace("median", "max")](flow, **step.arguments).data
    if not carried.any():
        return 0
    return carried + np.where(carried > 0, step.rounding(size_of(step.y) + carried), 0)


def index(step):
    x = step.x * (1.0 if step.name == "argmax" else -1.0)
    rivals = step.on(x + step.e >= step.on(x - step.e, "max"), "sum")
    worst = step.on(step.e, "max")
    return np.where((worst > 0) & (rivals > 1) | np.isinf(worst), np.inf, 0)


def variety(step):
    size = step.arguments["size"]
    return np.where(ndimage.maximum_filter(step.e > 0, (size, 1, size)), size * size, 0)


def majority(step):
    return np.where(variety(step) > 0, np.inf, 0)


def could_change_bins(x, e, edges):
    unsure = np.searchsorted(edges, x - e) != np.searchsorted(edges, x + e, "right")
    return (e > 0) & unsure | np.isinf(e)


def histogram(step):
    """Each value that could lie in another bin may change any count by one."""
    bins, low, high, of = step.arguments.values()
    x, e = step.x, step.e
    if of:
        x, e = (a[..., stages.column_number(of)] for a in (x, e))
    unsure = could_change_bins(x, e, stages.edges_for(x, bins, low, high))
    return unsure.sum() if step.before.is_counted else np.inf


def histogram2(step):
    first, second = (
        could_change_bins(step.arguments[side].data, step.slacks[side], edges)
        for side, edges in zip(
            ("first", "second"), stages.edges_for_both(*step.arguments.values()), strict=True
        )
    )
    return (first | second).sum()


def is_in_doubt_of_peaks(step):
    levels = step.arguments["level"], step.arguments["release"]
    return any(step.could_cross(v).any() for v in levels if v is not None)


def peaks(step):
    slack = np.zeros(step.y.shape)
    lines = [a.T if step.arguments["axis"] == "records" else a for a in (step.x, step.e)]
    for row, into in zip(step.y[:, 0], slack[:, 0], strict=True):
        line, channel, start, width = row[:4].astype(int)
        x, e = (a[line, channel, start : start + width] * np.float64(1) for a in lines)
        area = e.sum() + 1e-12 * abs(x).sum()
        rivals = (x + e >= (x - e).max()).sum()
        centroid = area * (start + width + abs(row[7])) / max(abs(row[6]) - area, 0)
        into[4:] = width * (e.any() and rivals > 1), e.max(), area, centroid
    return slack


def fir(step):
    taps, axis, edge, _, method = step.arguments.values()
    if method == "direct":
        return linear(step, lambda v: step.on(v, taps=np.abs(taps * 1.0)))
    size = np.where(np.isfinite(step.x), size_of(step.x) + step.e, np.inf)
    reach, mode = max(16 * len(taps), 8192), "wrap" if edge == "wrap" else "nearest"
    greatest = ndimage.maximum_filter1d(size, 2 * reach + 1, oracle.AXES[axis], mode=mode)
    spread = step.on(greatest, taps=np.abs(taps * 1.0), edge=edge.replace("zero", "nearest"))
    return step.on(step.e, taps=np.abs(taps * 1.0)) + step.rounding(spread)


def transform_slack(step, x, e, window, n):
    """One slack for each transform of n, whose terms x +- e lie along the last axis.

    No result is further out than the root of the sum of all squared errors, which is promised.
    """
    weights = abs(spectra.window_of(window, x.shape[-1]))
    size = np.where(np.isfinite(x), abs(x) + e, np.inf)
    norm = np.sqrt(n) * np.hypot.reduce(size * weights, -1, keepdims=True)
    # A named window is itself only good to the last bits of its greatest weight.
    windowing = (
        1e-15 * size.sum(-1, keepdims=True) * (not isinstance(window, str) or window != "none")
    )
    carried = (e * weights).sum(-1, keepdims=True) + windowing
    return carried + step.rounding(norm) * (0.01 if step.after.double else 0.2)


def transform(step):
    axis, n = step.arguments["axis"], step.arguments.get("n")
    along, flow = oracle.AXES[axis], step.before.flow
    terms = n // 2 + 1 if n and step.name == "irfft" else n
    x, e = (spectra.blocks_of(replace(flow, data=v), axis, terms) for v in (step.x, step.e))
    n = n or (step.y if step.name == "irfft" else step.x).shape[along]
    slack = transform_slack(step, x, e, step.arguments.get("window", "none"), n)
    # An analytic signal is two transforms, of which the first's errors add up as squares.
    gain = {"ifft": 1 / n, "irfft": 2 / n, "hilbert": 4 / np.sqrt(n)}.get(step.name, 1)
    if step.name == "hilbert":
        slack = slack + np.sqrt(n) * np.hypot.reduce(e, -1, keepdims=True)
    kept = n // 2 + 1 if step.name == "rfft" else n
    tiny = np.finfo(step.y.dtype).tiny * (slack > 0)
    return spectra.from_blocks((gain * slack + tiny).repeat(kept, -1), axis)


def psd(step):
    n, axis, by, window = step.arguments.values()
    x, e = (
        spectra.frame(replace(step.before.flow, data=v), n, axis, by or n - n // 2).wide * 1.0
        for v in (step.x, step.e)
    )
    gains = spectra.density_gains(n, window, not np.iscomplexobj(x))
    slack, size = transform_slack(step, x, e, window, n), np.sqrt(size_of(step.y) / gains)
    squared = slack * (2 * size + slack) + step.rounding((size + slack) ** 2)
    return gains * squared + step.rounding(np.where(np.isinf(step.y), np.inf, size_of(step.y)))


def interp(step):
    def both(values):
        flow = replace(step.before.flow, data=values)
        below, above, share = spectra.round_positions(flow, **step.arguments)
        return below + np.where(share == 0, 0, above), share == 0

    (carried, is_whole), (size, _) = both(step.e), both(size_of(step.x))
    return carried + np.where(is_whole & (carried == 0), 0, step.rounding(size + carried))


def greatest_so_far(values, both_ways=False):
    return values.max(-1, keepdims=True) if both_ways else np.maximum.accumulate(values, -1)


def recursive(step):
    """The tolerance is relative to the greatest input or result so far."""
    if step.x.size == 0:
        return 0
    along = oracle.AXES[step.arguments["axis"]]
    x, e, y = (np.moveaxis(values, along, -1) for values in (step.x, step.e, step.y))
    sections, padding = recurrences.design(step.name, **step.arguments)
    is_bad, both_ways = ~np.isfinite(x), padding > 0
    sizes = recurrences.response(sections, x.shape[-1] + padding if (is_bad | (e > 0)).any() else 0)
    # A steady start repeats the first value's error, and padding adds twice an end's.
    gain = 2 * float(sizes[: x.shape[-1] + 2 * padding].sum()) + 1
    carried = greatest_so_far(e, both_ways) * (3 * gain**2 if both_ways else gain)
    size = greatest_so_far(np.maximum(size_of(x), size_of(y)), both_ways) + carried
    slack = carried + step.rounding(size) * (1000 if step.after.double else 1)
    # How long a filter remembers a bad value is promised only between two bounds.
    may_be_nan = recurrences.spoiled(is_bad, recurrences.memory(sizes, 1e-17) + 2, both_ways)
    return np.moveaxis(np.where(may_be_nan & ~np.isnan(y), np.inf, slack), -1, along)


def unwrap(step):
    """Once a step may be rounded either way, so may all later results."""
    axis, period = step.arguments.values()
    along, flow = oracle.AXES[axis], step.before.flow
    steps = recurrences.steps_in_periods(flow, axis, period)
    e = step.e + (step.e > 0) * step.rounding(size_of(step.x))
    doubt = ndimage.maximum_filter1d(e, 2, along, mode="nearest") * 2 / period if e.size else e
    may_tip = (doubt > 0) & (abs(steps % 1 - 0.5) <= doubt) | np.isinf(doubt)
    size = np.maximum.accumulate(size_of(step.x), along) + size_of(step.y) + e
    return np.where(np.logical_or.accumulate(may_tip, along), np.inf, e + step.rounding(size))


RULES = {
    **dict.fromkeys(("accumulate", "cycle", "sum", "mean", "min", "max"), combining),
    **dict.fromkeys(("movsum", "movmean", "movmin", "movmax"), combining),
    **dict.fromkeys(("abs", "real", "imag", "conj"), part),
    **dict.fromkeys(("crop", "transpose", "frame"), lambda step: step.on(step.e)),
    **dict.fromkeys(("sqrt", "log", "db"), rising),
    **dict.fromkeys(("argmin", "argmax"), index),
    **dict.fromkeys(("median", "movmedian"), median),
    **{rule.__name__: rule for rule in (scale, subtract, baseline, decimate, resize, power, phase)},
    **{rule.__name__: rule for rule in (cast, threshold, std, variety, histogram, peaks)},
    **{rule.__name__: rule for rule in (exp, operation, diff, shift, crossing, histogram2)},
    **{rule.__name__: rule for rule in (majority, fir, psd, interp, unwrap)},
    **dict.fromkeys((*recurrences.BANDS, "iir"), recursive),
    "cumsum": lambda step: linear(step, keeps_whole=True),
    **dict.fromkeys(("fft", "rfft", "ifft", "irfft", "hilbert"), transform),
    **dict.fromkeys(("clip", "fill"), lambda step: step.e),
    "mix": lambda step: linear(step, lambda v: v),
    "multiply": lambda step: linear(step, lambda v: v * size_of(step.arguments["vector"])),
    "gaussian": linear,
    "above": lambda step: 1.0 * step.could_cross(step.arguments["level"]),
    "bits": lambda step: np.where(step.e > 0, np.inf, 0),
}
