"""Formulas and the stages that go with them, against NumPy, on whole arrays and on Dask."""

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")

SHAPE = RECORDS, CHANNELS, SAMPLES = 23, 3, 20
WEIGHTS = np.linspace(-1, 2, SAMPLES)
DELAYS = np.arange(SAMPLES) / 2 - 4


def shifted(x, by, axis, mode="grid-constant"):
    return ndimage.shift(x, [by * (a == axis) for a in range(x.ndim)], order=1, mode=mode)


def each_record(function, x):
    return np.apply_along_axis(function, -1, x)


def first_crossing(record, level=2.5):
    for i in np.flatnonzero((record[:-1] < level) & (record[1:] >= level)):
        return i + (level - record[i]) / (record[i + 1] - record[i])
    return np.nan


def counts(first, second):
    pairs = ((first[:, c].ravel(), second[:, c].ravel()) for c in range(CHANNELS))
    return np.stack([np.histogram2d(*p, (4, 5), [(-9, 9), (-5, 9)])[0] for p in pairs], 1)


def trailing_max(x, n, axis):
    return ndimage.maximum_filter1d(x, n, axis, mode="reflect", origin=(n - 1) // 2)


FORMULAS = {
    "2 - x * @w / 4": lambda x: 2 - x * WEIGHTS / 4,
    "x - mean(samples)": lambda x: x - x.mean(2, keepdims=True),
    "x - mean(records)": lambda x: x - x.mean(0),
    "x - mean(channels)": lambda x: x - x.mean(1, keepdims=True),
    "(x - mean) / std": lambda x: (x - x.mean((0, 2))[:, None]) / x.std((0, 2))[:, None],
    "max(samples) * min(records)": lambda x: x.max(2, keepdims=True) * x.min(0),
    "sum(samples) * @w": lambda x: x.sum(2, keepdims=True) * WEIGHTS,
    "accumulate(3) + sum": lambda x: (
        x[:21].reshape(7, 3, CHANNELS, -1).sum(1) + x.sum((0, 2))[:, None]
    ),
    "x - movmean(7, records, reflect)": lambda x: x - ndimage.uniform_filter1d(x, 7, 0),
    "x - movmean(5, samples, wrap)": lambda x: x - ndimage.uniform_filter1d(x, 5, mode="wrap"),
    "x < movmax(4, records, reflect, align=end)": lambda x: x < trailing_max(x, 4, 0),
    "x < movmax(6, samples, reflect, align=end)": lambda x: x < trailing_max(x, 6, 2),
    "x * shift(3, records) | sum(records)": lambda x: (x * shifted(x, 3, 0)).sum(0),
    "shift(-2.25, samples) - shift(4, samples, nearest)": lambda x: (
        shifted(x, -2.25, 2) - shifted(x, 4, 2, "nearest")
    ),
    "shift(@delays, records)": lambda x: np.stack(
        [shifted(x[..., s], by, 0) for s, by in enumerate(DELAYS)], 2
    ),
    "shift(9 - argmax(samples), samples)": lambda x: each_record(
        lambda record: shifted(record, 9 - record.argmax(), 0), x
    ),
    "diff(records) | diff(samples)": lambda x: np.diff(np.diff(x, axis=0)),
    "diff(records) | cycle(2, sum)": lambda x: np.diff(x, axis=0).reshape(11, 2, 3, -1).sum(0),
    "crossing(2.5)": lambda x: each_record(first_crossing, x),
    "crop(3, inf, records) | x + transpose": lambda x: x[3:] + x[3:].T,
    "crop(2, 3, channels) - crop(0, 2, channels)": lambda x: x[:, 2:] - x[:, :2],
    "argmax(channels)": lambda x: x.argmax(1),
    "histogram2(x, max(samples), [4, 5], [-9, -5], 9)": lambda x: counts(
        *np.broadcast_arrays(x, x.max(2, keepdims=True))
    ),
    "histogram2(x, -x, [4, 5], [-9, -5], 9) | diff(records)": lambda x: np.diff(
        counts(x, -x), axis=0
    ),
}
CHUNKS = {
    "whole": None,
    "records": (2, -1, -1),
    "samples": (-1, -1, 1),
    "uneven": ((1, 0, 13, 9), (2, 1), (7, 0, 2, 11)),
}


@pytest.fixture
def x(rng):
    return rng.integers(-9, 10, SHAPE, np.int16)


@pytest.mark.parametrize("chunks", CHUNKS.values(), ids=CHUNKS)
@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_is_numpys_for_any_chunks(text, chunks, x, device):
    pipeline = sweepmill.Pipeline(text, device=device, arrays={"w": WEIGHTS, "delays": DELAYS})
    result = whole = pipeline(x)
    if chunks:
        lazy = pipeline(pytest.importorskip("dask.array").from_array(x, chunks))
        result = lazy.compute(scheduler="synchronous")
        assert (lazy.shape, lazy.dtype, result.dtype) == (whole.shape, whole.dtype, whole.dtype)
    expected = FORMULAS[text](x.astype(float))
    assert result.shape == expected.shape
    assert_allclose(result, expected, 1e-5, 1e-5)


def test_a_stream_of_formulas(x, device):
    text = "{ counts: histogram2(x, -x, [4, 5], [-9, -5], 9), steps: x - shift(1, records) }"
    options = {"dtype": "i16", "channels": CHANNELS, "samples": SAMPLES, "planar": True}
    with sweepmill.Stream(text, device=device, **options) as stream:
        stream.push(x[:10])
        batches = list(stream.results())
        assert_array_equal(stream.snapshot("counts").values, counts(x[:10], -x[:10]))
        stream.push(x[10:])
        stream.finish()
        batches += stream.results()
    for name, expected in {"counts": counts(x, -x), "steps": x - shifted(x, 1, 0)}.items():
        assert_array_equal(np.concatenate([b.values for b in batches if b.name == name]), expected)


def test_parts_follow_the_side_that_has_the_axis(x):
    lazy = pytest.importorskip("dask.array").from_array(x, (10, -1, 8))
    assert sweepmill.run("max(records) - x", lazy).chunks == lazy.chunks
    assert sweepmill.run("x - shift(1, records)", lazy).chunks == lazy.chunks


def test_formulas_of_no_records():
    lazy = pytest.importorskip("dask.array").zeros((0, 3), dtype="f4")
    results = sweepmill.run("{ h: histogram2(x, x, [2, 3], 0, 1), d: x - mean(records) }", lazy)
    assert_array_equal(results["h"].compute(), np.zeros((2, 3), "i8"), strict=True)
    assert results["d"].compute().shape == (0, 3)


def test_pointwise_functions(x):
    z = x[:, 0] / 4 + 1j * x[:, 1]
    assert_array_equal(sweepmill.conj(z), z.conj())
    assert_allclose(sweepmill.exp(z), np.exp(z), 1e-12)
    assert_allclose(sweepmill.log(x + 10.0), np.log(x + 10.0), 1e-12)
    assert_array_equal(sweepmill.clip(x, -2.5, np.inf), np.maximum(x, -2), strict=True)


def test_shift_takes_a_number_a_vector_or_a_formula(x):
    assert_array_equal(sweepmill.shift(x, np.int8(2), 0), shifted(x, 2, 0), strict=True)
    by_vector = FORMULAS["shift(@delays, records)"](x.astype(float))
    assert_allclose(sweepmill.shift(x, list(DELAYS), "records"), by_vector)
    by_formula = FORMULAS["shift(9 - argmax(samples), samples)"](x)
    assert_array_equal(sweepmill.shift(x, "argmax(samples) | 9 - x", -1), by_formula)


def test_histogram2_takes_numbers_or_pairs(x):
    result = sweepmill.histogram2(x, "x", "-x", (4, 5), np.array([-9, -5]), 9)
    assert_array_equal(result, counts(x, -x))
    with pytest.raises(ValueError, match="pair"):
        sweepmill.histogram2(x, "x", "-x", (4, 5, 6), 0, 9)
    with pytest.raises(TypeError, match="second is a formula"):
        sweepmill.histogram2(x, "x", x, 4, 0, 9)


def test_channels_and_open_ends(x):
    assert_array_equal(sweepmill.sum(x, 1), x.sum(1))
    assert_array_equal(sweepmill.crop(x, 1, np.inf, "channels"), x[:, 1:])
    with pytest.raises(ValueError, match="only reductions and crop"):
        sweepmill.diff(x, 1)


def test_the_edges_of_windows(x):
    assert_array_equal(sweepmill.movmax(x, 4, 0, "reflect", align="end"), trailing_max(x, 4, 0))
    assert_array_equal(
        sweepmill.movmin(x, 3, 2, "wrap"), ndimage.minimum_filter1d(x, 3, 2, mode="wrap")
    )
    assert_allclose(sweepmill.decimate(np.full(90, 5.0), 3, 0, "nearest"), np.full(30, 5.0))


def test_long_groups_wait_for_a_side_that_follows_a_window_along_samples(rng, device):
    x = rng.integers(0, 99, (2048, 3), np.int16)
    text = "movsum(1, samples) - (movmax(3, records, nearest) | movmax(3, records, nearest))"
    expected = (x - ndimage.maximum_filter1d(x, 5, 0, mode="nearest")).reshape(4, 512, 3).sum(1)
    assert_array_equal(sweepmill.run(f"{text} | accumulate(512)", x, device=device), expected)
