"""Channels that alternate sample by sample, as cards deliver them."""

import pytest
from recordings import Recording, random_values

EVERY_SINK = [
    "{ a: max(records), b: argmax(samples), c: abs, d: sum }",
    "movsum(3, records) | { a: std(samples), b: argmin, c: abs | mean(samples) }",
    "accumulate(2) | { a: cast(f32), b: cycle(2), c: min(samples), d: std }",
]
# Records that are short, span several tiles, and are shared among threads.
CASES = [
    ("i16", (3001, 8, 1)),
    ("f32", (700, 6, 5)),
    ("u8", (300, 17, 150)),
    ("f64", (40, 32, 333)),
    ("i16", (600, 3, 6001)),
    ("i32", (5, 2, 150001)),
    ("i8", (9, 33, 700)),
]


@pytest.mark.parametrize("text", EVERY_SINK)
@pytest.mark.parametrize(("type", "shape"), CASES)
def test_each_channel_keeps_its_own_results(text, type, shape, rng, check):
    values = random_values(rng, type, shape)
    words = ["in.raw", "--type", type, "--channels", shape[1], "--samples", shape[2]]
    recording = Recording(values, words, {"in.raw": values.swapaxes(1, 2).tobytes()})
    check(text, recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 4)])
