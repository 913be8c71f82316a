"""Spectra agree with SciPy's own functions, and not just with the oracle's reading of them."""

import numpy as np
import pytest
from scipy import signal

TOLERANCES = {"f4": 2e-6, "c8": 2e-6, "f8": 1e-14, "c16": 1e-14}


def noise(rng, type, *shape):
    real, imaginary = rng.standard_normal((2, *shape))
    return (real + 1j * imaginary if type[0] == "c" else real).astype(type)


def assert_near(got, want, type, transforms=1):
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= transforms * TOLERANCES[type] * np.linalg.norm(want)


def wide(x):
    return x * np.float64(1)


def centred(spectra, type):
    return np.fft.fftshift(spectra, -1) if type[0] == "c" else spectra


@pytest.mark.parametrize(
    ("type", "n", "window"),
    [
        ("f4", 256, "hann"),
        ("c8", 100, "flattop"),
        ("f8", 101, "blackmanharris"),
        ("c16", 15, "hamming"),
    ],
)
def test_welch(type, n, window, rng, result):
    x = noise(rng, type, 20011)
    _, want = signal.welch(
        wide(x), window=window, nperseg=n, detrend=False, return_onesided=type[0] != "c"
    )
    got = result(f"psd({n}, samples, window={window}) | mean(records)", x)
    assert_near(got, centred(want, type), type, 2)


@pytest.mark.parametrize(("type", "n", "step"), [("f4", 64, 10), ("c8", 45, 45), ("f8", 30, 29)])
def test_spectrogram_along_records(type, n, step, rng, result):
    x = noise(rng, type, 1000, 3)
    *_, want = signal.spectrogram(
        wide(x).T, 1, "blackman", n, n - step, detrend=False, return_onesided=type[0] != "c"
    )
    got = result(f"psd({n}, records, {step}, blackman)", x, "--chunk", 37)
    assert_near(got, centred(want.transpose(2, 0, 1), type), type, 2)


@pytest.mark.parametrize(
    ("type", "shape", "axis"),
    [("f4", (3, 1000), 1), ("f8", (3, 251), 1), ("f4", (135, 4), 0), ("f8", (2, 1), 1)],
)
def test_hilbert(type, shape, axis, rng, result):
    x = noise(rng, type, *shape)
    got = result(f"hilbert({('records', 'samples')[axis]})", x)
    assert_near(got, signal.hilbert(wide(x), axis=axis), type)


@pytest.mark.parametrize("method", ["direct", "fft"])
def test_complex_taps(method, rng, result, tmp_path):
    x, taps = noise(rng, "c8", 2, 9000), noise(rng, "c8", 301)
    np.save(tmp_path / "taps.npy", taps)
    got = result(f"fir(@h, samples, zero, method={method})", x, "--array", "h=taps.npy")
    assert_near(got, signal.convolve(wide(x), wide(taps)[None], "same"), "c8")


@pytest.mark.parametrize("axis", ["records", "samples"])
def test_one_tap_is_a_gain(axis, rng, result):
    x = noise(rng, "f4", 3, 700)
    assert_near(result(f"fir([2], {axis}, method=fft)", x), 2 * x, "f4")


def test_a_nan_spreads_no_further_than_promised_through_a_filter_by_transforms(rng, result):
    x = noise(rng, "f4", 2, 40000)
    x[0, 20000] = np.nan
    got = result("fir([1, 2, 3], samples, zero, method=fft)", x)
    rows, places = np.nonzero(np.isnan(got))
    assert not rows.any() and abs(places - 20000).max() <= 8192
    assert {19999, 20000, 20001} <= set(places)
