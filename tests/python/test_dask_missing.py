"""Missing values on Dask: any chunks give what the whole array does."""

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_allclose, assert_array_equal

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")

CODE = 99
TEXTS = [
    "{ a: sum, b: mean(records), c: min(samples), d: max(channels) }",
    "{ a: std, b: std(records), c: std(samples) }",
    "{ a: argmax, b: argmin(records), c: argmax(samples) }",
    "{ a: accumulate(3, mean, keep), b: cycle(4), c: cycle(40, sum), d: histogram(4, 0, 8) }",
    "movmean(4, records, zero) | movmax(5, samples, reflect)",
    "gaussian(1, samples, zero) | gaussian(0.7, records)",
    "baseline(2, 9) | x - mean(records) | cast(i8)",
    "majority(5)",
    "{ a: cumsum(records), b: unwrap(records, 3), c: iir([1, 1, 0, 1, 0, 0], records) }",
    "{ a: median(channels), b: median(samples), c: movmedian(3, samples, zero) }",
    "{ a: variety, b: above(3) | fill(2), c: transpose }",
    "{ a: resize(7, 9, nearest), b: resize(50, 41, nearest), c: resize(2, 30, nearest) }",
    "{ a: resize(7, 9, box), b: resize(31, 11, cubic), c: resize(5, 5, max) }",
    "peaks(6)",
]

pytestmark = pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def with_holes(rng, shape):
    """Some chunks, records and columns have no value at all."""
    x = rng.integers(0, 8, shape, np.uint8)
    x[rng.random(shape) < 0.3] = CODE
    x[:9, :, :11] = x[13] = x[..., 17] = CODE
    return x


def assert_as_whole(text, lazy, whole, **options):
    declared, expected = sweepmill.run(text, lazy, **options), sweepmill.run(text, whole, **options)
    if not isinstance(declared, dict):
        declared, expected = {"": declared}, {"": expected}
    for name, result in dask.compute(declared)[0].items():
        assert declared[name].dtype == result.dtype == expected[name].dtype
        assert np.ma.isMaskedArray(result) == np.ma.isMaskedArray(whole)
        assert_array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected[name]))
        assert_allclose(np.ma.getdata(result), np.ma.getdata(expected[name]), 1e-5, 1e-5)


@pytest.mark.parametrize("text", TEXTS)
def test_any_chunks(text, rng, device):
    x = with_holes(rng, (23, 2, 30))
    cuts = [np.sort(rng.integers(0, length + 1, 3)) for length in x.shape]
    uneven = [tuple(np.diff([0, *at, n]).tolist()) for at, n in zip(cuts, x.shape, strict=True)]
    for chunks in (1, -1, -1), tuple(uneven):
        assert_as_whole(text, da.from_array(x, chunks), x, nodata=CODE, device=device)
    masked = np.ma.masked_equal(x, CODE)
    assert_as_whole(text, da.from_array(masked, (8, 1, 11)), masked, device=device)


def test_long_records_and_groups_merge_from_parts_with_no_value(rng, device):
    x = with_holes(rng, (14, 1, 13000))
    x[:7, :, :9000] = CODE
    text = "{ a: std(samples), b: argmin(samples), c: mean(samples), d: argmax }"
    assert_as_whole(text, da.from_array(x, (5, 1, 4200)), x, nodata=CODE, device=device)
    text = "transpose | accumulate(3000, mean, keep)"
    assert_as_whole(text, da.from_array(x, (5, 1, 1700)), x, nodata=CODE, device=device)


def test_a_masked_array_with_the_options(rng, device):
    masked = np.ma.masked_equal(with_holes(rng, (23, 2, 30)), CODE)
    lazy = da.from_array(masked, 9)
    assert_as_whole("sum(records)", lazy, masked, nodata="none", device=device)
    assert_as_whole("sum(records)", lazy, masked, nodata=3, device=device)
    assert "missing where nan" in sweepmill.explain("sum", lazy)


def test_masked_chunks_that_the_array_does_not_declare():
    chunk = np.ma.masked_equal(np.int16([[1, 2, 50]]), 50)
    lazy = da.concatenate([da.from_delayed(dask.delayed(chunk), (1, 3), np.int16)] * 2)
    with pytest.raises(TypeError, match="mask would be ignored"):
        sweepmill.movsum(lazy, 2, "records").compute()
    assert sweepmill.sum(lazy, nodata=-1).compute() == 6
    assert sweepmill.sum(da.ma.masked_array(lazy)).compute() == 6


def test_a_lazy_masked_vector():
    w = da.ma.masked_equal(da.arange(3, chunks=2), 1)
    assert_array_equal(sweepmill.multiply(np.ones(3), w), [0, np.nan, 2])
