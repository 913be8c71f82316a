"""Integers of one and two bytes, which a GPU works on as they lie in their words.

The arrays are large enough to have inner tiles, and their records end within a word or a run.
"""

import numpy as np
import pytest
from recordings import Recording, random_values

TYPES = ["u8", "i8", "u16", "i16"]
DTYPES = dict(zip(TYPES, ["u1", "i1", "u2", "i2"], strict=True))
SHAPES = [(8200, 504), (70, 5000), (5, 70001)]


def alternating(values, type):
    words = ["in.raw", "--type", type, "--channels", values.shape[1], "--samples", values.shape[2]]
    return Recording(values, words, {"in.raw": values.swapaxes(1, 2).tobytes()})


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_reductions(type, shape, rng, check):
    """Each record lies wholly above or below zero, so a zero from past its end would show."""
    limits = np.iinfo(DTYPES[type])
    values = rng.integers(1, limits.max, shape, DTYPES[type], endpoint=True)
    if limits.min:
        values[::2] = ~values[::2]
    check("{ a: min(samples), b: max(samples), c: sum(samples), d: std(samples) }", values)
    check("{ a: min(records), b: max(records), c: mean, d: min }", values)


@pytest.mark.parametrize(
    "text",
    [
        "histogram(100, -20, 230)",
        "power | histogram(16, 0, 4000)",
        "transpose | histogram(7, 0, 99)",
    ],
)
@pytest.mark.parametrize(("type", "nodata"), [("u8", None), ("u8", 3), ("i8", -128)])
def test_histograms_of_bytes(text, type, nodata, rng, check):
    values = rng.integers(0, 256, (300, 1001), "u1").view(DTYPES[type])
    words = ["in.npy"] + ["--nodata", nodata] * (nodata is not None)
    check(text, Recording(values, words, nodata=nodata))


@pytest.mark.parametrize("channels", [3, 5, 8])
def test_a_histogram_of_bytes_that_alternate(channels, rng, check):
    check(
        "histogram(64, 0, 256)", alternating(random_values(rng, "u8", (40, channels, 3000)), "u8")
    )


@pytest.mark.parametrize("type", TYPES)
def test_crossings_at_and_beyond_the_ends_of_the_type(type, result):
    limits = np.iinfo(DTYPES[type])
    values = np.full((300, 1003), limits.min, DTYPES[type])
    values[::2, -1] = limits.max
    values[1::2, 0] = limits.max  # It would rise from the end of the record before.
    for level in (limits.min, limits.max + 0.5, 1e30, -1e30):
        assert np.isnan(result(f"crossing({level})", values)).all()
    np.testing.assert_array_equal(result(f"crossing({limits.max})", values), [1002, np.nan] * 150)


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_crossings_of_levels_on_both_sides_of_the_top_bit(type, share, rng, check):
    limits = np.iinfo(DTYPES[type])
    level = round(limits.min + share * (limits.max - limits.min))
    values = rng.integers(limits.min, limits.max, (200, 1100), DTYPES[type], endpoint=True)
    is_early = np.arange(1100) < rng.integers(0, 1200, (200, 1))
    values[::2][is_early[::2]] = np.minimum(values[::2], level - 1)[is_early[::2]]
    values[1::2][is_early[1::2]] = np.maximum(values[1::2], level)[is_early[1::2]]
    check(f"crossing({level})", values)


@pytest.mark.parametrize(
    "text",
    [
        "x - movmean(32, samples, mirror)",
        "movmax(12, samples, zero) | sum(samples)",
        "shift(-3, samples) - shift(2.5, records)",
        "x - movsum(9, records, reflect) | std(records)",
        "diff(records) | accumulate(20, mean, keep)",
        "x - mean(records) | cycle(3)",
    ],
)
@pytest.mark.parametrize("shape", [(900, 501), (200, 2048), (41, 70003)])
def test_inner_tiles_meet_those_at_the_edges(text, shape, rng, check):
    check(text, random_values(rng, "i16", shape), ways=[(), ("--chunk", 37)])


@pytest.mark.parametrize(
    "text",
    [
        "{ a: max(records), b: argmin(records), c: abs | mean(records) }",
        "accumulate(20, sum, keep)",
        "crop(1, 6, samples) | cycle(3)",
    ],
)
@pytest.mark.parametrize(("type", "shape"), [("u8", (301, 3, 700)), ("i16", (1003, 8, 7))])
def test_columns_of_channels_that_alternate(text, type, shape, rng, check):
    check(text, alternating(random_values(rng, type, shape), type), ways=[(), ("--chunk", 37)])
