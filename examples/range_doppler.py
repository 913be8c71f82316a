"""Range-Doppler processing of a simulated FMCW radar, from the echoes to a list of targets.

python examples/range_doppler.py          with NumPy
python examples/range_doppler.py --cupy   with CuPy, where the data stays on the GPU
"""

import argparse
import importlib
from types import ModuleType
from typing import Any

import sweepmill

CHIRPS, SAMPLES = 512, 1024
TARGETS = ((100, 20), (300, 90))  # range bin, Doppler bin

PIPELINE = """
    accumulate(4, mean)
    | fft(samples, window=hann)  # range
    | fft(records, window=hann)  # Doppler
    | power
    | x * (x > 20 * movmean(129, samples, wrap))  # CFAR: well above the cells at like ranges
    | x * (x >= (movmax(3, records, nearest) | movmax(3, samples, wrap)))  # one cell for a target
    | db
    | peaks(0)
"""


def simulate(xp: ModuleType) -> Any:
    """Complex echoes, each far below the noise in any one sample."""
    chirp, sample = xp.arange(CHIRPS)[:, None] / CHIRPS, xp.arange(SAMPLES) / SAMPLES
    echoes = sum(xp.exp(2j * xp.pi * (r * sample + d * chirp)) for r, d in TARGETS)
    noise = xp.random.default_rng(0).standard_normal((2, CHIRPS, SAMPLES))
    return (0.2 * echoes + noise[0] + 1j * noise[1]).astype("complex64")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cupy", action="store_true")
    xp = importlib.import_module("cupy" if parser.parse_args().cupy else "numpy")

    for row in sweepmill.run(PIPELINE, simulate(xp)).tolist():
        peak = dict(zip(sweepmill.PEAK_COLUMNS, row, strict=True))
        print(
            f"range bin {peak['position']:.0f}, Doppler bin {peak['record']:.0f}: "
            f"{peak['height']:.1f} dB"
        )


if __name__ == "__main__":
    main()
