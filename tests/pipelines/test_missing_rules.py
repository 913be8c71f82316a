"""Each stage's rule for missing values, on numbers that can be worked out by eye."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

M, N = -9, np.nan
VALUES = np.array([[1, M, 3, 3], [M, M, M, M], [5, M, M, 8]], "i2")
NONE = [N] * 4
RULES = {
    "crop(1, 3, samples)": ("i2", [[M, 3], [M, M], [M, M]]),
    "transpose": ("i2", VALUES.T),
    "majority": ("i2", VALUES),
    "majority(5)": ("i2", [[1, M, 3, 3], [M] * 4, [1, M, M, 3]]),
    "resize(1, 2, nearest)": ("i2", [[M, M]]),
    "variety": ("u1", [[1, 2, 1, 1], [2, 3, 2, 2], [1, 1, 1, 1]]),
    "variety(1, nodata=3)": ("u1", [[1, 1, 0, 0], [1] * 4, [1] * 4]),
    "variety | mean": ("f4", 1.5),
    "above(3)": ("f4", [[0, N, 1, 1], NONE, [1, N, N, 1]]),
    "x < 3": ("f4", [[1, N, 0, 0], NONE, [0, N, N, 0]]),
    "bits(1, 2, false)": ("f4", [[0, N, 1, 1], NONE, [2, N, N, 0]]),
    "shift(1, samples)": ("f4", [[0, 1, N, 3], [0, N, N, N], [0, 5, N, N]]),
    "cast(cf32) | imag": ("f4", [[0, N, 0, 0], NONE, [0, N, N, 0]]),
    "sum(samples)": ("f4", [7, N, 13]),
    "mean(records)": ("f4", [3, N, 3, 5.5]),
    "std(records)": ("f4", [2, N, 0, 2.5]),
    "min(samples)": ("f4", [1, N, 5]),
    "argmax(samples)": ("i8", [2, -1, 3]),
    "argmin": ("i8", 0),
    "accumulate(2, mean, keep)": ("f4", [[1, N, 3, 3], [5, N, N, 8]]),
    "cycle(2, sum)": ("f4", [[6, N, 3, 11], NONE]),
    "movmean(2, samples)": ("f4", [[1, 3, 3], [N] * 3, [5, N, 8]]),
    "movmean(3, records, zero)": ("f4", [[0.5, 0, 1.5, 1.5], [3, N, 3, 5.5], [2.5, 0, 0, 4]]),
    "movmax(2, records)": ("f4", [[1, N, 3, 3], [5, N, N, 8]]),
    "baseline(0, 3)": ("f4", [[-1, N, 1, 1], NONE, [0, N, N, 3]]),
    "histogram(2, 0, 8)": ("i8", [3, 2]),
    "gaussian(0.3, records)": ("f4", [[1, N, 3, 3], [3, N, 3, 5.5], [5, N, N, 8]]),
    "resize(1, 2, box)": ("f4", [[3, 14 / 3]]),
    "crop(0, 2, samples) | resize(samples=1, filter=cubic)": ("f4", [[N], [N], [N]]),
    "fir([1, 1], samples)": ("f4", [[N, N, 6], [N] * 3, [N] * 3]),
    "crop(2, 4, samples) | rfft(samples) | abs": ("f4", [[6, 0], [N, N], [N, N]]),
    "x * 50 | cast(u8)": ("u1", [[50, 255, 150, 150], [255] * 4, [250, 255, 255, 254]]),
    "x * -30 | cast(i8) | min(samples)": ("f4", [-90, N, -127]),
    "fill(2) | mean(samples)": ("f4", [2.25, 2, 4.25]),
    "fill(-9) | cast(i16) | min": ("i2", -9),
}


def assert_is(got, type, want):
    assert (got.dtype, got.shape) == (type, np.shape(want))
    assert_allclose(got, want, 1e-6, 1e-12, equal_nan=True)


@pytest.mark.parametrize("text", RULES)
def test_rule(text, result):
    assert_is(result(text, VALUES, "--nodata", M), *RULES[text])
    assert_is(oracle.run(text, VALUES, nodata=M), *RULES[text])


def test_nan_is_missing_only_where_something_is(result):
    values = np.array([[1, N, 3, M]], "f4")
    assert_array_equal(result("mean", values, "--nodata", M), 2)
    assert_allclose(result("mean", values, "--nodata", "nan"), -5 / 3, 1e-6)
    assert np.isnan(result("mean", values))


@pytest.mark.parametrize(
    ("type", "nodata"), [("u1", "256"), ("u2", "-1"), ("i2", "0.5"), ("i4", "nan"), ("f4", "1e+39")]
)
def test_a_code_must_fit_the_type(type, nodata, command, tmp_path):
    np.save(tmp_path / "in.npy", VALUES.astype(type))
    message = command("run", "mean", "in.npy", "--nodata", nodata, status=2).stderr
    assert nodata in message and "nodata" in message


@pytest.mark.parametrize("text", ["histogram(2, 0, 6)", "histogram2(x, abs, 2, 0, 6)"])
def test_missing_values_are_not_outside_a_histogram(text, command, tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    assert "1 value fell outside" in command("run", text, "in.npy", "--nodata", M).stderr
    assert "8 values fell outside" in command("run", text, "in.npy").stderr


PLANS = {
    "movmean(3, samples) | max(records)": "moving mean of 3 samples -> max along records",
    "mean(records)": "mean along records",
    "argmax(samples)": "argmax along samples",
    "above(3)": "above -> store",
    "cast(u8)": "to_u8 -> store",
}


@pytest.mark.parametrize("text", PLANS)
def test_an_input_with_none_pays_nothing(text, command, tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    plan = command("explain", text, "in.npy").stdout
    assert "passes: 1\n" in plan and f"    {PLANS[text]}: writes" in plan and "missing" not in plan
