"""A live spectrum and waterfall in a window, from a simulated radio. It needs Matplotlib.

python examples/live_view.py [--seconds N] [--save FILE]
"""

import argparse
import math
import threading
import time

import matplotlib.pyplot as plt
import numpy as np
import sweepmill
from numpy.typing import NDArray

RATE, BINS, ROWS = 2e6, 1024, 300
BUFFER = 1 << 16
PIPELINE = f"psd({BINS}, time) | accumulate(40, mean) | db"


def receive(rng: np.random.Generator, first: int) -> NDArray[np.complex64]:
    """The next buffer of I/Q pairs: a carrier and a wandering tone, in noise."""
    t = (first + np.arange(BUFFER)) / RATE
    tones = np.exp(2j * np.pi * 300e3 * t) + np.exp(2j * np.pi * (2e5 * np.sin(t) - 400e3 * t))
    return (tones + rng.standard_normal(2 * BUFFER).view(complex)).astype(np.complex64)


class Acquisition(threading.Thread):
    """Feeds the stream and keeps its latest spectra. A slow window never holds it up."""

    def __init__(self, stream: sweepmill.Stream, seconds: float) -> None:
        super().__init__()
        self.stream, self.seconds = stream, seconds
        self.stop = threading.Event()
        # Replaced whole, never changed, so the window needs no lock. The newest row is the first.
        self.spectra = np.full((ROWS, BINS), np.nan, np.float32)

    def run(self) -> None:
        rng, first, start = np.random.default_rng(0), 0, time.monotonic()
        while first < self.seconds * RATE:
            if self.stop.wait(start + first / RATE - time.monotonic()):
                return
            self.stream.push(receive(rng, first))
            first += BUFFER
            self.keep_results()
        self.stream.finish()
        self.keep_results()

    def keep_results(self) -> None:
        for batch in self.stream.results():
            rows = batch.values.reshape(-1, BINS)[::-1]
            self.spectra = np.concatenate([rows, self.spectra])[:ROWS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=math.inf)
    parser.add_argument("--save", help="a file for the last picture")
    arguments = parser.parse_args()

    with sweepmill.Stream(
        PIPELINE, dtype="cf32", samples=1, steps={"records": f"{RATE}Hz"}
    ) as stream:
        axes = stream.axes()
        kilohertz = (axes["samples"].start + axes["samples"].step * np.arange(BINS)) / 1e3
        radio = Acquisition(stream, arguments.seconds)

        figure, (above, below) = plt.subplots(
            2, sharex=True, height_ratios=[1, 2], layout="constrained", num="Sweepmill"
        )
        (line,) = above.plot(kilohertz, radio.spectra[0], linewidth=1)
        above.set(ylabel="Level (dB)", ylim=(-65, -30))
        extent = kilohertz[0], kilohertz[-1], ROWS * axes["records"].step, 0
        image = below.imshow(radio.spectra, extent=extent, aspect="auto", vmin=-63, vmax=-40)
        below.set(xlabel="Frequency (kHz)", ylabel="Seconds ago")
        figure.colorbar(image, label="Level (dB)")

        radio.start()
        try:
            running = True
            while running and plt.fignum_exists(figure.number):
                running = radio.is_alive()
                line.set_ydata(radio.spectra[0])
                image.set_data(radio.spectra)
                plt.pause(0.05)
        finally:
            radio.stop.set()
            radio.join()

    print(f"the strongest tone is at {kilohertz[np.nanmean(radio.spectra, 0).argmax()]:.0f} kHz")
    if arguments.save:
        figure.savefig(arguments.save)


if __name__ == "__main__":
    main()
