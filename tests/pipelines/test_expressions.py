"""Formulas and the stages that came with them, against values worked out by hand."""

import numpy as np
import oracle
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[1, 2, 6], [4, -4, 0]], "i2")
CHANNELS = np.array([[[1, 9], [5, 9], [3, 0]]], "u1")
IQ = np.array([[1 + 2j, 3j]], "c8")
BIG = 2**62 + 1

# A pipeline, its input, and the type and values of its result.
EXACT = [
    ("x", X, "i2", X),
    ("-x", X, "f4", [[-1, -2, -6], [-4, 4, 0]]),
    ("1 + x * 2 - 3", X, "f4", [[0, 2, 10], [6, -10, -2]]),
    ("(1 + x) * -(2 - 3)", X, "f4", [[2, 3, 7], [5, -3, 1]]),
    ("12 / x / 2", X, "f4", [[6, 3, 1], [1.5, -1.5, inf]]),
    ("x / x", X, "f4", [[1, 1, 1], [1, 1, nan]]),
    ("x - mean(samples)", X, "f4", [[-2, -1, 3], [4, -4, 0]]),
    ("x - min(records)", X, "f4", [[0, 6, 6], [3, 0, 0]]),
    ("x - max", X, "f4", [[-5, -4, 0], [-2, -10, -6]]),
    ("max(samples) + max(records)", X, "f4", [[10, 8, 12], [8, 6, 10]]),
    ("x - crop(1, 2, samples)", X, "f4", [[-1, 0, 4], [8, 0, 4]]),
    ("x * [1, 10, 100] + [1, 2, 3] / 2", X, "f4", [[1.5, 21, 601.5], [4.5, -39, 1.5]]),
    ("max(samples) * [1, -1]", X, "f4", [[6, -6], [4, -4]]),
    ("x + 1 | x * x - 1", X, "f4", [[3, 8, 48], [24, 8, 0]]),
    ("x - cast(f64)", X, "f8", 0 * X),
    ("x * 1", np.array([[2**24 + 1]], "i4"), "f8", [[2**24 + 1]]),
    ("x + 1 - x", np.array([[2**24]], "f4"), "f4", [[0]]),
    ("x + (16777217 - 16777216)", X, "f4", X + 1),
    ("scale(1/4, -(1 + 1))", X, "f4", [[-1.75, -1.5, -0.5], [-1, -3, -2]]),
    ("x < 2", X, "u1", [[1, 0, 0], [0, 1, 1]]),
    ("x <= 2", X, "u1", [[1, 1, 0], [0, 1, 1]]),
    ("2 < x", X, "u1", [[0, 0, 1], [1, 0, 0]]),
    ("2 <= x", X, "u1", [[0, 1, 1], [1, 0, 0]]),
    ("x >= mean(samples) - 1", X, "u1", [[0, 1, 1], [1, 0, 1]]),
    ("(x >= 0) + (x < 0)", np.array([[nan, 1, -inf]], "f4"), "f4", [[0, 1, 1]]),
    ("x * conj", IQ, "c8", [[5, 9]]),
    ("1 - x + real", IQ, "c8", [[1 - 2j, 1 - 3j]]),
    ("x / x", np.array([[3e30 + 3e30j, 1e-30j]], "c8"), "c8", [[1, 1]]),
    ("conj", IQ, "c8", [[1 - 2j, -3j]]),
    ("conj", X, "f4", X),
    ("exp", np.array([[0, -inf, inf, nan, 1e4]], "f4"), "f4", [[1, 0, inf, nan, inf]]),
    ("log", np.array([[1, 0, -1, inf, nan]]), "f8", [[0, -inf, nan, inf, nan]]),
    ("clip(-0.5, 2.5)", X, "i2", [[1, 2, 2], [2, 0, 0]]),
    ("clip(-1e9, inf)", X, "i2", X),
    (f"clip(0, {BIG})", np.array([[BIG + 1, -1]]), "i8", [[BIG, 0]]),
    ("clip(0, 1.5)", np.array([[nan, -inf, 1, inf]], "f4"), "f4", [[nan, 0, 1, 1.5]]),
    ("shift(0, samples)", X, "i2", X),
    ("shift(1, samples)", X, "i2", [[0, 1, 2], [0, 4, -4]]),
    ("shift(-1, samples, nearest)", X, "i2", [[2, 6, 6], [-4, 0, 0]]),
    ("shift(-1, records)", X, "i2", [[4, -4, 0], [0, 0, 0]]),
    ("shift(99, records, nearest)", X, "i2", [[1, 2, 6], [1, 2, 6]]),
    ("shift(1e30, samples)", X, "i2", 0 * X),
    ("shift(0.25, samples)", X, "f4", [[0.75, 1.75, 5], [3, -2, -1]]),
    ("shift(-0.5, records, nearest)", X, "f4", [[2.5, -1, 3], [4, -4, 0]]),
    ("shift([1, 0, -0.5], records)", X, "f4", [[0, 2, 3], [1, -4, 0]]),
    ("shift([0, 0.5], records)", np.array([[1, 2], [nan, 4]]), "f8", [[1, 1], [nan, 3]]),
    ("shift(1 - argmax(samples), samples)", X, "f4", [[2, 6, 0], [0, 4, -4]]),
    ("shift(-crossing(4), samples)", X, "f4", [[4, 3, 0], [nan, nan, nan]]),
    ("shift(argmax(samples), samples)", np.array([[1, nan, 3]]), "f8", [[0, 1, nan]]),
    ("diff(samples)", X, "i4", [[1, 4], [-8, 4]]),
    ("diff(records)", X, "i4", [[3, -6, -6]]),
    ("diff(records) | diff(records)", X, "i8", np.zeros((0, 3))),
    ("diff(samples)", np.array([[2**32 - 1, 0]], "u4"), "i8", [[1 - 2**32]]),
    ("diff(samples)", IQ, "c8", [[-1 + 1j]]),
    ("crossing(3)", X, "f4", [1.25, nan]),
    ("crossing(0)", X, "f4", [nan, 2]),
    ("crossing(1.5)", X, "f4", [0.5, nan]),
    ("crossing(1)", np.array([[2, 0, nan, 2, 0, 4, 0, 2]]), "f8", [4.25]),
    ("histogram2(x, max(samples), 2, 0, [4, 10])", X, "i8", [[1, 1], [1, 1]]),
    ("histogram2(real, imag, [1, 3], 0, 3)", IQ, "i8", [[0, 0, 2]]),
    ("histogram2(x, x, [2, 1], 0, 8)", CHANNELS, "i8", [[[1], [0], [2]], [[0], [1], [0]]]),
    ("sum(channels)", CHANNELS, "i8", [[9, 18]]),
    ("argmax(channels)", CHANNELS, "i8", [[1, 0]]),
    ("x - mean(channels)", CHANNELS, "f4", [[[-2, 3], [2, 3], [0, -6]]]),
    ("crop(1, inf, channels) - crop(0, 1, channels)", CHANNELS, "f4", [[[4, 0], [2, -9]]]),
    ("crop(1, inf, records)", X, "i2", [[4, -4, 0]]),
    ("movsum(2, samples, zero, align=end)", X, "i4", [[1, 3, 8], [4, 0, -4]]),
    ("movsum(3, records, nearest, align=end)", X, "i4", [[3, 6, 18], [6, 0, 12]]),
    ("movmax(2, samples, align=end)", X, "i2", [[2, 6], [4, 0]]),
    ("movsum(2, samples, wrap)", X, "i4", [[7, 3, 8], [4, 0, -4]]),
    ("movsum(7, samples, wrap)", X, "i4", [[19, 20, 24], [4, -4, 0]]),
    ("fir([1, 0, 0], samples, wrap)", X, "f4", [[2, 6, 1], [-4, 0, 4]]),
]


@pytest.mark.parametrize(("text", "values", "type", "want"), EXACT, ids=[row[0] for row in EXACT])
def test_exact_results(text, values, type, want, result):
    want = np.array(want, type)
    assert_array_equal(result(text, values), want, strict=True)
    assert_array_equal(oracle.run(text, values), want, strict=True)


@pytest.mark.parametrize(("type", "tolerance"), [("f4", 1e-6), ("f8", 1e-14)])
def test_exp_and_log_over_their_range(type, tolerance, result):
    limits = np.finfo(type)
    exponents = np.linspace(np.log(limits.tiny) + 1, np.log(limits.max) - 1, 999, dtype=type)
    assert_allclose(result("exp", exponents), np.exp(exponents.astype("g")), tolerance)
    values = np.exp(exponents)
    assert_allclose(result("log", values), np.log(values.astype("g")), tolerance)
    turns = (exponents / 50 + 1j * exponents).astype(np.result_type(type, "c8"))
    assert_allclose(result("exp", turns), np.exp(turns.astype("G")), tolerance)


def test_decimate_keeps_a_level_with_an_edge_that_does(result):
    assert_allclose(result("decimate(4, samples, reflect)", np.ones((2, 30))), np.ones((2, 8)))
    assert result("decimate(4, samples)", np.ones((2, 30)))[0, 0] < 0.7


def test_pulses_are_aligned_on_their_edges(rng, result):
    delays = rng.uniform(10, 40, (50, 1))
    ramps = np.clip(np.arange(80) - delays, 0, 20) * rng.uniform(1, 9, (50, 1))
    got = result("x / max(samples) | shift(30 - crossing(0.5), samples) | mean(records)", ramps)
    assert_allclose(got[22:39], np.arange(2, 19) / 20)


def test_a_pipe_may_end_before_one_side_has_its_records(command):
    words = ["crop(0, 2, records) - crop(3, 5, records)", "-", "--type", "u8", "--samples", 1]
    assert command("run", *words, input="abcdef").stdout.split() == ["-3", "-3"]
    assert "ended too early" in command("run", *words, input="abcd", status=1).stderr


@pytest.mark.parametrize("options", [(), ("--unfused",)])
def test_cropped_sides_may_come_at_different_rates_on_a_pipe(options, command):
    sides = (
        f"({rate} | crop(0, 3, records) | movmax(2, records))"
        for rate in ("accumulate(3, max)", "x")
    )
    words = [" - ".join(sides), "-", "--type", "u8", "--samples", 1, "--chunk", 1, *options]
    assert command("run", *words, input="abcdefghijkl").stdout.split() == ["4", "6"]


def test_pairs_outside_the_grid_are_reported(command, tmp_path):
    np.save(tmp_path / "in.npy", X)
    done = command("run", "histogram2(x, max(samples), 2, 0, 5)", "in.npy")
    assert "4 values" in done.stderr


def test_logarithms_of_f64_keep_their_last_digits(result):
    powers = np.arange(-22, 23)
    tens = np.array([float(f"1e{power}") for power in powers])
    np.testing.assert_array_equal(result("db", tens[powers >= 0]), 10 * powers[powers >= 0])
    limits = np.finfo("f8")
    ends = [limits.smallest_subnormal, limits.tiny / 3, limits.tiny, limits.max]
    values = np.concatenate([tens, ends, np.linspace(0.5, 2, 999), 1 + tens[7:22], 1 - tens[7:22]])
    assert_allclose(result("log", values), np.log(values), 1e-15)
    assert_allclose(result("db", values), 10 * np.log10(values), 1e-15)
