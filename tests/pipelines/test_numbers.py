"""The promises about numbers: exact integers, bounded float errors, and no trace of outliers."""

from fractions import Fraction

import numpy as np
import pytest
from bounds import expect
from numpy.testing import assert_allclose, assert_array_equal

AXES = ("records", "samples")
INTEGERS = ("u1", "i1", "u2", "i2", "u4", "i4", "i8")


def along(axis, column, width=3):
    """`width` copies of the values, lying along that axis."""
    values = np.repeat(column[:, None], width, 1)
    return values if axis == "records" else values.T.copy()


@pytest.mark.parametrize("type", INTEGERS)
def test_integers_are_compared_with_levels_exactly(type, command, tmp_path):
    low, high = np.iinfo(type).min, np.iinfo(type).max
    values = [low, low + 1, 0, 1, 2, high - 1, high]
    levels = [-np.inf, low - 1, low + 1, -0.5, 1.5, high, high + 1, 1e300, np.inf]
    np.save(tmp_path / "in.npy", np.array(values, type))
    branches = [f"a{i}: above({v}), t{i}: threshold({v})" for i, v in enumerate(levels)]
    outputs = [w for i in range(len(levels)) for k in "at" for w in ("-o", f"{k}{i}={k}{i}.npy")]
    command("run", "{" + ", ".join(branches) + "}", "in.npy", *outputs)
    for i, level in enumerate(levels):
        assert np.load(tmp_path / f"a{i}.npy").tolist() == [x >= level for x in values]
        assert np.load(tmp_path / f"t{i}.npy").tolist() == [x * (x >= level) for x in values]


@pytest.mark.parametrize("source", ["f4", "f8"])
def test_casts_round_to_even_and_saturate(source, check):
    edges = [
        s * 2.0**n + d for n in (7, 8, 15, 16, 31, 32, 63) for s in (1, -1) for d in (-1, -0.5, 0)
    ]
    values = np.array([np.nan, np.inf, -np.inf, -0.5, 0.5, 1.5, 2.5, *edges], source)
    types = ("u8", "i8", "u16", "i16", "u32", "i32", "i64")
    check("{" + ", ".join(f"{type}: cast({type})" for type in types) + "}", values)


def test_decibels_keep_their_digits_near_1_and_at_any_size(rng, result):
    near = 1 + np.concatenate([rng.uniform(-0.5, 1, 5000), rng.uniform(-1e-5, 1e-5, 100)])
    values = np.concatenate([near, 2 ** rng.uniform(-149, 127, 5000), [0, 1, np.inf, -1, np.nan]])
    values = values.astype("f4")
    with np.errstate(all="ignore"):
        assert_allclose(result("db", values), 10 * np.log10(values.astype("f8")), rtol=2e-6)


def test_a_whole_magnitude_is_exact_at_any_size(rng, result):
    m, n = rng.integers(0, 45, (2, 3000))
    scale = 2.0 ** rng.integers(-130, 110, 3000)
    values = ((m + 1j * n) ** 2 * scale).astype("c8")
    assert_array_equal(result("abs", values), (m * m + n * n) * scale)


@pytest.mark.parametrize("by", [2**28 - 1, 2**32 + 1, -(2**32) - 1])
def test_a_shift_far_past_the_record_leaves_nothing(by, rng, result):
    assert not result(f"shift({by}, samples)", rng.uniform(1, 2, (3, 50))).any()


def test_levels_are_rounded_to_float_data(check):
    values = np.array([[0.69, 0.7, 0.71, 0.1, 0.3, 0.7]] * 2, "f4")
    text = """{ a: above(0.7), t: threshold(0.7), p: peaks(0.7), v: variety(nodata=0.7),
                h: histogram(6, 0.1, 0.7) }"""
    check(text, values)


def test_scale_rounds_once(rng, result):
    values = rng.uniform(1, 2, 500)
    want = [float(Fraction(x) * Fraction(0.1) - Fraction(0.15)) for x in values]
    assert_array_equal(result("scale(0.1, -0.15)", values), want)


def test_a_moving_mean_rounds_as_a_division(rng, result):
    for type, n in ("f4", 3), ("f4", 31), ("f4", 255), ("f8", 7):
        values = rng.integers(-(2**15), 2**15, 20000).astype(type)
        values[[100, 5000]] = np.inf, -np.inf
        sums = np.lib.stride_tricks.sliding_window_view(values, n).sum(1)
        assert_array_equal(result(f"movmean({n}, samples)", values), sums / n, strict=True)


def test_each_stage_rounds_though_fused(rng, result):
    values = rng.uniform(1, 2, 500).astype("f4")
    assert_array_equal(result("power | scale(1, -2)", values), values * values - np.float32(2))


@pytest.mark.parametrize("n", [32768, 32769])
def test_sums_widen_before_they_could_wrap(n, result):
    values = np.full((n + 1, 3), 65535, "u2")
    type = "i4" if n == 32768 else "i8"
    for text, shape in {f"accumulate({n})": (1, 3), f"movsum({n}, records)": (2, 3)}.items():
        assert_array_equal(result(text, values), np.full(shape, 65535 * n, type), strict=True)


def test_wide_integers_stay_exact(rng, check):
    values = 2**62 + rng.integers(0, 9, (40, 50))
    check("{ a: sum(records), b: argmax, c: movsum(5, samples), d: mean, e: variety }", values)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize(("type", "tolerance"), [("f4", 1e-6), ("f8", 1e-12)])
def test_long_sums_do_not_drift(type, tolerance, axis, result):
    values = along(axis, np.full(1_500_000, 1.1, type), 2)
    assert_allclose(result(f"mean({axis})", values), values[0, 0], tolerance)
    assert_allclose(result(f"sum({axis})", values), float(values[0, 0]) * 1_500_000, tolerance)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize(("type", "tolerance"), [("f4", 1e-5), ("f8", 1e-12)])
def test_long_windows_do_not_drift(type, tolerance, axis, result):
    values = along(axis, np.full(200_100, 0.1, type))
    for text in (f"movmean(200000, {axis})", f"movmean(500, {axis})", f"resize({axis}=2)"):
        assert_allclose(result(text, values), values[0, 0], tolerance, err_msg=text)
    values = along(axis, np.full(60_100, 0.1, type))
    assert_allclose(result(f"gaussian(7500, {axis}, valid)", values), values[0, 0], tolerance)


@pytest.mark.parametrize("axis", [*AXES, ""])
@pytest.mark.parametrize(
    ("type", "offset", "tolerance"),
    [("f4", 1e7, 1e-5), ("f8", 1e15, 1e-12), ("i8", 2**62, 1e-12), ("c8", 1e7j, 1e-5)],
)
def test_std_ignores_an_offset(type, offset, tolerance, axis, rng, result):
    noise = rng.integers(0, 9, (700, 300))
    want = noise.std({"records": 0, "samples": 1, "": None}[axis])
    assert_allclose(
        result(f"std({axis})", (offset + noise).astype(type), "--chunk", 64), want, tolerance
    )


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("n", [3, 40, 203, 600])
def test_an_outlier_leaves_no_trace(n, axis, rng, check):
    column = rng.random(4000, "f4")
    column[[700, 1500, 2300, 3100]] = 1e30, np.inf, np.nan, -np.inf
    stages = ("movsum", "movmin", "movmax")
    check("{" + ", ".join(f"{s}: {s}({n}, {axis})" for s in stages) + "}", along(axis, column))


# Round the lengths where a sum is made in another way, for vectors of 4, 8 and 16 values.
@pytest.mark.parametrize(
    "n", [27, 28, 55, 56, 111, 112, 255, 256, 515, 516, 1031, 1032, 2063, 2064]
)
def test_a_moving_sum_takes_each_term_once(n, rng, result):
    for type, shape in ("i2", (2, 9001)), ("f4", (2, 9001)), ("i2", (40, n + 9)):
        values = rng.integers(-2000, 2000, shape).astype(type)
        want = np.lib.stride_tricks.sliding_window_view(values, n, 1).sum(2)
        assert_array_equal(result(f"movsum({n}, samples)", values), want)


# A window down long records is kept in halves, which are summed in another way from 129 terms on.
@pytest.mark.parametrize("n", [2, 3, 4, 5, 256, 257, 258, 259])
def test_a_moving_sum_takes_each_record_once(n, rng, result):
    for type in ("i2", "f4"):
        values = rng.integers(-2000, 2000, (3 * n + 9, 70)).astype(type)
        want = np.lib.stride_tricks.sliding_window_view(values, n, 0).sum(2)
        assert_array_equal(result(f"movsum({n}, records)", values), want)


@pytest.mark.parametrize("n", [200, 257, 258, 400])
def test_a_moving_sum_keeps_terms_that_each_would_round_away(n, result):
    values = np.full((1200, 70), 2.0**-24, "f4")
    values[np.arange(70) * 7 + 400, np.arange(70)] = 1
    want = np.lib.stride_tricks.sliding_window_view(values.astype("f8"), n, 0).sum(2)
    assert_allclose(result(f"movsum({n}, records)", values), want, 1e-5)


@pytest.mark.parametrize("axis", [*AXES, ""])
def test_the_first_of_equals_and_the_first_nan_win(axis, rng, check):
    values = rng.integers(0, 2, (600, 2, 700)).astype("f4")
    values[:, 1][rng.random((600, 700)) < 0.003] = np.nan
    text = f"{{ a: argmax({axis}), b: argmin({axis}), c: max({axis}), d: min({axis}) }}"
    check(text, values, ways=[(), ("--chunk", 37)])


def test_a_run_repeats_bit_for_bit(rng, result):
    values = rng.standard_normal((900, 2000), "f4")
    for text in ("sum", "std(records)", "movsum(99, records)"):
        assert result(text, values).tobytes() == result(text, values).tobytes()


@pytest.mark.parametrize(
    "text", ["abs | accumulate(3, mean)", "gaussian(2, samples) | max(records)", "abs | sum | db"]
)
def test_the_bounds_catch_a_small_error(text, rng):
    expected = expect(text, rng.uniform(1, 2, (30, 30)).astype("f4"), {})[""]
    right = expected.flow.data.squeeze(tuple(expected.flow.gone))
    assert expected.fault(right) is None
    assert expected.fault(right * np.float32(1.0001))


def test_exp_of_f64_over_its_whole_range(rng, result):
    ends = [
        0,
        -0.0,
        1e-300,
        709.78,
        709.79,
        -708.5,
        -745.1,
        -745.2,
        1e9,
        -1e9,
        np.inf,
        -np.inf,
        np.nan,
    ]
    x = np.concatenate([rng.uniform(-750, 712, 50000), rng.normal(size=5000), ends])
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(result("exp", x), np.exp(x), 1e-15, 5e-324)


def test_phase_of_cf32_at_any_size(rng, result):
    ends = [0.0, -0.0, 1e-44, 1e-38, 1, -1, 3e38, -3e38, np.inf, -np.inf, np.nan]
    special = np.array([complex(re, im) for re in ends for im in ends])
    turns = np.exp(2j * np.pi * rng.random(20000)) * 10 ** rng.uniform(-37, 38, 20000)
    x = np.concatenate([special, turns]).astype(np.complex64)
    found, expected = result("phase", x), np.angle(x.astype(np.complex128))
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-44)
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all()


def test_phase_of_cf64_all_round_and_on_the_axes(rng, result):
    parts = np.array([0, 5e-324, 1e-200, 1, 1e200, np.inf, np.nan])
    parts = np.concatenate([parts, -parts])
    pairs = np.stack(np.meshgrid(parts, parts), -1).reshape(-1, 2)
    x = np.concatenate([rng.normal(size=(50000, 2)), pairs]).view("c16")[:, 0]
    found, expected = result("phase", x), np.angle(x)
    np.testing.assert_allclose(found, expected, 2e-15, 5e-324)
    is_number = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(found[is_number]), np.signbit(expected[is_number]))
