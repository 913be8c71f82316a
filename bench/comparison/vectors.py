"""The vectors that the pipelines call by name, like those of `sweepmill bench`."""

import numpy as np

from .workloads import Case

TAPS = 1024


def hann(n: int) -> np.ndarray:
    return (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(n) / n)).astype(np.float32)


def vectors(case: Case) -> dict[str, np.ndarray]:
    if "@" not in case.pipeline:
        return {}
    n = case.samples
    t, tap = np.arange(n) / n, np.arange(TAPS)
    known = {
        "h": np.exp(1j * np.pi * n * t**2 / 4),
        "dark": 900 + 200 * hann(n),
        "k": (n - 1) * t * (0.9 + 0.1 * t),
        "w": hann(n) * np.exp(40j * (t - 0.5) ** 2),
        "taps": hann(TAPS) * np.cos(np.pi * tap**2 / TAPS / 4) / TAPS**0.5,
    }
    return {name: single(values) for name, values in known.items() if f"@{name}" in case.pipeline}


def single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
