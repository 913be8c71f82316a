"""Filters and windows that span several tiles, at the lengths where a GPU changes its way."""

import numpy as np
import pytest
from recordings import random_values


@pytest.mark.parametrize(
    ("taps", "type", "shape", "edge"),
    [
        (6, "u8", (300, 70), "valid"),
        (31, "f32", (150, 3, 67), "mirror"),
        (128, "cf32", (400, 5), "zero"),
        (129, "f32", (300, 132), "reflect"),
        (300, "f64", (40, 33), "nearest"),
    ],
)
def test_taps_along_records(taps, type, shape, edge, rng, check):
    values = random_values(rng, type, shape)
    check(f"fir(@taps, records, {edge})", values, {"taps": rng.standard_normal(taps)})


@pytest.mark.parametrize(
    ("taps", "axis", "type", "shape", "edge"),
    [
        (90, "records", "f32", (900, 21), "mirror"),
        (130, "records", "cf32", (3000, 11), "nearest"),
        (300, "records", "i16", (12000, 3), "valid"),
        (257, "records", "f64", (9000, 2, 2), "reflect"),
        (700, "records", "f32", (5000, 1), "zero"),
        (9000, "samples", "f32", (2, 80000), "nearest"),
    ],
)
def test_long_filters_by_transforms(taps, axis, type, shape, edge, rng, check):
    text, arrays = f"fir(@taps, {axis}, {edge}, method=fft)", {"taps": rng.standard_normal(taps)}
    check(text, random_values(rng, type, shape), arrays, ways=((), ("--chunk", "4001")))


@pytest.mark.parametrize(
    ("text", "type", "shape"),
    [
        ("decimate(8, samples)", "ci16", (70, 640)),
        ("decimate(50, samples)", "i16", (3, 20011)),
        ("diff(samples) | decimate(24, samples, reflect)", "f32", (9, 2, 700)),
        ("decimate(70, records, nearest)", "cf32", (30011, 1)),
    ],
)
def test_decimation_by_tens(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape))


@pytest.mark.parametrize("terms", [64, 65, 136, 137])
@pytest.mark.parametrize("type", ["u8", "u16"])
def test_extremes_of_narrow_integers_both_ways(type, terms, rng, check):
    text = f"movmax({terms}, records, reflect) | movmin(7, samples, zero)"
    check(text, random_values(rng, type, (300, 70)))


@pytest.mark.parametrize("axis", ["records", "samples"])
def test_each_phase_of_a_decimation_has_its_own_taps(axis, rng, check):
    values = random_values(rng, "i16", (3001, 40))
    check(f"decimate(10, {axis})", values if axis == "records" else values.T.copy())


@pytest.mark.parametrize(
    ("taps", "edge"), [(2, "wrap"), (12, "zero"), (41, "valid"), (42, "reflect")]
)
def test_taps_along_samples(taps, edge, rng, check):
    values = random_values(rng, "f32", (5, 4301))
    check(f"fir(@taps, samples, {edge})", values, {"taps": rng.standard_normal(taps)})


@pytest.mark.parametrize(
    "text",
    [
        "gaussian(2, samples) | gaussian(1, records, zero)",
        "movmean(25, samples) | movmean(30, records, mirror)",
        "movmax(4, samples, zero) | movmax(9, records)",
    ],
)
def test_smoothing_both_ways(text, rng, check):
    check(text, random_values(rng, "f32", (150, 333)))


def test_a_difference_is_taken_before_the_smoothing_that_follows_it(result):
    values = (2.0**23 + np.arange(40 * 50).reshape(40, 50) % 2).astype("f4")
    smooth = result("fir([1, -1], samples) | gaussian(1, records)", values)
    np.testing.assert_allclose(np.abs(smooth), 1, rtol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "movsum(100, samples)",
        "movmin(2000, samples, reflect) | cast(cf64)",
        "movmean(4096, samples, zero)",
        "movmean(4097, samples, nearest)",
    ],
)
def test_windows_of_thousands_of_samples(text, rng, check):
    check(text, random_values(rng, "i16", (3, 20011)))


@pytest.mark.parametrize(
    "size",
    [
        *("60, 1900", "150, 4500", "20, 1100, box", "70, 2000, max"),
        *("23, 2000, lanczos", "60, 750, lanczos", "100, 800, cubic", "30, 3000, cubic"),
    ],
)
def test_gentle_resizes_of_long_records(size, rng, check):
    check(f"resize({size})", random_values(rng, "u8", (66, 2100)))


@pytest.mark.parametrize("type", ["f32", "cf32", "f64"])
@pytest.mark.parametrize("records", [1, 3, 21])
def test_gentle_resizes_of_few_records(type, records, rng, check):
    x = random_values(rng, type, (records, 1501))
    for size in ("1350", "2200, cubic", "1900, nearest"):
        check(f"resize({records}, {size})", x)


@pytest.mark.parametrize("type", ["u8", "i16", "f32", "cf64"])
@pytest.mark.parametrize("slope", [0.85, 1, 1.1])
def test_positions_that_keep_pace_with_the_samples(type, slope, rng, check):
    positions = np.arange(-20, 5300) * slope + 0.3
    positions[[700, 701, 3000]] = 4000.5, np.nan, 2
    x = random_values(rng, type, (5, 2, 4999))
    check("interp(@p)", x, {"p": positions}, ways=[(), ("--threads", 3)])


def test_a_few_columns_are_decimated_in_long_steps(rng, check):
    x = rng.normal(size=(9000, 3)).astype("f4")
    check("x - mean(records) | decimate(50, records) | { a: x, b: max(records) }", x)
