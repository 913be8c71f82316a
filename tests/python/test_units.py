"""Steps, units in arguments, and the axes of results."""

import datetime
import pickle

import numpy as np
import pytest
import scipy.signal
import sweepmill
from numpy.fft import fftfreq, fftshift, rfftfreq
from numpy.testing import assert_allclose, assert_array_equal
from sweepmill import Pipeline, Ruler

pytestmark = pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")

STEPS = {"records": "1kHz", "samples": "2m"}
TIMES, PLACES = np.arange(60) / 1000, 2.0 * np.arange(40)


@pytest.fixture
def x(rng):
    return rng.integers(-1000, 1000, (60, 40), np.int16)


@pytest.fixture
def xr():
    return pytest.importorskip("xarray")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("movmean(5.4ms, time, step=2e3us)", "movmean(5, records, step=2)"),
        ("movmedian(9.9m, distance)", "movmedian(5, samples)"),
        ("fir([1, 2], distance, step=400cm)", "fir([1, 2], samples, step=2)"),
        ("gaussian(3m, distance)", "gaussian(1.5, samples)"),
        ("decimate(2ms, time) | accumulate(0.01s)", "decimate(2, records) | accumulate(5)"),
        ("cycle(7ms)", "cycle(7)"),
        ("baseline(0, 10m)", "baseline(0, 5)"),
        ("shift(-3ms, time)", "shift(-3, records)"),
        ("shift(3m, distance)", "shift(1.5, samples)"),
        ("crop(3m, 0.009km, distance)", "crop(2, 5, samples)"),
        ("crop(7ms, inf, time) | crop(0s, 29ms, time)", "crop(7, 36, records)"),
        ("transpose | max(time)", "transpose | max(samples)"),
        ("x - mean(time) | max(distance)", "x - mean(records) | max(samples)"),
        ("mix(-125Hz, time)", "mix(-0.125, records)"),
        ("bandstop(20Hz, 0.1kHz, time)", "bandstop(0.02, 0.1, records)"),
        ("resize(30) | highpass(50Hz, time)", "resize(30) | highpass(0.1, records)"),
        ("lowpass(50/km, distance)", "lowpass(0.1, samples)"),
        ("frame(10ms, time, 5ms)", "frame(10, records, 5)"),
        ("psd(8m, distance)", "psd(4, samples) | 2 * x"),
        (
            "fft(time, 40ms, center=true) | crop(-50Hz, 51Hz, frequency)",
            "fft(records, 40, center=true) | crop(18, 23, records)",
        ),
        ("rfft(time) | crop(-1kHz, 50Hz, frequency)", "rfft(records) | crop(0, 3, records)"),
        (
            "fft(time) | crop(30, 60, records) | crop(-inf, -450Hz, frequency)",
            "fft(records) | crop(30, 33, records)",
        ),
        (
            "rfft(distance) | crop(0.1/m, 0.2/m, wavenumber)",
            "rfft(samples) | crop(8, 16, samples)",
        ),
    ],
)
def test_units_stand_for_indices(text, plain, x):
    assert_array_equal(sweepmill.run(text, x, steps=STEPS), sweepmill.run(plain, x), strict=True)


@pytest.mark.parametrize(
    ("text", "axis", "unit", "expected"),
    [
        ("crop(5, 50, time) | accumulate(3)", "records", "s", TIMES[6:50:3]),
        ("movmax(5, distance, step=2) | transpose", "records", "m", PLACES[2:-2:2]),
        ("mean(time) - diff(time)", "records", "s", TIMES[:-1] + 0.0005),
        ("hilbert(time)", "records", "s", TIMES),
        ("interp([1, 1.5, 2])", "samples", "m", [2, 3, 4]),
        ("interp([1, 1.5, 3])", "samples", "", [0, 1, 2]),
        ("frame(4, time)", "samples", "s", TIMES[:4]),
        ("frame(4, time)", "channels", "m", PLACES),
        ("frame(4, time, 7)", "records", "s", TIMES[:-3:7] + 0.0015),
        ("fft(time)", "records", "Hz", fftfreq(60, 0.001)),
        ("fft(time, 7)", "records", "Hz", np.tile(fftfreq(7, 0.001), 8)),
        ("fft(time, 7) | crop(3, 10, records)", "records", "Hz", np.roll(fftfreq(7, 0.001), -3)),
        ("fft(time, 11, center=true)", "records", "Hz", np.tile(fftshift(fftfreq(11, 0.001)), 5)),
        ("rfft(time, 20) | abs | cycle(11)", "records", "Hz", rfftfreq(20, 0.001)),
        ("fft(distance, 64) | abs | decimate(2, samples)", "samples", "1/m", fftfreq(64, 2)[::2]),
        ("rfft(distance) | irfft(samples, 80)", "samples", "m", np.arange(80)),
        ("fft(time, 20) | ifft(records, 20)", "records", "s", TIMES),
        ("histogram(4, -1, 3)", "samples", "", [-0.5, 0.5, 1.5, 2.5]),
        ("histogram2(x, -x, [2, 4], 0, 8) | max(second_bin)", "records", "", [2, 6]),
    ],
)  # fmt: skip
def test_rulers_follow_the_stages(text, axis, unit, expected, x):
    ruler = Pipeline(text, steps=STEPS).axes(x)[axis]
    assert ruler.unit == unit
    assert_allclose(ruler.values(), expected, 1e-13)


@pytest.mark.parametrize("n", [1, 2, 9, 60])
def test_frequencies_are_numpys_to_the_bit(n, x):
    axes = Pipeline(f"{{ a: fft(samples, {n}), b: fft(samples, {n}, center=true) }}").axes(x)
    assert_array_equal(axes["a"]["samples"].values(), fftfreq(n))
    assert_array_equal(axes["b"]["samples"].values(), fftshift(fftfreq(n)))


@pytest.mark.parametrize("step", ["4ms", "4mm", Ruler("Hz", 7, 0.004)])
def test_a_density_is_for_each_unit_of_its_frequencies(step, rng):
    signal = rng.normal(size=500)
    frequencies, expected = scipy.signal.welch(signal, 250, nperseg=50, detrend=False)
    pipeline = Pipeline("psd(50, samples) | mean(records)", steps={"samples": step})
    assert_allclose(pipeline(signal), expected, 1e-9)
    assert_allclose(pipeline.axes(signal)["samples"].values(), frequencies)


@pytest.mark.parametrize("is_complex", [False, True])
def test_psd_is_scipys_spectrogram(is_complex, rng):
    signal = rng.normal(size=500) + (1j * rng.normal(size=500) if is_complex else 0)
    f, t, expected = scipy.signal.spectrogram(
        signal, 48e3, "hann", 50, 25, detrend=False, return_onesided=not is_complex
    )
    if is_complex:
        f, expected = fftshift(f), fftshift(expected, 0)
    pipeline = Pipeline("psd(50, time)", steps={"samples": "48kHz"})
    assert_allclose(pipeline(signal), expected.T, 1e-9)
    assert_allclose(pipeline.axes(signal)["records"].values(), t)
    assert_allclose(pipeline.axes(signal)["samples"].values(), f)
    lazy = pytest.importorskip("dask.array").from_array(signal, 120)
    assert_allclose(pickle.loads(pickle.dumps(pipeline))(lazy), expected.T, 1e-9)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("movmean(5m, time)", "in seconds"),
        ("lowpass(5ms, time)", "in Hz"),
        ("lowpass(500Hz, time)", "below 500Hz"),
        ("accumulate(3) | lowpass(200Hz, time)", "below 166.667Hz"),
        ("bandpass(0.01, 20Hz, time)", "give both a unit"),
        ("crop(5, 20ms, time)", "give both a unit"),
        ("fft(time, center=true) | crop(0, 20Hz, frequency)", "give both a unit"),
        ("crop(-1ms, 5ms, time)", "counts from the first"),
        ("crop(1.2ms, 1.7ms, time)", "empty"),
        ("crop(1km, 2km, distance)", "from 0m to 78m"),
        ("fft(time) | crop(0Hz, 9Hz, frequency)", "center=true"),
        ("rfft(time, 10) | crop(0Hz, 9Hz, frequency)", "not one rising run"),
        ("movmean(0.4ms, time)", "0.4 steps of 1ms"),
        ("movmean(1e300Ts, time)", "inf steps"),
        ("movmean(2 * 4ms, time)", "whole argument"),
        ("movmean(4 ms, time)", "directly after"),
        ("movmean(4\N{MICRO SIGN}s, time)", "u for micro"),
        ("movmean(4msec, time)", "not a number"),
        ("x * 4ms", "whole argument"),
        ("scale(4ms)", "takes no unit"),
        ("fir(4ms, time)", r"\[1, 2, 1\]"),
        ("histogram2(x, x, 4ms, 0, 1)", "takes no unit"),
        ("frame(4, time) | max(time)", "records or the samples"),
        ("max(time) | max(time)", "removes"),
        ("max(frequency)", "transform first"),
        ("max(tme)", "did you mean 'time'"),
        ("histogram(9, 0, 1) | movmean(1s, bin)", "plain number"),
    ],
)
def test_mistakes_are_named(text, mentions, x):
    with pytest.raises(ValueError, match=mentions):
        sweepmill.run(text, x, steps=STEPS)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("movmean(1s, records)", "--step records="),
        ("max(distance)", "--step samples="),
        ("transpose | rfft(samples) | crop(1Hz, 2Hz, frequency)", "--step records="),
    ],
)
def test_a_unit_needs_a_step(text, mentions, x):
    with pytest.raises(ValueError, match=mentions):
        sweepmill.run(text, x)


@pytest.mark.parametrize(
    "step",
    ["2ms", "500 Hz", np.timedelta64(2, "ms"), datetime.timedelta(0, 0.002), Ruler("s", 9, -0.002)],
)
def test_ways_to_give_a_step(step, x):
    assert sweepmill.accumulate(x, "10ms", steps={"records": step}).shape == (12, 40)


@pytest.mark.parametrize(
    ("steps", "mentions"),
    [
        ({"records": "0s"}, "not 0"),
        ({"records": "-1Hz"}, "above 0"),
        ({"records": "4 furlongs"}, "no step"),
        ({"records": Ruler("s", np.nan, 1)}, "finite"),
        ({"records": Ruler("ms", 0, 1)}, "units"),
        ({"time": "1s"}, "records, channels and samples"),
        ({"channels": "1m"}, "only records and samples"),
    ],
)
def test_wrong_steps(steps, mentions, x):
    with pytest.raises(ValueError, match=mentions):
        sweepmill.run("sum", x, steps=steps)


def test_a_range_of_falling_frequencies(x):
    steps = {"samples": Ruler("Hz", 100, -10)}
    assert_array_equal(sweepmill.crop(x, "-20Hz", "30Hz", "frequency", steps=steps), x[:, 8:13])


def test_stage_functions_take_quantities(x):
    for got, plain in [
        (sweepmill.movsum(x, np.timedelta64(4, "ms"), "time", steps=STEPS), "movsum(4, records)"),
        (sweepmill.shift(x, "-2000 \N{MICRO SIGN}s", 0, steps=STEPS), "shift(-2, records)"),
        (sweepmill.bandpass(x, "5Hz", "20Hz", "time", steps=STEPS), "bandpass(.005, .02, records)"),
    ]:
        assert_array_equal(got, sweepmill.run(plain, x), strict=True)


def test_explain_shows_the_axes(x):
    text = sweepmill.explain("accumulate(2) | fft(time)", x, steps=STEPS)
    assert "60 records (every 1ms) x 40 samples (every 2m)" in text
    assert "30 records (every 2ms from 500us)" in text
    assert "(every 16.6667Hz, wrapping round to -250Hz)" in text


def test_a_streams_batches_keep_their_times_across_a_gap(x):
    with sweepmill.Stream("accumulate(10ms)", dtype="i16", samples=40, steps=STEPS) as stream:
        stream.push(x[:20])
        stream.gap(30)
        stream.push(x[50:])
        stream.finish()
        records, samples = stream.axes().values()
        indices = [b.first + np.arange(len(b.values)) for b in stream.results()]
    assert_allclose(records.at(np.concatenate(indices)), [0.0045, 0.0145, 0.0545])
    assert (records.length, samples) == (None, Ruler("m", 0, 2, 40))


def signal_at(xr, coordinate, **attributes):
    values = np.random.default_rng(0).normal(size=len(coordinate))
    return xr.DataArray(values, {"t": ("t", coordinate, attributes)}, "t")


NOON = np.datetime64("2024-05-01T12:00:00", "ns")
SECONDS = np.arange(4800) / 48000


@pytest.mark.parametrize(
    ("coordinate", "attributes"),
    [
        (NOON + np.round(SECONDS * 1e9).astype("m8[ns]"), {}),
        (np.round(SECONDS * 1e6).astype("m8[us]"), {}),
        (SECONDS.astype("f4"), {"units": "s"}),
        (1.7e9 + SECONDS, {"units": "seconds since 1970-01-01"}),
        (-1000 * SECONDS, {"units": "ms"}),
        (SECONDS / 3600, {"units": "hours"}),
    ],
)
def test_coordinates_give_the_rate(coordinate, attributes, xr):
    spectrum = sweepmill.rfft(signal_at(xr, coordinate, **attributes), "t")
    assert_array_equal(spectrum.frequency, rfftfreq(4800, 1 / 48000))
    assert spectrum.frequency.attrs == {"units": "Hz"}


def test_times_with_a_zone_give_the_rate(xr):
    pd = pytest.importorskip("pandas")
    times = pd.date_range("2021-03-28", periods=12, freq="30min", tz="Europe/Berlin")
    assert len(sweepmill.run("movsum(3600s, time)", signal_at(xr, times))) == 11


@pytest.mark.parametrize(
    ("coordinate", "attributes", "mentions"),
    [
        (NOON + np.array([0, 1, 2, 4, 5], "m8[s]"), {}, "t is uneven"),
        (np.delete(np.arange(10**5), 70001).astype("M8[s]"), {}, "t is uneven"),
        (np.array([0, 1, "NaT"], "m8[s]"), {}, "missing values"),
        (np.zeros(3), {"units": "s"}, "t is uneven"),
        (np.arange(5), {}, "no attribute units"),
        (np.arange(5), {"units": "degrees"}, "no attribute units"),
        (["a", "b"], {}, "neither numbers"),
    ],
)
def test_the_error_says_why_a_coordinate_gives_no_step(coordinate, attributes, mentions, xr):
    x = signal_at(xr, coordinate, **attributes)
    with pytest.raises(ValueError, match=mentions):
        sweepmill.run("movsum(2s, t)", x)
    assert len(sweepmill.run("movsum(2s, t)", x, steps={"t": "1s"})) == len(x) - 1


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_spectrogram_of_a_data_array(is_lazy, x, xr):
    coordinates = {
        "when": NOON + np.arange(60).astype("m8[ms]"),
        "distance": ("x", 0.1 + PLACES / 1000, {"units": "km"}),
    }
    strain = xr.DataArray(x, coordinates, ("when", "x"))
    text = "crop(4m, 10m, x) | psd(20ms, when) | crop(100Hz, 0.3kHz, frequency)"
    result = sweepmill.run(text, strain.chunk(9) if is_lazy else strain)
    assert result.dims == ("when", "x", "frequency")
    assert_array_equal(result.when, strain.when[10:51:10])
    assert_array_equal(result.distance, strain.distance[2:5])
    assert_array_equal(result.frequency, [100, 150, 200, 250])
    plain = sweepmill.run("crop(2, 5, samples) | psd(20, records) | crop(2, 6, samples)", x)
    assert_allclose(result, plain / 1000, 1e-5)
    band = sweepmill.crop(result, "150Hz", "250Hz", "frequency")
    xr.testing.assert_equal(band, result.sel(frequency=[150, 200]))


def test_steps_give_coordinates_to_dimensions_that_have_none(x, xr):
    result = sweepmill.run("accumulate(3ms)", xr.DataArray(x, dims=("t", "u")), steps={"t": "1kHz"})
    assert list(result.coords) == ["t"]
    assert_allclose(result.t, TIMES[1::3])
    with pytest.raises(ValueError, match="the dimensions are"):
        sweepmill.run("sum", result, steps={"time": "1s"})


def test_a_pipeline_follows_each_arrays_own_rate(xr):
    pipeline = Pipeline("movsum(4s, t)")
    lengths = [len(pipeline(signal_at(xr, step * np.arange(9), units="s"))) for step in (1, 2)]
    assert lengths == [6, 8]


def test_a_dimensions_name_comes_before_a_unit(x, xr):
    labelled = xr.DataArray(x, {"delay": ("delay", PLACES, {"units": "s"})}, ("time", "delay"))
    assert sweepmill.run("max(time)", labelled).dims == ("delay",)
