"""The vectors that the pipelines call by name, like those of `sweepmill bench`."""

import re

import numpy as np

from .workloads import Case

TAPS = 1024


def hann(n: int) -> np.ndarray:
    return (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(n) / n)).astype(np.float32)


def chirp_taps(n: int) -> np.ndarray:
    return hann(n) * np.cos(np.pi * np.arange(n) ** 2 / n / 4) / n**0.5


def vectors(case: Case) -> dict[str, np.ndarray]:
    if "@" not in case.pipeline:
        return {}
    n = case.samples
    t = np.arange(n) / n
    known = {
        "h": np.exp(1j * np.pi * n * t**2 / 4),
        "dark": 900 + 200 * hann(n),
        "k": (n - 1) * t * (0.9 + 0.1 * t),
        "w": hann(n) * np.exp(40j * (t - 0.5) ** 2),
        "taps": chirp_taps(TAPS),
        "taps64": chirp_taps(64),
        "taps255": chirp_taps(255),
    }
    return {name: single(known[name]) for name in re.findall(r"@(\w+)", case.pipeline)}


def single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
