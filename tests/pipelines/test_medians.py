"""Medians on both sides of each length at which a back end changes its method."""

import numpy as np
import oracle
import pytest
from recordings import Recording
from scipy import ndimage

DTYPES = {"ties": "i2", "noise": "f4", "wide": "f8"}


def values_of(rng, kind, shape):
    if kind == "ties":
        return rng.integers(-3, 4, shape).astype("i2")
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape) ** (kind == "wide")
    values.flat[rng.integers(values.size, size=4)] = np.inf, -np.inf, -0.0, np.nan
    return values.astype(DTYPES[kind])


def with_holes(rng, values):
    """From hardly any to nearly all, and then a stretch of nothing else."""
    holes = rng.random(values.shape) < np.linspace(0, 1.1, values.size).reshape(values.shape)
    values = np.where(holes, -3, values).astype(values.dtype)
    return Recording(values, ["in.npy", "--nodata=-3"], nodata=-3)


@pytest.mark.parametrize("has_holes", [False, True])
@pytest.mark.parametrize(
    ("text", "kind", "shape"),
    [
        ("movmedian(2, samples)", "wide", (9, 2, 70)),
        ("movmedian(5, samples, reflect)", "noise", (3, 4400)),
        ("movmedian(31, samples, wrap)", "ties", (40, 20)),
        ("movmedian(80, samples, zero, align=end)", "noise", (2, 700)),
        ("movmedian(81, samples, mirror)", "noise", (2, 2200)),
        ("movmedian(4096, samples, nearest)", "wide", (900,)),
        ("movmedian(64, records, reflect)", "wide", (150, 35)),
        ("movmedian(65, samples)", "wide", (2, 300)),
        ("movmedian(3, records, zero)", "noise", (300, 37)),
        ("movmedian(20, records, mirror)", "wide", (5000, 1)),
        ("movmedian(600, records)", "ties", (1000, 9)),
        ("movmedian(7, records, nearest, 3)", "noise", (100, 2, 45)),
        ("movmedian(100, samples, reflect, 90)", "noise", (5, 1000)),
        ("movmedian(33, samples, step=2)", "ties", (5, 300)),
        ("median(samples)", "noise", (300, 64)),
        ("median(samples)", "ties", (21, 257)),
        ("median(samples)", "noise", (21, 2, 3072)),
        ("x - median(samples)", "noise", (7, 4096)),
        ("median(samples)", "wide", (7, 1001)),
        ("median(samples)", "wide", (6, 40000)),
        ("median(samples)", "ties", (300000,)),
        ("x - median(records)", "noise", (130, 2, 21)),
        ("median(records)", "noise", (17001, 19)),
        ("median(records)", "ties", (1538, 2, 37)),
        ("x - median(records)", "noise", (3073, 35)),
        ("median(channels)", "noise", (20, 4, 99)),
        ("median(channels)", "ties", (3, 300, 19)),
        ("median(channels)", "noise", (2, 16400, 3)),
    ],
)
def test_each_method(text, kind, shape, has_holes, rng, check):
    values = values_of(rng, kind, shape)
    check(text, with_holes(rng, values) if has_holes else values)


def test_the_mean_of_two_neither_overflows_nor_vanishes(result):
    limits = np.finfo("f4")
    pairs = np.float32([[limits.max] * 2, [limits.smallest_subnormal] * 2, [np.inf, -np.inf]])
    np.testing.assert_array_equal(result("median(samples)", pairs), [*pairs[:2, 0], np.nan])


def test_the_median_of_nothing_is_nan(result):
    assert np.isnan(result("median(records)", np.zeros((0, 3), "i2"))).tolist() == [True] * 3


def test_records_that_never_end_need_a_window(command):
    words = ("run", "median(records)", "-", "--type", "i16", "--samples", "4")
    assert "movmedian(" in command(*words, input="", status=2).stderr


def test_the_oracle_is_numpy_and_scipy(rng):
    x = rng.normal(size=(8, 30))
    np.testing.assert_array_equal(
        oracle.run("movmedian(5, samples, reflect)", x), ndimage.median_filter(x, (1, 5))
    )
    x[rng.random(x.shape) < 0.03] = np.nan
    np.testing.assert_array_equal(oracle.run("median(samples)", x), np.median(x, 1))
    np.testing.assert_array_equal(
        oracle.run("median(records)", x, nodata=np.nan), np.nanmedian(x, 0)
    )


@pytest.mark.parametrize("has_holes", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2"])
def test_many_narrow_integers_up_to_the_ends_of_their_type(dtype, has_holes, rng, check):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = rng.integers(low, high, (16400, 6), dtype, endpoint=True)
    x[:, 1], x[:, 2], x[:, 3] = low, high, np.resize([low, high], len(x))
    x[:, 4] = rng.integers(high - 2, high, len(x), endpoint=True)
    if has_holes:
        x[rng.random(x.shape) < 0.3] = 7
    recording = Recording(x, ["in.npy", "--nodata=7"], nodata=7) if has_holes else x
    check("{ a: median(records), b: cast(f64) | median(records) }", recording)


@pytest.mark.parametrize("samples", [300, 3073])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "f4"])
def test_whole_numbers_that_differ_in_few_bits(dtype, samples, rng, check):
    rows = [[0], [0, 1], [-1, 0, 1], [-64, 64], [2, 4, 8], [96, 97, 98, 127], range(-128, 128)]
    x = np.array([rng.choice(row, samples) for row in rows]).astype(dtype)
    x[0, : samples // 2] = 1
    check("{ a: median(samples), b: x * -0.5 | median(samples) }", x)
