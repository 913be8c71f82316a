"""An acquisition loop: a simulated card's ring of buffers, to a spectrum and a peak table.

python examples/acquisition.py [--buffers N] [--device cuda]
"""

import argparse
import queue

import numpy as np
import sweepmill
from numpy.typing import NDArray

PIPELINE = """
    baseline(0, 256) | accumulate(4) | threshold(40)
    | { spectrum: sum(records), events: peaks(60) }
"""
RING, RECORDS, SAMPLES = 4, 64, 4096
PULSE_AT = 1500
LOST_BUFFER = 5


class Card:
    """Fills the buffers that have been posted to it, in turn, and loses one of them."""

    def __init__(self) -> None:
        self.posted: queue.SimpleQueue[NDArray[np.int16]] = queue.SimpleQueue()
        self.rng = np.random.default_rng(0)
        self.filled = 0
        for _ in range(RING):
            self.post(np.empty((RECORDS, SAMPLES), np.int16))

    def post(self, buffer: NDArray[np.int16]) -> None:
        self.posted.put(buffer)

    def next_buffer(self) -> tuple[int, NDArray[np.int16]]:
        """A full buffer, and the number of its first record."""
        self.filled += self.filled == LOST_BUFFER
        buffer = self.posted.get()
        buffer[...] = self.rng.integers(96, 105, buffer.shape, np.int16)
        buffer[:, PULSE_AT] += 50
        self.filled += 1
        return (self.filled - 1) * RECORDS, buffer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buffers", type=int, default=1000)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()

    card, expected, peaks = Card(), 0, 0
    with sweepmill.Stream(
        PIPELINE,
        dtype="i16",
        samples=SAMPLES,
        device=arguments.device,
        queue_depth=RING - 1,  # so `results` leaves the card a buffer to fill
        released=card.post,
    ) as stream:
        while card.filled < arguments.buffers:
            first, buffer = card.next_buffer()
            if first > expected:
                stream.gap(first - expected)
            expected = first + RECORDS
            stream.push(buffer)
            peaks += sum(len(batch.values) for batch in stream.results())
            if card.filled % 250 == 0:
                live = stream.snapshot("spectrum")
                print(f"{live.terms} records so far, {live.values.max():.0f} at the highest")

        stream.finish()
        for batch in stream.results():
            if batch.name == "events":
                peaks += len(batch.values)
            else:
                print(f"the spectrum is highest at sample {batch.values.argmax()}")

    counters = stream.counters
    print(f"{counters.records_in} records in, {counters.records_lost} lost, {peaks} peaks")
    print(f"no buffer was held for more than {counters.longest_hold * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
