"""Transforms, frames and mixing against NumPy and SciPy: whole, on Dask and on xarray."""

from functools import partial

import numpy as np
import pytest
import sweepmill
from numpy.fft import fft, fftshift, ifft, irfft, rfft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
xr = pytest.importorskip("xarray")

pytestmark = pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")

RECORDS, SAMPLES = 47, 60
VECTORS = {
    "taps": np.exp(0.7j * np.arange(5)) * [1, 2, 4, 3, 1],
    "gains": np.linspace(1, 2, SAMPLES),
    "scattered": np.array([59, 0.25, -3, 30, 7.5, 99]),
    "finer": np.arange(0, 59, 0.4),
    "nearby": np.arange(50) + 0.5,
}


def in_blocks(transform, x, n):
    return np.concatenate([transform(x[i : i + n], axis=0) for i in range(0, len(x) - n + 1, n)])


def frames_down(x, n, step):
    return sliding_window_view(x, n, 0)[::step]


def frames_across(x, n, step):
    frames = sliding_window_view(x, n, -1)[..., ::step, :]
    return frames if x.ndim == 1 else np.moveaxis(frames, -2, 1).reshape(-1, *x.shape[1:-1], n)


def density(x, n, step, axis=-1):
    """Frames come first, and frequencies last."""
    is_real = np.isrealobj(x)
    moved = np.moveaxis(x, axis, -1)
    *_, found = signal.spectrogram(moved, 1, "hann", n, n - step, None, False, is_real)
    return np.moveaxis(found if is_real else fftshift(found, -2), -1, 0)


def tone(frequency, length):
    return np.exp(2j * np.pi * frequency * np.arange(length))


def interpolated(x, name):
    return np.apply_along_axis(partial(np.interp, VECTORS[name], np.arange(SAMPLES)), -1, x)


def filtered(x, axis, mode):
    taps = VECTORS["taps"]
    parts = [ndimage.convolve1d(x, part, axis, mode=mode) for part in (taps.real, taps.imag)]
    return parts[0] + 1j * parts[1]


def assert_near(result, expected):
    assert result.shape == expected.shape
    assert_allclose(result, expected, 0, 1e-5 * abs(expected).max())


def check_whole_and_chunked(text, x, expected, chunkings, device):
    assert_near(sweepmill.run(text, x, arrays=VECTORS, device=device), expected)
    for chunks in chunkings:
        lazy = sweepmill.run(text, da.from_array(x, chunks), arrays=VECTORS, device=device)
        result = lazy.compute(scheduler="synchronous")
        assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
        assert_near(np.asarray(result), expected)


OF_RECORDS = {
    "fft(samples, center=true)": lambda x: fftshift(fft(x), -1),
    "rfft(samples, 67) | power | mean(records)": lambda x: (abs(rfft(x, 67)) ** 2).mean(0),
    "rfft(samples, window=@gains) | irfft(samples)": lambda x: x * VECTORS["gains"],
    "ifft(samples, 32) | crop(3, 9, samples)": lambda x: ifft(x, 32)[..., 3:9],
    "irfft(samples, 25)": lambda x: irfft(x, 25),
    "hilbert(samples) | abs": lambda x: abs(signal.hilbert(x)),
    "fft(records, 8)": lambda x: in_blocks(fft, x, 8),
    "rfft(records, 11) | abs | max(samples)": lambda x: abs(in_blocks(rfft, x, 11)).max(-1),
    "multiply(@gains) | ifft(records)": lambda x: ifft(x * VECTORS["gains"], axis=0),
    "hilbert(records)": lambda x: signal.hilbert(x, axis=0),
    "frame(16, samples, 5)": lambda x: frames_across(x, 16, 5),
    "crop(2, 50, samples) | frame(7, samples) | accumulate(2)": lambda x: (
        frames_across(x[..., 2:50], 7, 7)[0::2] + frames_across(x[..., 2:50], 7, 7)[1::2]
    ),
    "psd(16, samples) | mean(records)": lambda x: density(x, 16, 8).mean((0, 1)),
    "mix(0.123, samples) | sum(records)": lambda x: (x * tone(0.123, SAMPLES)).sum(0),
    "mix(-0.3, records)": lambda x: (x.T * tone(-0.3, RECORDS)).T,
    "crop(5, 45, records) | mix(0.1, records) | cycle(4, sum)": lambda x: (
        (x[5:45].T * tone(0.1, 40)).T.reshape(10, 4, *x.shape[1:]).sum(0)
    ),
    "interp(@scattered)": lambda x: interpolated(x, "scattered"),
    "interp(@finer)": lambda x: interpolated(x, "finer"),
    "interp(@nearby)": lambda x: interpolated(x, "nearby"),
    "interp([0, 1, 2])": lambda x: x[..., :3],
    "fir(@taps, samples, reflect)": lambda x: filtered(x, -1, "reflect"),
    "fir(@taps, samples, mirror, method=fft)": lambda x: filtered(x, -1, "mirror"),
    "fir(@taps, samples, valid, 3, fft)": lambda x: filtered(x, -1, "wrap")[..., 2:-2:3],
    "fir(@taps, records, zero, 2, fft)": lambda x: filtered(x, 0, "constant")[::2],
}


@pytest.mark.parametrize("text", OF_RECORDS)
@pytest.mark.parametrize("channels", [(), (3,)])
def test_records_in_any_chunks(text, channels, rng, device):
    x = rng.integers(-999, 999, (RECORDS, *channels, SAMPLES), "i2")
    chunkings = [(20, 2, 13)] if channels else [(3, -1), ((30, 0, 1, 16), 7)]
    check_whole_and_chunked(text, x, OF_RECORDS[text](x.astype(float)), chunkings, device)


DOWN_RECORDS = {
    "frame(8, records, 3)": lambda x: frames_down(x, 8, 3),
    "frame(4, records, 9) | mean(channels)": lambda x: frames_down(x, 4, 9).mean(1),
    "diff(samples) | psd(10, records)": lambda x: density(np.diff(x), 10, 5, 0),
    "multiply(@gains) | psd(11, records, 2) | max(samples)": lambda x: density(
        x * VECTORS["gains"], 11, 2, 0
    ).max(-1),
    "x - mean(records) | psd(8, records) | mean(records)": lambda x: density(
        x - x.mean(0), 8, 4, 0
    ).mean(0),
    "crop(9, 10, samples) | frame(5, records)": lambda x: frames_down(x[:, 9], 5, 5),
}


@pytest.mark.parametrize("text", DOWN_RECORDS)
def test_frames_along_records_make_channels_of_samples(text, rng, device):
    x = rng.integers(-999, 999, (RECORDS, SAMPLES), "i2")
    expected = DOWN_RECORDS[text](x.astype(float))
    check_whole_and_chunked(text, x, expected, [(3, -1), ((30, 0, 1, 16), 7)], device)


OF_ONE_RECORD = {
    "psd(64, samples)": lambda x: density(x, 64, 32),
    "mix(0.01, samples) | psd(50, samples, 7) | mean(records)": lambda x: density(
        x * tone(0.01, len(x)), 50, 7
    ).mean(0),
    "frame(100, samples) | real | max(samples)": lambda x: x[:3000].real.reshape(-1, 100).max(1),
    "x - mean | frame(100, samples)": lambda x: (x - x.mean())[:3000].reshape(-1, 100),
    "fft(samples)": fft,
    "fir(@taps, samples, method=fft)": lambda x: np.convolve(x, VECTORS["taps"], "valid"),
}


@pytest.mark.parametrize("text", OF_ONE_RECORD)
def test_one_record_in_any_chunks(text, rng, device):
    x = rng.standard_normal(2 * 3011).view(complex)
    check_whole_and_chunked(text, x, OF_ONE_RECORD[text](x), [333], device)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(20_001,), (1, 20_001)])
def test_no_task_gathers_a_long_record_for_its_frames(shape, rng, monkeypatch):
    tiles, run = [], sweepmill._tasks._run
    monkeypatch.setattr(sweepmill._tasks, "_run", lambda *a: tiles.append(a[2][0].size) or run(*a))
    x = rng.standard_normal(shape)
    text = "{ welch: psd(64, samples) | mean(records), steps: diff(samples), top: max(samples) }"
    (results,) = dask.compute(sweepmill.run(text, da.from_array(x, 2000)), scheduler="synchronous")
    assert max(tiles) < 2100
    assert_near(results["welch"], signal.welch(x.ravel(), nperseg=64, detrend=False)[1])
    assert_array_equal(results["steps"], np.diff(x), strict=True)
    assert_array_equal(results["top"], x.max(-1), strict=True)


def test_more_positions_than_samples_when_parts_are_divided(records):
    with dask.config.set({"array.chunk-size": "10B"}):
        lazy = sweepmill.interp(da.from_array(records[:, :1], 4), np.arange(9.0))
    assert_array_equal(lazy.compute(scheduler="synchronous"), records[:, :1].repeat(9, 1))


def test_parts_end_where_blocks_do():
    lazy = sweepmill.rfft(da.ones((40, 4), chunks=(10, 4)), "records", 8)
    assert lazy.chunks[0] == (10, 5, 5, 5)


def test_explain_counts_the_samples_that_become_channels(records):
    assert "reads 2.4 kB of the input" in sweepmill.explain("psd(8, records)", records)


def test_a_window_is_a_name_or_a_vector(records, device):
    window = signal.get_window("flattop", 50)
    for given in "flattop", window, list(window):
        assert_near(sweepmill.fft(records, 1, window=given, device=device), fft(records * window))
    plain = sweepmill.psd(records, 50, 1, window=None, device=device)
    assert_near(plain, signal.periodogram(records.astype(float), detrend=False)[1])
    with pytest.raises(TypeError, match="get_window"):
        sweepmill.fft(records, 1, window=("kaiser", 8))


def test_a_missing_value_spoils_only_its_own_transform(records, device):
    holed = np.ma.masked_array(records)
    holed[3, 7] = np.ma.masked
    spectra = sweepmill.rfft(holed, "samples", device=device)
    assert spectra.mask.any(1).nonzero()[0].tolist() == [3]
    assert_near(np.delete(spectra.data, 3, 0), np.delete(rfft(records), 3, 0))


def test_a_stream_drops_the_frames_that_a_gap_cuts(records, device):
    with sweepmill.Stream("frame(4, records, 2)", dtype="i16", samples=50, device=device) as stream:
        stream.push(records[:9])
        stream.gap(2)
        stream.push(records[11:])
        stream.finish()
        found = {b.first + i: one for b in stream.results() for i, one in enumerate(b.values)}
    assert list(found) == [0, 1, 2, 6, 7, 8, 9, 10]
    assert_array_equal(list(found.values()), frames_down(records, 4, 2)[list(found)])


@pytest.fixture
def strain(records):
    coordinates = {"time": 0.5 * np.arange(24), "distance": 10 + 2 * np.arange(50)}
    return xr.DataArray(records, coordinates, ("time", "distance"))


@pytest.mark.parametrize(
    ("text", "dimensions"),
    [
        ("rfft(samples) | power | db", ("time", "frequency")),
        ("fft(samples, 53) | crop(0, 1, samples)", ("time", "frequency")),
        ("cast(f64) | fft(records, 11)", ("frequency", "distance")),
        ("fft(samples) | fft(records)", ("frequency", "frequency_")),
        ("fft(samples) | ifft(samples)", ("time", "samples")),
        ("ifft(samples, 53)", ("time", "samples")),
        ("hilbert(samples) | mix(0.1, records)", ("time", "distance")),
        ("fir([1, 2, 1], samples, method=fft)", ("time", "distance")),
        ("interp([0.5, 3])", ("time", "distance")),
        ("interp([0.5, 3, 4])", ("time", "samples")),
        ("frame(10, samples)", ("frame", "samples")),
        ("psd(10, samples)", ("frame", "frequency")),
        ("psd(8, records)", ("time", "distance", "frequency")),
        ("psd(8, records) | mean(records)", ("distance", "frequency")),
    ],
)
def test_dimensions(text, dimensions, strain):
    result = sweepmill.run(text, strain)
    assert result.dims == dimensions
    is_labelled = text == "frame(10, samples)"
    assert set(result.coords) == set(dimensions) - {"frame", None if is_labelled else "samples"}
    assert_array_equal(result, sweepmill.run(text, strain.data))
    lazy = sweepmill.run(text, strain.chunk(9))
    xr.testing.assert_allclose(lazy.compute(scheduler="synchronous"), result, atol=0.01)


def test_frames_lie_at_their_centres(strain):
    result = sweepmill.run("diff(samples) | psd(8, records) | crop(2, 5, channels)", strain)
    assert_array_equal(result.time, [2, 4, 6, 8, 10])
    assert_array_equal(result.distance, [15, 17, 19])
    of_one_place = sweepmill.psd(strain[:, 0], 8, "time")
    assert of_one_place.dims == ("time", "frequency")
    assert_array_equal(of_one_place.time, result.time)


def test_dimensions_in_another_order(strain):
    named = strain.rename(time="records", distance="samples")
    result = sweepmill.psd(named.T, 8, "records")
    assert result.dims == ("frequency", "samples", "records")
    xr.testing.assert_identical(result.T, sweepmill.psd(named, 8, "records"))
