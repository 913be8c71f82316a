"""A few fixed pipelines on random shapes, for where each new kernel takes seconds to compile.

Between them they use every kind of operator, sink and side input.
"""

import os

import pytest
from recordings import as_raw, between, make_holes, pick, random_input, random_recording

POOL = {
    "accumulate(3, tail=keep) | cast(f32)": "i16",
    "accumulate(4) | abs | movmean(8, samples) | max(samples)": "i16",
    "power | movsum(16, records, mirror)": "ci16",
    "movmin(5, records, reflect) | movmax(4, samples, zero)": "u8",
    "{ a: argmax(records), b: min(samples), c: std, d: histogram(40, -5, 9) }": "f32",
    "{ a: max(samples), b: std(samples), c: min(records), d: mean }": "i8",
    "abs | histogram(12, 0, 90)": "u8",
    "baseline(1, 6) | accumulate(40, mean, keep)": "u16",
    "decimate(3, samples) | cycle(5)": "i12p",
    "gaussian(1, records) | transpose": "f64",
    "movsum(600, samples, nearest)": "i8",
    "resize(11, 23, lanczos)": "f32",
    "variety(nodata=2)": "i32",
    "majority(5)": "i16",
    "gaussian(1, samples) | gaussian(2, records)": "f32",
    "peaks(3, release=0)": "i16",
    "peaks(3, 0, records)": "i16",
    "x - mean(samples) | -x / (abs | max(samples)) + 1": "i16",
    "(x - mean(samples)) / std(samples) | { a: x, b: argmax(samples), c: max }": "f32",
    "x - movmean(51, samples, reflect)": "f32",
    "x - movmedian(6, samples, mirror) | { a: x, b: max(records) }": "i16",
    "movmedian(99, records, zero)": "f32",
    "x - median(samples)": "f32",
    "power | x > 2 * movmean(9, samples, wrap) | sum(records)": "ci8",
    "x - movmax(6, records, nearest, align=end)": "u16",
    "movmean(3, records, mirror) - movmean(11, records, zero) | clip(-9, 9.5)": "i8",
    "x * (shift(1, records) | conj) | phase": "cf32",
    "x / (x + shift(-2.25, samples, nearest)) | exp": "cf64",
    "diff(samples) | diff(records) | abs | log": "i12p",
    "x - (crop(0, 5, records) | mean(records)) | accumulate(3, max)": "f64",
    "shift(4 - argmax(samples), samples) | mean(records)": "u8",
    "shift(3 - crossing(1), samples, nearest)": "f32",
    "crossing(0.5)": "i32",
    "histogram2(real, imag, [8, 12], -100, 100)": "ci8",
    "histogram2(x, max(samples), [300, 70], [-3, 0], 200)": "i8",
    "x * shift(-3, records) | movsum(4, samples, wrap) | accumulate(5, tail=keep)": "u8",
    "crop(0, 8, samples) | movsum(3, samples) * 2 | accumulate(3, mean)": "ci16",
    "gaussian(1, samples, wrap) - x | cycle(3)": "u16",
    "decimate(2, records, reflect) | 1 - x": "f32",
}
ROUNDS = int(os.environ.get("SWEEPMILL_TEST_ROUNDS", "2"))


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", POOL)
def test_pool(text, round, rng, check):
    channels = pick(rng, [(), (), (between(rng, 2, 3),)])
    shape = (between(rng, 8, 150), *channels, between(rng, 8, 700))
    values = random_input(rng, POOL[text], shape)
    check(text, random_recording(rng, values, POOL[text], text))


# The transforms' lengths are fixed, since each has its own kernel.
SPECTRA = {
    "rfft(samples, 256, hann) | power | accumulate(5, mean, keep)": "i16",
    "fft(samples, 360, center=true) | conj | ifft(samples) | abs | max(samples)": "ci16",
    "fft(samples, 97)": "cf64",
    "rfft(samples, 100) | irfft(samples)": "f32",
    "mix(0.3, records) | fft(records, 12, hamming) | power": "ci8",
    "psd(64, samples) | mean(records)": "i12p",
    "crop(0, 128, samples) | hilbert(samples)": "u8",
    "max(samples) | frame(7, records, 3)": "i32",
    "fir([1, -2, 3, 5], samples, reflect, method=fft)": "f32",
    "mix(-0.01, samples) | interp([0.5, 7, 3.25, 9999])": "u16",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", SPECTRA)
def test_spectra(text, round, rng, check):
    shape = (between(rng, 12, 60), *pick(rng, [(), (), (2,)]), between(rng, 128, 700))
    values = random_input(rng, SPECTRA[text], shape)
    check(text, random_recording(rng, values, SPECTRA[text], text))


RECURRENCES = {
    "x - bandpass(0.01, 0.2, records, 3) | abs": "i16",
    "highpass(0.001, samples, 2) | max(samples)": "i12p",
    "lowpass(0.2, records, 5, true)": "cf32",
    "power | bandstop(0.1, 0.2, samples, 1, true)": "f32",
    "iir([1, -0.9, 0, 1, -1, 0], records)": "f64",
    "cumsum(records)": "u8",
    "cumsum(samples)": "cf64",
    "unwrap(records, 2)": "f32",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", RECURRENCES)
def test_recurrences(text, round, rng, check):
    """Every other round has a few long lines, which are cut up and joined again."""
    lines, steps = between(rng, 9, 150), between(rng, 8, 700)
    if round % 2:
        lines, steps = between(rng, 1, 3), between(rng, 20000, 70000)
    records, samples = (steps, lines) if "records" in text else (lines, steps)
    values = random_input(rng, RECURRENCES[text], (records, *pick(rng, [(), (), (2,)]), samples))
    check(text, random_recording(rng, values, RECURRENCES[text], text))


WITH_HOLES = {
    "{ a: mean(records), b: argmin(samples), c: std, d: histogram(40, -5, 9) }": "f32",
    "movmean(5, samples, zero) | cast(i16)": "i16",
    "resize(11, 23, cubic) | fill(-1)": "u16",
    "majority | resize(9, 31, nearest)": "u8",
    "x > 3 | accumulate(3, max)": "i32",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", WITH_HOLES)
def test_missing_values(text, round, rng, check):
    shape = (between(rng, 8, 150), *pick(rng, [(), (), (2,)]), between(rng, 8, 700))
    values = random_input(rng, WITH_HOLES[text], shape)
    nodata = make_holes(rng, values, WITH_HOLES[text])
    check(text, random_recording(rng, values, WITH_HOLES[text], text, nodata=nodata))


HOLDING = {
    "x - mean(records)": "i16",
    "(x - min) / (max - min) | accumulate(2)": "f32",
    "max(samples) * mean(records)": "u8",
    "shift(@delays, records) * @delays | sum(samples)": "i16",
    "shift(@delays / 4, records, nearest)": "cf32",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", HOLDING)
def test_records_from_far_apart(text, round, rng, check):
    shape = (between(rng, 8, 150), *pick(rng, [(), (2,)]), between(rng, 8, 700))
    values = random_input(rng, HOLDING[text], shape)
    recording = random_recording(rng, values, HOLDING[text], text, may_pipe="shift" in text)
    check(text, recording, {"delays": rng.integers(-20, 20, shape[-1])})


ACROSS_CHANNELS = {
    "x - mean(channels)": "i16",
    "{ a: argmax(channels), b: std(channels), c: sum(channels) }": "f32",
    "crop(1, inf, channels) / crop(0, 1, channels) | max(channels)": "i12p",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", ACROSS_CHANNELS)
def test_channels_as_an_axis(text, round, rng, check):
    shape = (between(rng, 2, 60), between(rng, 2, 40), between(rng, 2, 500))
    values = random_input(rng, ACROSS_CHANNELS[text], shape)
    check(text, random_recording(rng, values, ACROSS_CHANNELS[text], text))


ALTERNATING = {
    "accumulate(3) | { a: abs, b: argmax(records), c: sum(samples), d: mean }": "i16",
    "baseline(1, 6) | movsum(5, records, mirror) | movmax(12, samples, zero)": "f32",
    "decimate(9, samples) | cycle(3)": "i12p",
    "fir([1, 2, 1], records) | peaks(400)": "u8",
    "x * shift(2, records) - max(samples) | { a: x, b: min(records) }": "i16",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", ALTERNATING)
def test_many_channels_that_alternate(text, round, rng, check):
    shape = (between(rng, 8, 90), pick(rng, (4, 5, 8, 11, 16, 19)), between(rng, 20, 900))
    values = random_input(rng, ALTERNATING[text], shape)
    check(text, as_raw(rng, values, ALTERNATING[text], may_pipe=True, may_be_planar=False))


REARRANGED = {
    "rfft(samples, 128) | power | accumulate(3, mean, keep)": "i16",
    "x - movmedian(3, records, nearest)": "u8",
    "max(samples) | frame(50, records, 9)": "f32",
}


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize("text", REARRANGED)
def test_channels_that_a_gpu_rearranges(text, round, rng, check):
    shape = (between(rng, 50, 70), between(rng, 32, 40), between(rng, 128, 150))
    values = random_input(rng, REARRANGED[text], shape)
    check(text, as_raw(rng, values, REARRANGED[text], may_pipe=True, may_be_planar=False))


@pytest.mark.parametrize("round", range(ROUNDS))
@pytest.mark.parametrize(
    ("filter", "type", "ending"),
    [
        ("box", "f32", ""),
        ("linear", "i16", ""),
        ("lanczos", "u16", ""),
        ("max", "u8", "| { a: max(samples), b: abs }"),
        ("nearest", "i16", ""),
    ],
)
def test_shrinking_both_ways(filter, type, ending, round, rng, check):
    shape = (between(rng, 8, 90), *pick(rng, [(), (2,)]), between(rng, 1024, 5000))
    records, samples = between(rng, 1, shape[0] - 1), between(rng, shape[-1] // 40, shape[-1] // 2)
    text = f"resize({records}, {samples}, {filter}) {ending}"
    check(text, random_recording(rng, random_input(rng, type, shape), type, text))
