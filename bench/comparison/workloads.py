"""What is measured: the workloads with their targets, and the shapes of the sweep."""

import math
from dataclasses import dataclass, replace
from typing import Any

DTYPES = {"u8": "uint8", "i16": "int16", "i32": "int32", "f32": "float32", "cf32": "complex64"}
RECORDS, SAMPLES = 0, -1

PIPELINES = {
    "accumulate": "accumulate({n})",
    "accumulate_floats": "accumulate({n}) | cast(f32)",
    "movpower": "power | movsum({n}, {axis})",
    "movsum": "movsum({n}, {axis})",
    "movmean": "movmean({n}, {axis})",
    "mean": "mean",
    "sum": "sum({axis})",
    "max": "max({axis})",
    "argmax": "argmax({axis})",
    "both_cuts": "{{ a: max(records), b: max(samples) }}",
    "variety": "variety",
    "resize": "resize({size[0]}, {size[1]}, {filter})",
    "transpose": "transpose",
    "chain": "accumulate(4) | abs | movmean(32, samples) | max(samples)",
    "pulses": "baseline(0, 256) | accumulate(4) | threshold(40)"
    " | {{ spectrum: sum(records), events: peaks(60) }}",
}


@dataclass(frozen=True)
class Case:
    workload: str
    operation: str
    type: str
    records: int
    samples: int
    target: int
    """A share of copy, in percent."""
    n: int = 0
    axis: int = RECORDS
    size: tuple[int, int] = (0, 0)
    filter: str = ""
    offset: int = 0
    """Elements between an aligned address and the input."""
    header: int = 0
    """Elements before each record."""
    channels: int = 1
    """They alternate sample by sample."""
    stays_cached: bool = False

    @property
    def pipeline(self) -> str:
        axis = "records" if self.axis == RECORDS else "samples"
        return PIPELINES[self.operation].format_map(vars(self) | {"axis": axis})

    @property
    def shape(self) -> tuple[int, int]:
        return self.records, self.samples

    @property
    def pitch(self) -> int:
        return self.header + self.samples * self.channels

    @property
    def layout(self) -> str:
        parts = {"offset": self.offset, "header": self.header}
        parts["channels"] = self.channels if self.channels > 1 else 0
        return ", ".join(f"{name} {count}" for name, count in parts.items() if count)

    def __str__(self) -> str:
        shape = f"{self.type} {self.records} x {self.samples}"
        return f"{shape}, {self.layout}" if self.layout else shape


def _on_each_axis(*fields: Any, **options: Any) -> list[Case]:
    return [Case(*fields, axis=axis, **options) for axis in (RECORDS, SAMPLES)]


def _resizes(shape: tuple[int, int], size: tuple[int, int], **targets: int) -> list[Case]:
    return [
        Case("resize", "resize", "f32", *shape, target, size=size, filter=name)
        for name, target in targets.items()
    ]


_SKINNY = (2**27, 3), (12000001, 33), (1000003, 401), (3, 2**27), (33, 12000001)

TABLES = {
    "cuda": [
        Case("accumulate", "accumulate_floats", "i16", 20000, 45000, 95, n=2),
        Case("accumulate", "accumulate_floats", "i16", 40000, 45000, 95, n=2),
        Case("accumulate", "accumulate_floats", "i16", 20000, 45000, 95, n=8),
        Case("accumulate", "accumulate_floats", "i16", 19998, 45001, 95, n=3),
        Case("movpower", "movpower", "cf32", 8192, 1024, 70, n=16),
        Case("movpower", "movpower", "cf32", 65536, 2048, 85, n=16),
        Case("movpower", "movpower", "cf32", 65536, 2048, 80, n=256),
        Case("mean", "mean", "f32", 1, 2**29, 98),
        Case("mean", "mean", "f32", 1, 6400000, 50),
        Case("variety", "variety", "i32", 16384, 16384, 50),
        Case("variety", "variety", "i32", 16383, 16383, 50),
        Case("variety", "variety", "u8", 16384, 16384, 35),
        *_on_each_axis("max", "max", "f32", 1023, 32768, 88),
        *_on_each_axis("max", "max", "i16", 20000, 45000, 95),
        Case("max", "both_cuts", "f32", 1023, 32768, 80),
        Case("max", "both_cuts", "i16", 20000, 45000, 90),
        Case("max", "argmax", "f32", 1023, 32768, 85, axis=SAMPLES),
        Case("max", "argmax", "i16", 20000, 45000, 85, axis=SAMPLES),
        *_resizes((1023, 32768), (256, 1024), linear=50, lanczos=50, box=60),
        *_resizes((16384, 16384), (1024, 1024), linear=65, lanczos=65, box=85),
        *_on_each_axis("box", "movmean", "f32", 8192, 32768, 85, n=31),
        Case("transpose", "transpose", "f32", 20000, 45000, 88),
        Case("transpose", "transpose", "i16", 20000, 45000, 88),
        Case("chain", "chain", "i16", 20000, 45000, 90),
        *(case for shape in _SKINNY for case in _on_each_axis("skinny", "max", "i16", *shape, 80)),
        Case("pulses", "pulses", "i16", 20000, 45000, 50),
    ],
    "cpu": [
        Case("accumulate", "accumulate_floats", "i16", 4000, 45000, 90, n=2),
        Case("movpower", "movpower", "cf32", 8192, 1024, 60, n=16),
        Case("mean", "mean", "f32", 1, 6400000, 120, stays_cached=True),
        Case("variety", "variety", "i32", 8192, 8192, 45),
        Case("max", "both_cuts", "i16", 4000, 45000, 80),
        Case("max", "both_cuts", "f32", 1023, 32768, 80),
        *_resizes((1023, 32768), (256, 1024), lanczos=40),
        *_on_each_axis("box", "movmean", "f32", 1023, 32768, 60, n=31),
        Case("transpose", "transpose", "i16", 4000, 45000, 55),
        Case("chain", "chain", "i16", 4000, 45000, 60),
        *_on_each_axis("skinny", "max", "i16", 2**24, 3, 40),
    ],
}

SWEPT_ELEMENTS = {"cuda": 2**28, "cpu": 2**25}
SWEEP_TARGETS = {"cuda": 60, "cpu": 30}
SWEEPS = "shapes", "squares", "layouts"
_LAYOUTS: list[dict[str, Any]] = [
    {},
    {"offset": 1},
    {"header": 3},
    {"header": 16},
    *({"channels": channels} for channels in (2, 3, 8)),
]


def table(device: str, shrink: int) -> list[Case]:
    def shrunk(length: int) -> int:
        return max(length // shrink, min(length, 300))

    return [
        replace(case, records=shrunk(case.records), samples=shrunk(case.samples))
        for case in TABLES[device]
    ]


def sweep(device: str, shrink: int) -> list[Case]:
    elements, target = max(SWEPT_ELEMENTS[device] // shrink**2, 1024), SWEEP_TARGETS[device]
    stages = [
        stage
        for name in ("i16", "f32")
        for stage in (
            Case("", "accumulate", name, 0, 0, target, n=4),
            *_on_each_axis("", "sum", name, 0, 0, target),
            *_on_each_axis("", "max", name, 0, 0, target),
            *_on_each_axis("", "movsum", name, 0, 0, target, n=16),
        )
    ]
    cases = _shapes(stages, elements) + _squares(elements) + _layouts(stages, elements)
    return [case for case in cases if case.shape[case.axis] >= case.n and case.samples]


def _shapes(stages: list[Case], elements: int) -> list[Case]:
    """Every split of a power of two into records and samples, and one sample more and fewer."""
    return [
        replace(stage, workload="shapes", records=2**i, samples=(elements >> i) + extra)
        for stage in stages
        for i in range(elements.bit_length())
        for extra in (-1, 0, 1)
    ]


def _squares(elements: int) -> list[Case]:
    largest = 1 << elements.bit_length() // 2
    return [
        Case("squares", operation, name, side + extra, side + extra, 0)
        for operation, names in (("variety", ("u8", "i32")), ("transpose", ("i16", "f32")))
        for name in names
        for side in (largest // 4, largest // 2, largest)
        for extra in (-1, 0, 1)
    ]


def _layouts(stages: list[Case], elements: int) -> list[Case]:
    side = 1 << math.isqrt(elements).bit_length() - 1
    return [
        replace(stage, workload="layouts", records=records, samples=side, **layout)
        for stage in stages
        for layout in _LAYOUTS
        for records in [elements // side // layout.get("channels", 1) // 4 * 4]
    ]
