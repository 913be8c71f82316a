"""What is measured. The workloads and their targets are those of `sweepmill bench --list`."""

import csv
import math
import os
import re
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

DTYPES = {"u8": "uint8", "i16": "int16", "i32": "int32", "f32": "float32", "cf32": "complex64"}
DTYPES["ci16"] = "int16"  # In pairs, along a last axis.
RECORDS, SAMPLES = 0, -1
SPECTRA, RECURRENCES, FLOORS = "spectra", "recurrences", "floors"
"""The workloads that run only when named, and have peers of their own."""
BEST_PEER = "the best peer"

_AXIS, _N = "(?P<axis>records|samples)", r"(?P<n>\d+)"
_HANN_POWER = re.escape("(samples, window=hann) | power | ")
OPERATIONS = {
    "accumulate": rf"accumulate\({_N}\)",
    "accumulate_floats": rf"accumulate\({_N}\) \| cast\(f32\)",
    "movpower": rf"power \| movsum\({_N}, {_AXIS}\)",
    "movsum": rf"movsum\({_N}, {_AXIS}\)",
    "movmean": rf"movmean\({_N}, {_AXIS}\)",
    "mean": "mean",
    "sum": rf"sum\({_AXIS}\)",
    "max": rf"max\({_AXIS}\)",
    "argmax": rf"argmax\({_AXIS}\)",
    "both_cuts": re.escape("{ a: max(records), b: max(samples) }"),
    "variety": rf"variety(\({_N}\))?",
    "resize": r"resize\((?P<rows>\d+), (?P<columns>\d+)(, (?P<filter>\w+))?\)",
    "transpose": "transpose",
    "chain": re.escape("accumulate(4) | abs | movmean(32, samples) | max(samples)"),
    "pulses": re.escape(
        "baseline(0, 256) | accumulate(4) | threshold(40)"
        " | { spectrum: sum(records), events: peaks(60) }"
    ),
    "less_mean": rf"x - mean\({_AXIS}\)",
    "less_movmean": rf"x - movmean\({_N}, {_AXIS}, reflect\)",
    "discriminator": re.escape("x * (shift(1, records) | conj) | phase"),
    "transform": re.escape("fft(samples)"),
    "spectrometer": rf"fft{_HANN_POWER}accumulate\({_N}\)",
    "mean_spectrometer": rf"rfft{_HANN_POWER}accumulate\({_N}, mean\)",
    "summed_spectrum": rf"rfft{_HANN_POWER}sum\(records\)",
    "mean_spectrum": re.escape("rfft(samples) | power | mean(records)"),
    "spectrogram": f"fft{_HANN_POWER}db",
    "matched_filter": re.escape("fft(samples) | x * @h | ifft(samples)"),
    "envelope": re.escape("hilbert(samples) | abs"),
    "tomography": re.escape(
        "x - @dark | interp(@k) | x * @w | fft(samples) | crop(0, 1024, samples) | power | db"
    ),
    "range_doppler": rf"fft\(samples, window=hann\) \| fft\(records, {_N}, hann\)"
    + re.escape(" | power | sum(channels) | db"),
    "down_conversion": rf"mix\(0\.1, records\) \| decimate\({_N}, records\)",
    "long_filter": re.escape("fir(@taps, samples, method=fft)"),
    "lowpass": rf"lowpass\(0\.05, {_AXIS}\)",
    "bandpass": rf"bandpass\(0\.01, 0\.15, {_AXIS}\)",
    "zero_phase": rf"bandpass\(0\.01, 0\.15, {_AXIS}, zero_phase=true\)",
    "cumsum": rf"cumsum\({_AXIS}\)",
    "unwrap": rf"unwrap\({_AXIS}\)",
    "less_median": rf"x - median\({_AXIS}\)",
    "movmedian": rf"movmedian\({_N}, {_AXIS}\)",
    "sta_lta": re.escape(
        "power | movmean(20, records, zero, align=end) / movmean(250, records, zero, align=end)"
    ),
    "bursts": re.escape("peaks(200, axis=records)"),
    "fir": rf"fir\(@taps\d*, {_AXIS}\)",
    "decimate": rf"decimate\({_N}, {_AXIS}\)",
    "gaussian": r"gaussian\(\d+, \w+\)( \| gaussian\(\d+, \w+\))?",
    "movmean_both_ways": r"movmean\(\d+, \w+\) \| movmean\(\d+, \w+\)",
    "histogram": r"histogram\(\d+, -?\d+, \d+\)",
    "demodulation": re.escape("multiply(@w) | sum(samples) | cycle(8)"),
    "pulse_maximum": re.escape("baseline(0, 200) | max(samples)"),
    "five_reductions": re.escape(
        "{ a: sum(samples), b: mean(samples), c: std(samples), "
        "d: max(samples), e: argmax(samples) }"
    ),
    "peak_table": re.escape("peaks(200, axis=samples)"),
    "pulse_heights": re.escape("peaks(200) | histogram(1024, 0, 4096, of=height)"),
}
"""The pipelines that the peers can compute, under the names by which they know them."""


@dataclass(frozen=True)
class Case:
    workload: str
    pipeline: str
    type: str
    records: int
    samples: int
    target: int
    """A share of copy, in percent."""
    operation: str
    """This and the next four are read from the pipeline."""
    n: int = 0
    axis: int = RECORDS
    size: tuple[int, int] = (0, 0)
    filter: str = ""
    offset: int = 0
    """Elements between an aligned address and the input."""
    header: int = 0
    """Elements before each record."""
    channels: int = 1
    """They alternate sample by sample, unless they are planar."""
    is_planar: bool = False
    stays_cached: bool = False
    threads: int = 0
    peer: str = ""
    """If there is one, the target is `times_peer` times its rate. It may be BEST_PEER."""
    times_peer: float = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.records, self.samples

    @property
    def array_shape(self) -> tuple[int, ...]:
        channels = (self.channels,) * (self.channels > 1)
        return self.records, *channels, self.samples, *(2,) * (self.type == "ci16")

    @property
    def pitch(self) -> int:
        return self.header + math.prod(self.array_shape[1:])

    @property
    def layout(self) -> str:
        parts = {"offset": self.offset, "header": self.header}
        parts["channels"] = self.channels if self.channels > 1 else 0
        parts["threads"] = self.threads
        return ", ".join(f"{name} {count}" for name, count in parts.items() if count)

    def __str__(self) -> str:
        shape = f"{self.type} {self.records} x {self.samples}"
        return f"{shape}, {self.layout}" if self.layout else shape


def _make_case(
    workload: str, pipeline: str, element: str, shape: tuple[int, int], target: int
) -> Case:
    for operation, pattern in OPERATIONS.items():
        if match := re.fullmatch(pattern, pipeline):
            found = match.groupdict()
            return replace(
                Case(workload, pipeline, element, *shape, target, operation),
                n=int(found.get("n") or 0),
                axis=SAMPLES if found.get("axis") == "samples" else RECORDS,
                size=(int(found.get("rows", 0)), int(found.get("columns", 0))),
                filter=found.get("filter") or "linear",
            )
    raise SystemExit(f"the peers do not know `{pipeline}`; add it to OPERATIONS in {__file__}")


def find_command() -> str:
    """$SWEEPMILL_CLI, or else the one built in this tree, or else an installed one."""
    built = Path(__file__).resolve().parents[2] / "build"
    folders = os.pathsep.join([str(built), sysconfig.get_path("scripts"), *os.get_exec_path()])
    if found := shutil.which(os.environ.get("SWEEPMILL_CLI", "sweepmill"), path=folders):
        return found
    raise SystemExit("the command sweepmill lists the workloads: build it, or set SWEEPMILL_CLI")


def _listed(device: str, *workloads: str) -> list[Case]:
    """Only the cases whose data lies on the device have peers."""
    words = [find_command(), "bench", "--list", "--device", device, *workloads]
    lines = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    cases = []
    for row in csv.DictReader(lines, delimiter="\t"):
        if row["route"] == "resident":
            shape = int(row["records"]), int(row["samples"])
            case = _make_case(
                row["workload"], row["pipeline"], row["type"], shape, int(row["target"])
            )
            cases.append(
                replace(
                    case,
                    channels=int(row["channels"]) or 1,
                    is_planar=row["channels"] != "0",
                    stays_cached=row["cached"] == "1",
                    threads=int(row["threads"]),
                    peer=row["peer"],
                    times_peer=float(row["times peer"]),
                )
            )
    return cases


SWEEPS = "shapes", "squares", "layouts"
_LAYOUTS: list[dict[str, Any]] = [
    {},
    {"offset": 1},
    {"header": 3},
    {"header": 16},
    *({"channels": channels} for channels in (2, 3, 8)),
]


def table(device: str, shrink: int = 1, *workloads: str) -> list[Case]:
    def shrunk(length: int) -> int:
        return max(length // shrink, min(length, 300))

    return [
        replace(case, records=shrunk(case.records), samples=shrunk(case.samples))
        for case in _listed(device, *workloads)
    ]


def floors(shrink: int = 1) -> list[Case]:
    """On one thread of the CPU. Shrunk, it keeps room for a window, and whole turns of a cycle."""

    def shrunk(case: Case) -> Case:
        window = 1024 if case.operation == "fir" else case.n
        records = case.records // shrink**2 + window * (case.axis == RECORDS)
        return replace(case, records=min(records // 8 * 8 + 8, case.records))

    return [
        replace(shrunk(case), threads=1, peer=BEST_PEER, times_peer=1)
        for case in _listed("cpu", FLOORS)
    ]


def spectra(device: str, shrink: int = 1) -> list[Case]:
    """Only a transform alone gets shorter records, since crops and taps depend on their length."""

    def shrunk(case: Case) -> Case:
        by = shrink if case.operation == "transform" else 1
        group = case.n or 1
        records = max(case.records * by // shrink**2 // group, 1) * group
        return replace(case, records=records, samples=max(case.samples // by, 1))

    return [shrunk(case) if shrink > 1 else case for case in _listed(device, SPECTRA)]


def sweep(device: str, shrink: int) -> list[Case]:
    listed = _listed(device, "sweep")
    elements = max(max(case.records for case in listed) // shrink**2, 1024)
    stages = list(dict.fromkeys(replace(case, records=0, samples=0) for case in listed))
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
        _make_case("squares", pipeline, name, (side + extra, side + extra), 0)
        for pipeline, names in (("variety", ("u8", "i32")), ("transpose", ("i16", "f32")))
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
