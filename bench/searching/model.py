"""Follows a job through its steps, for its text and its least work. search.py states the model."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .jobs import PULSE_LEVEL, Job, Step

LONGEST_HELD_LINE = 16384
COSTLY = 8
"""The operations of a root, a logarithm, an angle or a turn."""
FILTER_WIDTHS = {"box": 1, "max": 1, "nearest": 0, "linear": 2, "cubic": 4, "lanczos": 6}


class Unsuitable(Exception):
    """Nobody would put this step on this data."""


class Rates(NamedTuple):
    """In each second: the bytes that a copy reads and writes, and multiply-adds."""

    copy: float
    f32: float
    f64: float


class Flow:
    """The data after the steps so far, and the least work that led to it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.lengths = {"records": job.records, "channels": job.channels, "samples": job.samples}
        self.is_complex = job.is_complex
        self.is_double = job.type in ("i32", "f64", "cf64")
        self.input_bytes = self.parts // (1 + job.is_complex) * job.value_bytes
        self.extra_bytes = 0
        self.operations = {"f32": 0.0, "f64": 0.0}
        self.vectors: dict[str, int] = {}
        self.data = "noise"
        self.links: list[str] = []
        for step in job.steps:
            self.links.append(KINDS[step.kind](self, step))

    @property
    def text(self) -> str:
        return " | ".join(self.links)

    @property
    def parts(self) -> int:
        return math.prod(self.lengths.values()) * (1 + self.is_complex)

    def seconds(self, output_bytes: int, rates: Rates) -> tuple[float, float]:
        """For the bytes, and for the arithmetic."""
        return (
            (self.input_bytes + self.extra_bytes + output_bytes) / rates.copy,
            self.operations["f32"] / rates.f32 + self.operations["f64"] / rates.f64,
        )

    def spend(self, each: float, unit: str = "") -> None:
        self.operations[unit or ("f64" if self.is_double else "f32")] += each * self.parts

    def need(self, axis: str, length: int) -> None:
        require(self.lengths[axis] >= length)

    def make_real(self) -> None:
        if self.is_complex:
            self.links.append(pointwise(self, Step("pointwise", option="power")))

    def vector(self, name: str, length: int) -> str:
        require(length <= 1 << 20)
        name += str(len(self.vectors) or "")
        self.vectors[name] = length
        return f"@{name}"

    def transform(self, n: int) -> None:
        padded, count = n, 1
        if pow(2 * 3 * 5 * 7, n.bit_length(), n):
            padded, count = 1 << (2 * n - 2).bit_length(), 2
        self.spend(count * padded / n * 2.5 * math.log2(padded))
        if n > LONGEST_HELD_LINE:
            self.extra_bytes += 2 * self.parts * (8 if self.is_double else 4)


def require(condition: bool) -> None:
    if not condition:
        raise Unsuitable


def pointwise(flow: Flow, step: Step) -> str:
    text = step.option
    if text not in ("abs", "power", "phase") and "@" not in text:
        flow.make_real()
    require(flow.is_complex or text != "phase")
    is_costly = text in ("phase", "abs | sqrt", "power | db") or (text == "abs" and flow.is_complex)
    flow.spend(COSTLY / (1 + flow.is_complex) if is_costly else 1)
    if "@" in text:
        flow.need("samples", 8)
        return text.replace("@", flow.vector("w", flow.lengths["samples"]))
    flow.is_complex = False
    flow.is_double &= text != "cast(f32)"
    return text


def formula(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 3 if step.axis == "channels" else 16)
    if "max" in step.option or "median" in step.option:
        require(step.axis != "channels")
        flow.make_real()
    flow.spend(17 if "median" in step.option else 2 * step.option.count("{0}"))
    if step.axis == "records" or flow.lengths[step.axis] > LONGEST_HELD_LINE:
        flow.extra_bytes += flow.input_bytes
    return step.option.format(step.axis)


def detrend(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 4 * step.size)
    flow.spend(4)
    return f"x - movmean({step.size}, {step.axis}, {step.option})"


def baseline(flow: Flow, step: Step) -> str:
    flow.need("samples", 2 * step.size)
    flow.spend(1)
    return f"baseline(0, {step.size})"


def group(flow: Flow, step: Step) -> str:
    flow.need("records", 4 * step.size)
    if step.option == "max":
        flow.make_real()
    flow.spend(1)
    records = flow.lengths["records"]
    flow.lengths["records"] = step.size if step.kind == "cycle" else records // step.size
    return f"{step.kind}({step.size}, {step.option})"


def reduction(flow: Flow, step: Step) -> str:
    """The option names one reduction, or several for branches."""
    names = step.option.split()
    if step.axis:
        flow.need(step.axis, 2)
    require(step.option != "median" or step.axis in ("records", "samples"))
    if not set(names) <= {"sum", "mean", "std"}:
        flow.make_real()
    flow.spend(16 if step.option == "median" else len(names))
    calls = [f"{name}({step.axis})" if step.axis else name for name in names]
    if len(calls) == 1:
        return calls[0]
    return "{ " + ", ".join(f"{chr(ord('a') + i)}: {call}" for i, call in enumerate(calls)) + " }"


def slide(flow: Flow, step: Step) -> str:
    """The arguments that follow a window's size. The option is its edge."""
    flow.need(step.axis, 4 * step.size)
    if step.option == "valid":
        flow.lengths[step.axis] -= step.size - 1
        return step.axis
    return f"{step.axis}, {step.option}"


def window(flow: Flow, step: Step) -> str:
    if step.kind not in ("movsum", "movmean"):
        flow.make_real()
    rest = slide(flow, step)
    flow.spend(32 * math.log2(step.size) if step.kind == "movmedian" else 3)
    return f"{step.kind}({step.size}, {rest})"


def fir(flow: Flow, step: Step) -> str:
    rest, by_fft = slide(flow, step), step.kind == "fir by fft"
    flow.spend(2 * 4 / 3 * 2.5 * math.log2(4 * step.size) if by_fft else step.size)
    return f"fir({flow.vector('taps', step.size)}, {rest}{', method=fft' * by_fft})"


def gaussian(flow: Flow, step: Step) -> str:
    """The size is the radius, which is four times sigma."""
    axes = [step.axis] if step.axis else ["records", "samples"]
    for axis in axes:
        flow.need(axis, 8 * step.size)
        flow.spend(2 * step.size + 1)
    return " | ".join(f"gaussian({step.size / 4:g}, {axis})" for axis in axes)


def decimate(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 64 * step.size)
    flow.lengths[step.axis] = -(-flow.lengths[step.axis] // step.size)
    flow.spend(20 * step.size + 1)
    return f"decimate({step.size}, {step.axis})"


def butterworth(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 256)
    require(step.size <= 16)
    sections = step.size if step.option.startswith("band") else (step.size + 1) // 2
    both_ways = step.kind == "zero phase"
    flow.spend(5 * sections * (1 + both_ways), "f64")
    return f"{step.option}, {step.axis}, {step.size}{', zero_phase=true' * both_ways})"


def along(flow: Flow, step: Step) -> str:
    """The stages that take nothing but an axis."""
    flow.need(step.axis, 16)
    if step.kind == "unwrap" and flow.is_complex:
        flow.links.append(pointwise(flow, Step("pointwise", option="phase")))
    flow.spend(4 if step.kind == "unwrap" else 1)
    flow.lengths[step.axis] -= step.kind == "diff"
    return f"{step.kind}({step.axis})"


def shift(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 4 * step.size)
    flow.spend(2 * bool(step.option))
    return f"shift({step.size}{step.option}, {step.axis})"


def interp(flow: Flow, step: Step) -> str:
    flow.need("samples", 64)
    flow.spend(2)
    return f"interp({flow.vector('positions', flow.lengths['samples'])})"


def crossing(flow: Flow, step: Step) -> str:
    """The level is above all noise, so that every record is read to its end."""
    flow.need("samples", 16)
    flow.make_real()
    flow.spend(4)
    return "crossing(1e30)"


def fft(flow: Flow, step: Step) -> str:
    """Along samples it takes the record, and along records the step's size."""
    n = flow.lengths["samples"] if step.axis == "samples" else step.size
    require(16 <= n <= min(flow.lengths[step.axis], 1 << 20))
    name = "fft" if flow.is_complex else "rfft"
    transforms = flow.lengths[step.axis] // n
    flow.lengths[step.axis] = transforms * n
    flow.transform(n)
    flow.lengths[step.axis] = transforms * (n if flow.is_complex else n // 2 + 1)
    flow.is_complex = True
    length = f", {n}" * (step.axis == "records")
    return f"{name}({step.axis}{length}{step.option})"


def there_and_back(flow: Flow, step: Step) -> str:
    """A matched filter of complex data, or the envelope of real data."""
    n = flow.lengths["samples"]
    require(64 <= n <= 1 << 20)
    flow.transform(n)
    flow.transform(n)
    if flow.is_complex:
        return f"fft(samples) | x * {flow.vector('h', n)} | ifft(samples)"
    flow.spend(COSTLY)
    return "hilbert(samples) | abs"


def psd(flow: Flow, step: Step) -> str:
    n, lengths = step.size, flow.lengths
    flow.need(step.axis, 8 * n)
    frames = (lengths[step.axis] - n) // (n - n // 2) + 1
    if step.axis == "records":
        require(lengths["channels"] == 1 and lengths["samples"] <= 4096)
        lengths.update(records=frames, channels=lengths["samples"], samples=n)
    else:
        lengths.update(records=frames * lengths["records"], samples=n)
    flow.transform(n)
    lengths["samples"] = n if flow.is_complex else n // 2 + 1
    flow.is_complex = False
    return f"psd({n}, {step.axis})"


def mix(flow: Flow, step: Step) -> str:
    flow.need(step.axis, 64)
    flow.is_complex = True
    flow.spend(COSTLY / 2)
    return f"mix(0.1, {step.axis})"


def crop(flow: Flow, step: Step) -> str:
    """It keeps half of the axis. Only as a first step does it spare reading the rest."""
    require(not flow.links)
    flow.need(step.axis, 256 + 2 * step.size)
    length = flow.lengths[step.axis]
    flow.lengths[step.axis] //= 2
    flow.input_bytes = flow.input_bytes // length * (length // 2)
    return f"crop({step.size}, {step.size + length // 2}, {step.axis})"


def resize(flow: Flow, step: Step) -> str:
    """The size is the result's side, in thousandths of the input's."""
    flow.make_real()
    if step.option == "nearest" and step.size < 1000:
        require(not flow.links)
        flow.input_bytes = flow.input_bytes * step.size // 1000
    for axis in sorted(("records", "samples"), reverse=step.size > 1000):
        flow.need(axis, 256)
        flow.lengths[axis] = flow.lengths[axis] * step.size // 1000
        flow.spend(FILTER_WIDTHS[step.option] * max(1000 / step.size, 1))
    return f"resize({flow.lengths['records']}, {flow.lengths['samples']}, {step.option})"


def transpose(flow: Flow, step: Step) -> str:
    flow.need("samples", 2)
    flow.lengths.update(records=flow.lengths["samples"], samples=flow.lengths["records"])
    return "transpose"


def neighbourhood(flow: Flow, step: Step) -> str:
    """The size is the radius."""
    require(not flow.links and flow.job.type[0] in "ui")
    flow.need("records", 256)
    flow.need("samples", 256)
    side = 2 * step.size + 1
    flow.data = "classes"
    flow.spend(8 * side, "f32")
    return f"{step.kind}({side})"


def histogram(flow: Flow, step: Step) -> str:
    low, high = flow.job.span
    require(not flow.is_complex)
    flow.spend(64 if step.size > LONGEST_HELD_LINE else 8, "f32")
    return f"histogram({step.size}, {low}, {high})"


def histogram2(flow: Flow, step: Step) -> str:
    flow.need("samples", 16)
    require(not flow.is_complex)
    flow.spend(2)
    low, high = flow.job.span
    return f"histogram2(max(samples), mean(samples), {step.size}, {low}, {high})"


def peaks(flow: Flow, step: Step) -> str:
    require(not flow.links and not flow.is_complex)
    flow.need(step.axis, 256)
    flow.data = "pulses"
    flow.spend(4, "f32")
    return f"peaks({PULSE_LEVEL}, axis={step.axis}){step.option}"


KINDS: dict[str, Callable[[Flow, Step], str]] = {
    **{
        function.__name__: function
        for function in (
            *(pointwise, formula, detrend, baseline, reduction, fir, gaussian, decimate),
            *(butterworth, shift, interp, crossing, fft, psd, mix, crop, resize, transpose),
            *(histogram, histogram2, peaks),
        )
    },
    **dict.fromkeys(("accumulate", "cycle"), group),
    **dict.fromkeys(("movsum", "movmean", "movmin", "movmax", "movmedian"), window),
    **dict.fromkeys(("cumsum", "unwrap", "diff"), along),
    **dict.fromkeys(("variety", "majority"), neighbourhood),
    "fir by fft": fir,
    "zero phase": butterworth,
    "two transforms": there_and_back,
}
