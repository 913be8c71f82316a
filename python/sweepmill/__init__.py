"""Sweepmill reduces records of samples at memory speed, on NVIDIA GPUs and on CPUs.

    y = sweepmill.run("power | movsum(16, records)", x)

`run` takes a whole array, and `Stream` an endless input. Each stage is also a function.
"""

from . import _core
from ._eager import DataWarning
from ._pipeline import Pipeline, explain, run
from ._stages import (
    PEAK_COLUMNS,
    above,
    abs,
    accumulate,
    argmax,
    argmin,
    baseline,
    bits,
    cast,
    crop,
    cycle,
    db,
    decimate,
    fir,
    gaussian,
    histogram,
    imag,
    max,
    mean,
    min,
    movmax,
    movmean,
    movmin,
    movsum,
    multiply,
    peaks,
    phase,
    power,
    real,
    resize,
    scale,
    sqrt,
    std,
    subtract,
    sum,
    threshold,
    transpose,
    variety,
)
from ._stream import Batch, Counters, Snapshot, Stream

__version__ = _core.version

__all__ = [
    "PEAK_COLUMNS",
    "Batch",
    "Counters",
    "DataWarning",
    "Pipeline",
    "Snapshot",
    "Stream",
    "above",
    "abs",
    "accumulate",
    "argmax",
    "argmin",
    "baseline",
    "bits",
    "cast",
    "crop",
    "cycle",
    "db",
    "decimate",
    "devices",
    "explain",
    "fir",
    "gaussian",
    "histogram",
    "imag",
    "max",
    "mean",
    "min",
    "movmax",
    "movmean",
    "movmin",
    "movsum",
    "multiply",
    "peaks",
    "phase",
    "power",
    "real",
    "resize",
    "run",
    "scale",
    "sqrt",
    "std",
    "subtract",
    "sum",
    "threshold",
    "transpose",
    "variety",
]


def devices() -> str:
    """The devices, and where the CUDA driver and NVRTC were sought."""
    return _core.describe_devices()
