"""A few fixed pipelines on random shapes, for where each new kernel takes seconds to compile.

Between them they use every kind of slide and sink.
"""

import os

import pytest
from recordings import as_raw, between, pick, random_input, random_recording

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


ALTERNATING = {
    "accumulate(3) | { a: abs, b: argmax(records), c: sum(samples), d: mean }": "i16",
    "baseline(1, 6) | movsum(5, records, mirror) | movmax(12, samples, zero)": "f32",
    "decimate(9, samples) | cycle(3)": "i12p",
    "fir([1, 2, 1], records) | peaks(400)": "u8",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", ALTERNATING)
def test_many_channels_that_alternate(text, round, rng, check):
    shape = (between(rng, 8, 90), pick(rng, (4, 5, 8, 11, 16, 19)), between(rng, 20, 900))
    values = random_input(rng, ALTERNATING[text], shape)
    check(text, as_raw(rng, values, ALTERNATING[text], may_pipe=True, may_be_planar=False))


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize(
    ("filter", "type", "ending"),
    [
        ("box", "f32", ""),
        ("linear", "i16", ""),
        ("lanczos", "u16", ""),
        ("max", "u8", "| { a: max(samples), b: abs }"),
    ],
)
def test_shrinking_both_ways(filter, type, ending, round, rng, check):
    shape = (between(rng, 8, 90), *pick(rng, [(), (2,)]), between(rng, 1024, 5000))
    records, samples = between(rng, 1, shape[0] - 1), between(rng, shape[-1] // 40, shape[-1] // 2)
    text = f"resize({records}, {samples}, {filter}) {ending}"
    check(text, random_recording(rng, random_input(rng, type, shape), type, text))
