"""A few fixed pipelines on random shapes, for where each new kernel takes seconds to compile.

Between them they use every kind of slide and sink.
"""

import os

import pytest
from recordings import between, pick, random_input, random_recording

POOL = {
    "accumulate(3, tail=keep) | cast(f32)": "i16",
    "accumulate(4) | abs | movmean(8, samples) | max(samples)": "i16",
    "power | movsum(16, records, mirror)": "ci16",
    "movmin(5, records, reflect) | movmax(4, samples, zero)": "u8",
    "{ a: argmax(records), b: min(samples), c: std, d: histogram(40, -5, 9) }": "f32",
    "baseline(1, 6) | accumulate(40, mean, keep)": "u16",
    "decimate(3, samples) | cycle(5)": "i12p",
    "gaussian(1, records) | transpose": "f64",
    "movsum(600, samples, nearest)": "i8",
    "resize(11, 23, lanczos)": "f32",
    "variety(nodata=2)": "i32",
    "peaks(3, release=0)": "i16",
}
ROUNDS = int(os.environ.get("SWEEPMILL_TEST_ROUNDS", "2"))


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", POOL)
def test_pool(text, round, rng, check):
    channels = pick(rng, [(), (), (between(rng, 2, 3),)])
    shape = (between(rng, 8, 150), *channels, between(rng, 8, 700))
    values = random_input(rng, POOL[text], shape)
    check(text, random_recording(rng, values, POOL[text], text))
