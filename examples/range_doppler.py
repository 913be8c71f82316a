"""Range-Doppler processing of a simulated FMCW radar: Sweepmill on both sides of an FFT.

python examples/range_doppler.py          with NumPy
python examples/range_doppler.py --cupy   with CuPy, where the data stays on the GPU
"""

import argparse
import importlib
from types import ModuleType
from typing import Any

import sweepmill

CHIRPS, SAMPLES = 512, 1024
PRESUM = 4
TARGETS = ((100, 20), (300, 90))  # range bin, Doppler bin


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

    tapered = sweepmill.run(
        f"accumulate({PRESUM}, mean) | multiply(@window)",
        simulate(xp),
        arrays={"window": xp.hanning(SAMPLES)},
    )
    spectrum = xp.fft.fft2(tapered)
    cuts = sweepmill.run("power | db | { floor: mean, by_range: max(records) }", spectrum)

    level = float(cuts["floor"]) + 20
    doppler_bins = sweepmill.run("power | argmax(records)", spectrum)
    for row in sweepmill.peaks(cuts["by_range"], level).tolist():
        peak = dict(zip(sweepmill.PEAK_COLUMNS, row, strict=True))
        at = int(peak["position"])
        print(f"range bin {at}, Doppler bin {int(doppler_bins[at])}: {peak['height']:.1f} dB")


if __name__ == "__main__":
    main()
