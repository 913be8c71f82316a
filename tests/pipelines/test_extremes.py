"""Empty inputs, and values, windows, groups and shapes at the far ends of what is allowed."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recordings import Recording, random_values

# A pipeline, and the shapes that it gives for 0 x 6 and for 6 x 0.
ON_NOTHING = [
    ("abs", (0, 6), (6, 0)),
    ("accumulate(2)", (0, 6), (3, 0)),
    ("accumulate(99, tail=keep)", (0, 6), (1, 0)),
    ("movsum(3, records, reflect)", (0, 6), (6, 0)),
    ("gaussian(1, samples)", (0, 6), (6, 0)),
    ("variety", (0, 6), (6, 0)),
    ("transpose", (6, 0), (0, 6)),
    ("transpose | sum(samples)", (6,), (0,)),
    ("sum(samples)", (0,), (6,)),
    ("sum(records)", (6,), (0,)),
    ("sum", (), ()),
    ("cycle(4, sum)", (4, 6), (4, 0)),
    ("histogram(5, 0, 1)", (5,), (5,)),
    ("x - sum(samples) * sum(records)", (0, 6), (6, 0)),
    ("shift(1.5, records) + shift(-1, samples)", (0, 6), (6, 0)),
    ("diff(records)", (0, 6), (5, 0)),
    ("diff(samples)", (0, 5), (6, 0)),
    ("movsum(3, samples, wrap)", (0, 6), (6, 0)),
    ("histogram2(x, abs, [2, 3], 0, 1)", (2, 3), (2, 3)),
    ("peaks(0)", (0, 8), (0, 8)),
    ("peaks(0) | histogram(5, 0, 1, of=area)", (5,), (5,)),
]


@pytest.mark.parametrize(("text", "no_records", "no_samples"), ON_NOTHING)
def test_nothing_gives_an_empty_result_or_zeros(text, no_records, no_samples, result):
    for first, want in {"": no_records, "transpose | ": no_samples}.items():
        got = result(first + text, np.zeros((0, 6), "i2"))
        assert got.shape == want
        assert not got.any()


@pytest.mark.parametrize("stage", ["mean", "std"])
def test_the_mean_of_nothing_is_nan(stage, result):
    assert_array_equal(result(f"{stage}(records)", np.zeros((0, 2), "i2")), [np.nan] * 2)
    assert_array_equal(result(f"transpose | {stage}(samples)", np.zeros((0, 2))), [np.nan] * 2)
    assert np.isnan(result(f"transpose | {stage}", np.zeros((0, 2), "f4")))


@pytest.mark.parametrize("text", ["max", "argmin(records)", "accumulate(9) | min(records)"])
def test_the_extreme_of_nothing_fails(text, command, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((0, 4), "u1"))
    assert "of nothing" in command("run", text, "in.npy", status=1).stderr
    assert command("run", text, "-", "--type", "u8", "--samples", 4, input="", status=1).stderr


@pytest.mark.parametrize(
    "text", ["accumulate(16777216)", "movmax(16777216, records)", "crop(5, 9, records)"]
)
def test_too_few_records_give_an_empty_result(text, result):
    assert result(text, np.ones((5, 4), "u1")).shape == (0, 4)


LARGE = [
    ("movsum(513, samples)", "i16", (5, 3000)),
    ("movmax(2049, samples, mirror)", "f32", (3, 2, 1500)),
    ("movmean(1025, samples, zero, step=7)", "cf32", (4, 5000)),
    ("movmin(700, records, nearest)", "u8", (1500, 33)),
    ("movmean(1024, records, reflect)", "f64", (2100, 9)),
    ("movsum(3000, records, step=1500)", "i32", (20000, 5)),
    ("movsum(40000, samples, reflect)", "u8", (2, 7)),
    ("fir([1, 2], records, mirror, 3)", "i16", (31, 5)),
    ("accumulate(3) | movmax(512, samples) | argmin(records)", "i16", (40, 3000)),
    ("movsum(17, records, mirror) | movmin(33, samples, reflect)", "i8", (150, 700)),
    ("accumulate(33, mean, keep)", "u16", (3000, 70)),
    ("accumulate(5000, max, keep)", "f32", (21000, 2, 9)),
    ("baseline(0, 9) | accumulate(100)", "i16", (1050, 40)),
    ("baseline(0, 9) | cycle(1000)", "i32", (2500, 40)),
    ("variety(1, nodata=3)", "u8", (70, 90)),
    ("variety(1, cross, others)", "f32", (9, 300)),
    ("variety(15, count=different)", "i64", (70, 90)),
    ("variety(17, edge=blank)", "u16", (25, 2, 40)),
    ("variety(63)", "f32", (66, 2)),
    ("variety(63, cross, others)", "u8", (140, 130)),
    ("resize(3, 2, lanczos)", "f32", (700, 900)),
    ("resize(700, 900, cubic)", "i16", (3, 2)),
    ("decimate(150, samples)", "cf32", (3, 9000)),
    ("histogram(1000000, -40000, 40000)", "i16", (50, 2, 300)),
    ("histogram2(x, shift(1, samples), 2000, -40000, 40000)", "i16", (50, 2, 300)),
    ("x - movmin(700, records, nearest)", "u8", (1500, 33)),
    ("movmax(300, records, zero) - movmin(2, records, mirror)", "i16", (1500, 70)),
    ("x - shift(-900.5, records)", "f32", (1500, 9)),
    ("movsum(2049, samples, wrap)", "i16", (3, 2, 1500)),
    ("x - mean(samples)", "f32", (3, 16384)),
    ("x - mean(samples)", "cf64", (3, 70001)),
    ("x - max(channels)", "u8", (3, 2000, 5)),
    ("peaks(-1e9)", "i16", (3, 70000)),
    ("{ a: max(records), b: argmax(samples), c: movsum(3, samples) }", "u8", (5, 1024, 7)),
]


@pytest.mark.parametrize(("text", "type", "shape"), LARGE, ids=[case[0] for case in LARGE])
def test_large_arguments(text, type, shape, rng, check):
    values = random_values(rng, type, shape)
    check(text, Recording(values), ways=[(), ("--chunk", len(values) // 7 + 1)])


@pytest.mark.parametrize("type", ["u1", "i1", "u2", "i2", "u4", "i4"])
def test_sums_of_records_widen_the_ends_of_each_type(type, rng, result):
    limits = np.iinfo(type)
    values = rng.choice(np.array([limits.min, limits.max, 1], type), (6, 1000))
    assert_array_equal(result("sum(records)", values), values.sum(0, "i8"))
    assert_array_equal(result("accumulate(3)", values), values.reshape(2, 3, -1).sum(1, "i8"))


MEANS = [
    "accumulate(3, mean)",
    "accumulate(32, mean, keep)",
    "accumulate(40, mean, keep)",
    "movmean(5, samples) | accumulate(4, mean)",
    "accumulate(4, mean) | movmean(5, samples)",
    "movmean(5, records) | movmean(7, samples, reflect)",
    "movmean(50, records, nearest)",
    "movmean(600, samples, mirror)",
    "movmean(4, records, step=3)",
    "movmean(70, samples, wrap, step=70)",
    "cycle(3)",
    "mean(records)",
    "mean(channels)",
    "mean(samples)",
    "mean",
]


@pytest.mark.parametrize("shape", [(90, 3, 700), (90, 2, 9)], ids=["long", "short"])
@pytest.mark.parametrize("type", ["f4", "f8", "c8"])
@pytest.mark.parametrize("text", MEANS)
def test_means_of_the_greatest_values_stay_finite(text, type, shape, rng, result):
    """A power of two scales a mean exactly, so the oracle can work far from the limit."""
    unit = 2.0 ** (np.finfo(type).maxexp - 1)
    shares = rng.uniform(1.5, 1.99, shape) * (1 - 1j if type == "c8" else 1)
    shares = shares.astype(type)
    shares[:, 0] *= -1
    shares[:, 1] = 1.75
    tolerance = 1e-12 if type == "f8" else 1e-5
    for options in ((), ("--chunk", 7)):
        got = result(text, shares * unit, *options)
        assert_allclose(got / unit, oracle.run(text, shares), tolerance, tolerance)


@pytest.mark.parametrize("type", ["f4", "f8"])
@pytest.mark.parametrize("text", MEANS)
def test_the_mean_of_the_very_greatest_value_is_that_value(text, type, result):
    most = np.finfo(type).max
    got = result(text, np.full((90, 3, 70), most))
    assert_allclose(got / most, 1, 1e-12 if type == "f8" else 1e-5)


@pytest.mark.parametrize("shape", [(90, 3, 700), (700, 40, 3)], ids=["long", "short"])
@pytest.mark.parametrize("size", [1e160, 1e-170, 1e307])
@pytest.mark.parametrize("axis", ["records", "channels", "samples", ""])
def test_std_where_squares_leave_the_range(axis, size, shape, rng, result):
    unit = 2.0 ** round(np.log2(size))
    real, imaginary = rng.uniform(-1, 2, (2, *shape))
    for values, options in ((real, ()), (real + 1j * imaginary, ("--chunk", 7))):
        got = result(f"std({axis})", values * unit, *options)
        assert_allclose(got / unit, oracle.run(f"std({axis})", values), 1e-11)


@pytest.mark.parametrize("axis", ["records", "channels", "samples", ""])
def test_std_of_values_of_all_sizes(axis, rng, result):
    sizes = [10.0 ** rng.choice([-170, 0, 160], n) for n in (60, 5, 400)]
    along = {"records": 0, "channels": 1, "samples": 2}.get(axis, (0, 2))
    for size in np.ix_(*sizes):
        values = rng.standard_normal((60, 5, 400)) * size
        unit = 2.0 ** np.frexp(abs(values).max(along, keepdims=True))[1]
        want = (values / unit).std(along) * unit.squeeze(along)
        assert_allclose(result(f"std({axis})", values, "--chunk", 7), want, 1e-11)


@pytest.mark.parametrize("sizes", [(0, 1e-170), (1e-170, 0), (1, 1e160), (1e160, 1), (1e-170, 1)])
@pytest.mark.parametrize("axis", [0, 1])
def test_std_with_holes_where_the_size_changes_halfway(axis, sizes, rng, result):
    shape = [(4000, 300), (30, 40000)][axis]
    values = rng.standard_normal(shape) * np.expand_dims(
        np.repeat(sizes, shape[axis] // 2), 1 - axis
    )
    values[rng.random(shape) < 0.1] = np.nan
    got = result(f"std({('records', 'samples')[axis]})", values, "--nodata", "nan")
    assert_allclose(got / max(sizes), np.nanstd(values / max(sizes), axis), 1e-11)
