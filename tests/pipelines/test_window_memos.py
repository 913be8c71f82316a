"""Windows along records in blocks far shorter than the window, where jobs hand on a memo."""

import numpy as np
import pytest
from recordings import Recording, random_values
from test_channels import interleaved


def in_chunks(*chunks):
    return [("--chunk", chunk, "--threads", 3) for chunk in chunks]


# A GPU has a memo for windows of over 512, and begins it afresh after twice their length.
@pytest.mark.parametrize(
    ("text", "type", "samples", "chunk"),
    [
        ("movmean(601, records, reflect)", "f32", 70, 16),
        ("movsum(520, records, mirror, align=end)", "i16", 65, 37),
        ("movmin(515, records, nearest) | x * 2", "f64", 33, 29),
        ("movmax(513, records)", "u8", 260, 51),
        ("power | movmean(530, records, zero, align=end) | max(samples)", "cf32", 64, 43),
        ("movmean(600, records)", "cf64", 16, 500),
        ("movmean(700, records, zero)", "i32", 9, 23),
    ],
)
def test_each_result_is_of_its_own_window(text, type, samples, chunk, rng, check):
    values = random_values(rng, type, (1900, samples))
    if "movmin" in text or "movmax" in text:  # extremes of noise alone would never change
        slow = 100 * np.sin(np.arange(len(values)) / 200)[:, None]
        values = (120 + slow + rng.integers(0, 20, values.shape)).astype(values.dtype)
    check(text, values, ways=in_chunks(chunk))


@pytest.mark.parametrize("channels", [3, 40])
@pytest.mark.parametrize("alternate", [False, True])
def test_channels(channels, alternate, rng, check):
    values = random_values(rng, "f32", (150, channels, 70))
    check(
        "movmean(35, records, mirror) | { a: x, b: sum(samples), c: max(records) }",
        interleaved("f32", values) if alternate else values,
        ways=in_chunks(1, 7),
    )


def test_a_block_may_be_shorter_than_a_tile(rng, result):
    values = rng.integers(0, 99, (620, 1024), np.int32)
    expected = [values[first : first + 603].sum(0) for first in range(18)]
    np.testing.assert_array_equal(result("movsum(603, records)", values, "--chunk", 3), expected)


def test_threads_share_the_columns(rng, check):
    check("movsum(33, records)", random_values(rng, "f32", (70, 40000)), ways=in_chunks(20))


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max"])
def test_missing_values(name, rng, check):
    values = rng.integers(0, 999, (200, 70), np.int16)
    values[rng.random(values.shape) < 0.2] = values[60:120, :9] = -1
    recording = Recording(values, ["in.npy", "--nodata=-1"], nodata=-1)
    check(f"mov{name}(41, records, reflect)", recording, ways=in_chunks(5))


@pytest.mark.parametrize("name", ["mean", "max"])
@pytest.mark.parametrize(("type", "tolerance"), [("f4", 1e-5), ("f8", 1e-12)])
def test_odd_values_leave_no_trace(name, type, tolerance, result):
    n, huge = 520, np.finfo(type).max
    values = np.full((2400, 64), 0.1, type)
    values[600], values[1300:1302] = np.nan, huge
    expected = np.full((len(values) - n + 1, 64), values[0], "f8")
    expected[600 - n + 1 : 601] = np.nan
    expected[1301 - n : 1302] = huge if name == "max" else huge / n * 2
    expected[[1301 - n, 1301]] = huge if name == "max" else huge / n
    found = result(f"mov{name}({n}, records)", values, "--chunk", 50)
    np.testing.assert_allclose(found, expected, tolerance)
