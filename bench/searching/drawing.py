"""Draws jobs such as users write, each with a neighbour. Listing a choice twice favours it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from .jobs import Job, Step
from .model import FILTER_WIDTHS, Flow, Unsuitable, require

EITHER = "records", "samples"


class Choices(NamedTuple):
    sizes: Sequence[int] = (0,)
    options: Sequence[str] = ("",)
    axes: Sequence[str] = EITHER


TYPES = ["u8", "u16", "i16", "f32", "cf32"] * 3 + ["i16", "f32"] * 3
TYPES += ["i8", "i32", "f64", "f64", "ci16", "ci16", "ci8", "cu8", "cf64"]
SAMPLES = [1, 1, 3, 16, 64, 100, 256, 500, 512, 640, 1000, 1024, 1024, 1920, 2000, 2048, 2048]
SAMPLES += [3600, 4096, 4096, 5000, 8192, 10000, 10980, 16384, 44100, 65536, 10**6, 1 << 22]
CHANNELS = [1] * 20 + [2, 2, 3, 4, 8, 16, 64]
HEADERS = [0] * 20 + [3, 8, 16]

WINDOWS = Choices(
    (3, 4, 5, 8, 11, 16, 25, 32, 51, 64, 100, 128, 256, 500, 1000, 2000),
    ("valid", "valid", "reflect", "nearest", "zero"),
)
FILTERS = Choices(
    (2, 2, 4, 4, 4, 6, 8),
    ("lowpass(0.05", "lowpass(0.2", "highpass(0.01", "bandpass(0.01, 0.15", "bandstop(0.1, 0.12"),
)
NEIGHBOURHOODS = Choices((1, 1, 2, 2, 3, 4, 5, 7, 10))
POINTWISE = ("abs", "abs", "power", "phase", "cast(f32)", "cast(i16)", "scale(0.5, 1)")
POINTWISE += ("abs | sqrt", "power | db", "clip(10, 100)", "threshold(40)", "x > 40")
POINTWISE += ("subtract(@)", "multiply(@)")
REDUCTIONS = ("sum", "mean", "mean", "std", "min", "max", "max", "argmax", "median")
REDUCTIONS += ("min max", "mean std", "min max mean std argmax")
FORMULAS = "x - mean({0})", "x / max({0})", "(x - mean({0})) / std({0})", "x - median({0})"

LINKS = {
    "pointwise": Choices(options=POINTWISE),
    "formula": Choices(options=FORMULAS, axes=(*EITHER, "samples", "channels")),
    "detrend": Choices(WINDOWS.sizes, ("reflect", "nearest")),
    "baseline": Choices((16, 100, 200, 256, 1000)),
    "accumulate": Choices((2, 3, 4, 8, 10, 16, 32, 64, 100, 1000), ("sum", "mean", "max")),
    **dict.fromkeys(("movsum", "movmean", "movmin", "movmax"), WINDOWS),
    "movmedian": Choices((3, 5, 5, 7, 9, 15, 21, 31, 51, 101), WINDOWS.options),
    "fir": Choices((3, 5, 9, 16, 31, 32, 64, 101, 128, 255, 512), WINDOWS.options),
    "fir by fft": Choices((128, 255, 512, 1024, 4096), ("valid", "zero")),
    "gaussian": Choices((4, 6, 8, 12, 20, 40), axes=(*EITHER, "")),
    "decimate": Choices((2, 3, 4, 5, 8, 10, 16, 50)),
    **dict.fromkeys(("butterworth", "zero phase"), FILTERS),
    **dict.fromkeys(("cumsum", "unwrap", "diff", "interp", "mix"), Choices()),
    **dict.fromkeys(("two transforms", "transpose"), Choices()),
    "shift": Choices((1, 3, 16, 100), ("", ".25")),
    "fft": Choices((32, 64, 100, 128, 256, 1024), ("", ", window=hann"), (*EITHER, "samples")),
    "psd": Choices((128, 256, 512, 1000, 1024, 2048, 4096, 8192)),
    "crop": Choices((1, 10, 64, 100)),
    "resize": Choices((30, 100, 125, 250, 333, 500, 900, 1500, 2000), list(FILTER_WIDTHS)),
    **dict.fromkeys(("variety", "majority"), NEIGHBOURHOODS),
}
ENDINGS = {
    "reduction": Choices(options=REDUCTIONS, axes=(*EITHER, *EITHER, "channels", "")),
    "cycle": Choices((2, 4, 8, 10, 100), ("mean", "sum")),
    "histogram": Choices((16, 64, 100, 256, 1000, 1024, 4096, 65536)),
    "histogram2": Choices((64, 128, 256)),
    "crossing": Choices(),
    "peaks": Choices(options=("", " | histogram(128, 0, 128, of=height)")),
}
MAIN_KINDS = [*LINKS, *ENDINGS, *["reduction"] * 3, "pointwise", "accumulate", "movmean", "fft"]


def draw_step(random: Random, kind: str) -> Step:
    sizes, options, axes = (LINKS | ENDINGS)[kind]
    return Step(kind, random.choice(axes), random.choice(sizes), random.choice(options))


def draw_steps(random: Random, main: str) -> tuple[Step, ...]:
    kinds = [main]
    if random.random() < 0.25:
        kinds.insert(0, random.choice([kind for kind in LINKS if kind != main]))
    elif random.random() < 0.2 and main != "pointwise":
        kinds.insert(0, "pointwise")
    if main in LINKS and main not in ("variety", "majority"):
        if random.random() < 0.25 and main != "pointwise":
            kinds.append("pointwise")
        if random.random() < 0.3:
            kinds.append(random.choice(["reduction"] * 4 + ["cycle", "histogram"]))
    return tuple(draw_step(random, kind) for kind in kinds)


def check(job: Job, values: int) -> Job:
    require(job.records >= 1 and Flow(job).parts <= 5 * values)
    return job


def draw_job(random: Random, main: str, values: int) -> Job:
    element, samples, channels = map(random.choice, (TYPES, SAMPLES, CHANNELS))
    if random.random() < 0.15:
        samples = random.randint(samples, 2 * samples)
    job = Job(
        draw_steps(random, main),
        element,
        values // (samples * channels),
        samples,
        channels,
        alternates=channels > 1 and random.random() < 0.5,
        header=random.choice(HEADERS) * (samples >= 256),
        has_missing=element[0] != "c" and main != "peaks" and random.random() < 0.08,
    )
    return check(job, values)


def nudged(random: Random, size: int) -> int:
    """One more, or up to an eighth more."""
    return size + random.choice((1, random.randint(1, max(size // 8, 1))))


def draw_neighbour(random: Random, job: Job) -> Job:
    """Another size of one step, or else about as many values in longer records."""
    sized = [
        i
        for i, step in enumerate(job.steps)
        if step.size and (step.kind, step.axis) != ("fft", "samples")
    ]
    if sized and random.random() < 0.75:
        steps, i = list(job.steps), random.choice(sized)
        steps[i] = steps[i]._replace(size=nudged(random, steps[i].size))
        return replace(job, steps=tuple(steps))
    samples = nudged(random, job.samples)
    return replace(job, samples=samples, records=round(job.records * job.samples / samples))


def draw(seed: int, index: int, values: int) -> tuple[Job, Job]:
    """The main step's kind comes first, so that one that suits few inputs is no rarer for it."""
    random = Random(f"{seed} {index}")
    main = random.choice(MAIN_KINDS)
    while True:
        with suppress(Unsuitable):
            job = draw_job(random, main, values)
            return job, check(draw_neighbour(random, job), values)
