"""A job: its input, and the steps of its pipeline."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

PARTS = {
    "u8": "uint8",
    "i8": "int8",
    "u16": "uint16",
    "i16": "int16",
    "i32": "int32",
    "f32": "float32",
    "f64": "float64",
    "cu8": "uint8",
    "ci8": "int8",
    "ci16": "int16",
    "cf32": "float32",
    "cf64": "float64",
}
"""Of each element type: the NumPy type of a value, or of each part of a complex one."""
PULSE_LEVEL = 100


class Step(NamedTuple):
    kind: str
    axis: str = "samples"
    size: int = 0
    option: str = ""


@dataclass(frozen=True)
class Job:
    steps: tuple[Step, ...]
    type: str
    records: int
    samples: int
    channels: int = 1
    alternates: bool = False
    """Its channels alternate sample by sample."""
    header: int = 0
    """Values that are skipped before each record."""
    has_missing: bool = False

    @property
    def is_complex(self) -> bool:
        return self.type.startswith("c")

    @property
    def value_bytes(self) -> int:
        return np.dtype(PARTS[self.type]).itemsize * (1 + self.is_complex)

    @property
    def pitch(self) -> int:
        return self.header + self.channels * self.samples

    @property
    def span(self) -> tuple[int, int]:
        """Noise is even over this range."""
        spans = {"uint8": (0, 256), "int8": (-128, 128), "uint16": (0, 4096)}
        return spans.get(PARTS[self.type], (-2048, 2048))

    @property
    def nodata(self) -> float | None:
        if not self.has_missing:
            return None
        return np.nan if self.type.startswith("f") else self.span[1] - 1

    def __str__(self) -> str:
        channels = f" x {self.channels}" * (self.channels > 1)
        notes = ", alternating" * self.alternates + f", header {self.header}" * bool(self.header)
        missing = ", a tenth missing" * self.has_missing
        return f"{self.type} {self.records}{channels} x {self.samples}{notes}{missing}"
