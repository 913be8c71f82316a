"""Missing values in NumPy arrays, masked arrays, vectors and streams."""

import pickle
from functools import partial

import numpy as np
import pytest
import sweepmill
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

CODE = -9999

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on all-NaN slices


@pytest.fixture
def holed(records, rng):
    """A masked array over its code, with a whole record and a whole column missing."""
    holes = rng.random(records.shape) < 0.3
    holes[5], holes[:, 7] = True, True
    return np.ma.MaskedArray(np.where(holes, np.int16(CODE), records), holes)


def as_nan(x):
    return np.ma.filled(x.astype(float), np.nan)


def assert_same_masked(result, expected, rtol=1e-5):
    assert isinstance(result, np.ma.MaskedArray)
    assert_array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected))
    assert_allclose(result.filled(0), np.ma.filled(expected, 0), rtol, 1e-3)


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "std"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_agree_with_numpy_ma(name, axis, holed, device):
    reduce = partial(getattr(sweepmill, name), axis=axis, device=device)
    expected = getattr(holed.astype(float), name)(axis)
    assert_same_masked(reduce(holed), expected)
    plain = reduce(holed.data, nodata=CODE)
    assert type(plain) is np.ndarray and plain.dtype == np.float32
    assert_allclose(plain, np.ma.filled(expected, np.nan), 1e-5, 1e-3)


def test_nan_is_skipped_only_on_request(holed, device):
    x = as_nan(holed)
    run = partial(sweepmill.run, "movmean(5, samples)", x, device=device)
    windows = sliding_window_view(x, 5, 1)
    assert_allclose(run(nodata=np.nan), np.nanmean(windows, 2), atol=1e-9)
    assert_allclose(run(), windows.mean(2), atol=1e-9)


def test_an_index_of_nothing_is_minus_one(holed, device):
    expected = np.where(holed.mask.all(1), -1, holed.argmax(1))
    assert sweepmill.argmax(holed, 1, device=device).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("stored", "read"),
    [("u1", "f4"), (">i2", "f4"), ("i4", "f8"), ("i8", "f8"), (">f4", "f4"), ("c8", "c8")],
)
@pytest.mark.parametrize("mask", [np.ma.nomask, False, [[0, 1, 0], [0, 0, 0]]])
def test_a_masked_array_is_read_as_floats_and_left_alone(stored, read, mask, device):
    x = np.ma.MaskedArray(np.arange(6).reshape(2, 3).astype(stored), mask)
    result = sweepmill.transpose(x, device=device)
    assert result.dtype == read and result.tolist() == x.T.tolist()
    assert x.data.ravel().tolist() == list(range(6))


def test_each_branch_has_its_own_mask(holed, device):
    text = "{ codes: cast(i16), whole: fill(3), counts: histogram(2, -1000, 1000), at: peaks(900) }"
    results = sweepmill.run(text, holed, device=device)
    assert_same_masked(results["codes"], holed)
    assert results["codes"].fill_value == -32768
    assert_same_masked(results["whole"], holed.filled(3))
    assert_same_masked(results["counts"], np.histogram(holed.compressed(), 2, (-1000, 1000))[0])
    assert results["at"][:, 5].max() == holed.max()


def test_nodata_adds_to_a_mask_and_none_turns_it_off(device):
    x = np.ma.masked_equal([1, 2, 4, 8], 8)
    total = partial(sweepmill.sum, x, device=device)
    assert [total(), total(nodata=2), total(nodata="none")] == [7, 5, 15]
    assert total(nodata="none").dtype == np.int64
    assert sweepmill.sum(np.ma.MaskedArray([1, np.nan]), device=device) == 1


def test_an_array_like_may_give_a_mask(holed):
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return holed

    assert_same_masked(sweepmill.mean(Variable(), 0), holed.mean(0))


def test_a_masked_out_gets_the_mask_of_the_result(holed, device):
    out = np.ma.masked_all(24, np.float32)
    mean = sweepmill.Pipeline("mean(samples)", device=device)
    assert mean(holed, out=out) is out
    assert_same_masked(out, holed.mean(1))
    assert_same_masked(mean(holed.data, out=out), holed.data.mean(1))
    strided = np.ma.zeros(48, np.float32)[::2]
    sweepmill.run("{ a: mean(samples) }", holed.data, nodata=CODE, out={"a": strided})
    assert_same_masked(strided, holed.mean(1))
    plain = np.zeros(24, np.float32)
    assert_same_masked(mean(holed, out=plain), holed.mean(1))
    assert np.isnan(plain[5])


def test_a_masked_value_of_a_vector_is_nan(device):
    w = np.ma.masked_equal([1, 2, 9], 9)
    assert_array_equal(sweepmill.multiply(np.ones(3), w, device=device), [1, 2, np.nan])
    assert sweepmill.multiply(np.ma.ones(3), w, device=device).tolist() == [1, 2, None]


def test_plans_are_told_apart_by_nodata_and_nan_is_planned_once(monkeypatch):
    x = np.array([0, 1, 2, 5.0])
    means = [sweepmill.mean(x, nodata=code) for code in (None, 0, 5, np.nan, "none", np.int8(2))]
    assert_allclose(means, [2, 8 / 3, 1, 2, 2, 2])
    pipeline = pickle.loads(pickle.dumps(sweepmill.Pipeline("mean()", nodata=float("nan"))))
    monkeypatch.delattr(sweepmill._core, "plan")
    assert sweepmill.mean(x, nodata=np.float32("nan")) == pipeline(x) == 2


def test_a_pipeline_follows_each_input():
    mean, x = sweepmill.Pipeline("mean"), np.array([1, np.nan])
    assert_array_equal([mean(x), mean(np.ma.masked_invalid(x)), mean(x)], [np.nan, 1, np.nan])


def test_explain_shows_what_is_missing(holed):
    assert f"missing where {CODE}" in sweepmill.explain("sum", holed.data, nodata=CODE)
    assert "missing where nan" in sweepmill.explain("sum", holed)
    assert "missing" not in sweepmill.explain("sum", holed, nodata="none")


def test_variety_has_its_own_nodata(device):
    x = np.array([[0, 1], [2, 2]], np.uint8)
    variety = partial(sweepmill.variety, device=device)
    counts = [variety(x, nodata=code)[0, 0] for code in (None, 0, -1, np.nan, "none")]
    assert counts == [3, 2, 3, 3, 3]
    assert variety(x, nodata=0).dtype == np.uint8
    masked = np.ma.masked_equal(x, 1)
    assert [variety(masked, nodata=code)[0, 0] for code in (None, 0, "none")] == [2, 1, 3]


def test_majority_and_nearest_keep_classes(device):
    x = np.array([[9, 9, 9, 4], [3, 9, 4, 4], [3, 1, 1, 4]], np.uint8)
    assert_array_equal(
        sweepmill.majority(x, nodata=9, device=device),
        np.array([[9, 9, 9, 4], [3, 9, 4, 4], [3, 1, 4, 4]], np.uint8),
        strict=True,
    )
    nearest = sweepmill.resize(x, 2, 2, "nearest", nodata=9, device=device)
    assert_array_equal(nearest, x[::2, 1::2], strict=True)
    assert_array_equal(sweepmill.fill(x, 0.5, nodata=9, device=device), np.where(x == 9, 0.5, x))


@pytest.mark.parametrize(
    ("x", "nodata", "error", "mentions"),
    [
        (np.zeros(2, "u1"), -1, ValueError, "nodata.*-1"),
        (np.zeros(2, "i2"), 0.5, ValueError, "nodata.*0.5"),
        (np.zeros(2, "i2"), np.nan, ValueError, "nodata.*nan"),
        (np.zeros(2, "f4"), 1e300, ValueError, "nodata"),
        pytest.param(np.zeros(2), 10**400, ValueError, "nodata", id="huge"),
        (np.ma.zeros(2, "u1"), 256, ValueError, "nodata is 256, which uint8"),
        (np.zeros(2, "i8"), 2 - 2**63, ValueError, "nodata.*neighbours"),
        (np.zeros(2), "off", ValueError, "nodata.*'off'"),
        (np.zeros(2), False, TypeError, "nodata.*False"),
        (np.zeros(2), [1, 2], TypeError, "nodata"),
        (np.ma.zeros(2, "M8[s]"), None, TypeError, "not supported"),
    ],
)
def test_bad_input_is_named(x, nodata, error, mentions):
    with pytest.raises(error, match=mentions):
        sweepmill.sum(x, nodata=nodata)


@pytest.mark.parametrize("is_masked", [False, True])
def test_a_stream_skips_missing_values_and_says_what_marks_them(is_masked, holed, device):
    text = "{ kept: crop(0, 9, samples), means: accumulate(4, mean), bytes: cast(u8), n: argmax }"
    x = np.ma.MaskedArray(holed.filled(77), holed.mask) if is_masked else holed.data
    batches = []
    with sweepmill.Stream(text, dtype="i16", samples=50, nodata=CODE, device=device) as stream:
        assert_array_equal([stream.nodata(n) for n in stream.names[:3]], [CODE, np.nan, 255])
        assert stream.nodata("n") is None
        for buffer in np.split(x.ravel(), [1, 333, 700]):
            stream.push(buffer)
            batches += stream.results()
        stream.finish()
        batches += stream.results()
    kept, means = (np.vstack([b.values for b in batches if b.name == n]) for n in ("kept", "means"))
    assert_array_equal(kept, holed.data[:, :9], strict=True)
    assert_allclose(means, np.nanmean(as_nan(holed).reshape(6, 4, 50), 1), 1e-5, 1e-3)
    assert not is_masked or (x.data[5] == 77).all()


def test_a_stream_fills_a_masked_out(holed, device):
    options = {"dtype": "i16", "samples": 50, "nodata": CODE, "device": device}
    with sweepmill.Stream("mean(records)", **options) as stream:
        stream.push(holed)
        stream.wait("idle")
        snapshot = stream.snapshot(out=np.ma.zeros(50, np.float32))
    assert_same_masked(snapshot.values, holed.mean(0))


def test_a_stream_refuses_a_mask_that_it_cannot_mark(holed):
    with sweepmill.Stream("sum", dtype="i16", samples=50) as stream:
        with pytest.raises(TypeError, match="nodata="):
            stream.push(holed)
        with pytest.raises(TypeError, match="dtype"):
            stream.push(np.ma.masked_all(100, np.uint8))
        assert stream.counters.buffers_pushed == 0
