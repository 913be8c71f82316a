"""Windows of many tiles along one sequence. They are too long for the oracle, which takes each
window apart, so whole numbers are held against running sums and SciPy's filters."""

import numpy as np
import pytest
from scipy import ndimage

PADDING = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "zero": "constant",
    "wrap": "wrap",
}


def padded(values, n, edge):
    """Along the first axis."""
    if edge == "valid":
        return values
    return np.pad(values, [(n // 2, n - 1 - n // 2), (0, 0)], PADDING[edge])


def sums(values, n):
    running = np.cumsum(np.pad(values, [(1, 0), (0, 0)]), 0, np.result_type(values, np.int64))
    return running[n:] - running[:-n]


@pytest.mark.parametrize(
    ("type", "shape", "axis", "n", "edge"),
    [
        ("f4", (90001, 2), "samples", 20001, "reflect"),
        ("f4", (9000, 5), "samples", 1537, "mirror"),
        ("f8", (1100, 7), "samples", 1000, "valid"),
        ("i2", (700, 40), "records", 49, "zero"),
        ("f4", (30000, 1), "samples", 8193, "valid"),
        ("f8", (9000, 3), "samples", 8000, "wrap"),
        ("u1", (70000, 1), "samples", 40000, "zero"),
        ("i2", (300000, 1), "records", 100003, "mirror"),
        ("f8", (20000, 3), "records", 3001, "nearest"),
        ("i4", (5000, 31), "records", 601, "zero"),
        ("f4", (1500, 60), "records", 1301, "reflect"),
    ],
)
def test_each_result_is_of_its_own_window(type, shape, axis, n, edge, rng, result):
    # Extremes of noise alone would be the same in every window.
    slow = 100 * np.sin(np.arange(shape[0]) * 2.5 / n)[:, None]
    values = (120 + slow + rng.integers(0, 20, shape)).astype("i4").astype(type)
    terms = padded(values, n, edge)
    inside = slice(n // 2, len(terms) - (n - 1 - n // 2))
    expected = {
        "sum": sums(terms, n),
        "mean": sums(terms, n) / n,
        "min": ndimage.minimum_filter1d(terms, n, 0)[inside],
        "max": ndimage.maximum_filter1d(terms, n, 0)[inside],
    }
    turn = np.transpose if axis == "samples" else np.asarray
    for threads, (name, wanted) in enumerate(expected.items(), 1):
        text = f"mov{name}({n}, {axis}, {edge})"
        found = turn(result(text, np.ascontiguousarray(turn(values)), "--threads", threads))
        np.testing.assert_allclose(found, wanted, 1e-6 if name == "mean" else 0, err_msg=text)


@pytest.mark.parametrize("name", ["mean", "max"])
@pytest.mark.parametrize(("type", "tolerance"), [("f4", 1e-5), ("f8", 1e-12)])
def test_odd_values_leave_no_trace(name, type, tolerance, result):
    n, huge = 50000, np.finfo(type).max
    values = np.full(400000, 0.1, type)
    values[60000], values[200000:200002] = np.nan, huge
    expected = np.full(len(values) - n + 1, values[0], "f8")
    expected[60000 - n + 1 : 60001] = np.nan
    expected[200001 - n : 200002] = huge if name == "max" else huge / n * 2
    expected[[200001 - n, 200001]] = huge if name == "max" else huge / n
    np.testing.assert_allclose(result(f"mov{name}({n}, samples)", values), expected, tolerance)


def test_complex_values(rng, result):
    values = (rng.integers(0, 99, (20000, 2)) + 1j * rng.integers(0, 99, (20000, 2))).astype("c8")
    found = result("movsum(7001, records)", values)
    np.testing.assert_array_equal(found, sums(values, 7001))


@pytest.mark.parametrize(
    ("type", "taps", "options"),
    [("f4", 64, ""), ("i2", 301, ", reflect"), ("c16", 99, ", zero, 2")],
)
def test_long_filters_down_wide_records(type, taps, options, rng, check):
    values = rng.integers(-99, 99, (400, 300)).astype(type)
    check(f"fir(@t, records{options})", values, {"t": rng.random(taps)}, [(), ("--chunk", 90)])


# Narrow records of many widths, wide ones, and more taps than are summed without compensation.
@pytest.mark.parametrize(
    ("type", "shape", "axis", "taps"),
    [
        ("f4", (3, 9001), "samples", 255),
        ("c8", (40, 130), "samples", 49),
        ("f8", (2, 2700), "samples", 2300),
        ("i2", (3000, 3), "records", 131),
        ("f4", (900, 13), "records", 77),
        ("c16", (700, 6), "records", 48),
        ("u1", (2203, 67), "records", 2100),
    ],
)
def test_long_filters_make_several_results_at_once(type, shape, axis, taps, rng, check):
    values = rng.integers(0, 99, shape).astype(type)
    if values.dtype.kind == "f":
        values[-1, -1], values[0, 0] = np.nan, np.inf
    ways = [("--threads", 1), ("--threads", 3, "--chunk", 21)]
    check(f"fir(@t, {axis})", values, {"t": rng.random(taps) - 0.3}, ways)


def test_the_longest_filter_loses_no_accuracy(result, tmp_path):
    np.save(tmp_path / "t.npy", np.full(65536, 0.1, "f4"))
    found = result("fir(@t, samples)", np.full((1, 65600), 0.7, "f4"), "--array", "t=t.npy")
    np.testing.assert_allclose(found, 65536 * 0.1 * 0.7, 1e-5)


@pytest.mark.parametrize("terms", [5, 13, 16, 27, 28, 30, 57, 401])
def test_sums_of_f64_along_samples(terms, rng, check):
    values = rng.normal(size=(3, 2500))
    values[1, 700] = np.nan
    check(f"movsum({terms}, samples)", values)
