"""Inputs whose lines do not adjoin in memory. A GPU rearranges them before many operators."""

import pytest
from recordings import Recording, random_values

WAYS = [(), ("--chunk", 7), ("--memory", "LEAST")]


def interleaved(type, values, header):
    words = ["in.raw", "--type", type, "--channels", values.shape[1], "--samples", values.shape[2]]
    records = (bytes(header) + record.T.tobytes() for record in values)
    return Recording(values, [*words, "--header", header], {"in.raw": b"".join(records)})


@pytest.mark.parametrize(
    "text",
    [
        "rfft(samples, 256, hann) | power | accumulate(5, mean, keep)",
        "x - movmedian(7, samples, nearest) | cycle(3)",
        "x - mean(samples)",
        "lowpass(0.2, samples)",
        "crop(1, inf, channels) | crop(3, 140, samples) | x - movmedian(5, records, reflect)",
        "diff(samples) | movmedian(3, samples)",
        "(x - shift(2, records)) * max(samples) | movmedian(3, samples)",
        "resize(45, 300, cubic)",
    ],
)
@pytest.mark.parametrize(
    ("type", "shape", "header"),
    [("u8", (23, 67, 150), 3), ("i16", (40, 34, 203), 0), ("f32", (23, 33, 141), 8)],
)
def test_alternating_channels(text, type, shape, header, rng, check, command, device):
    recording = interleaved(type, random_values(rng, type, shape), header)
    check(text, recording, ways=WAYS)
    said = command("explain", text, *recording.words).stdout
    assert ("a rearranged copy" in said) == (device == "cuda")


def test_values_that_lie_at_odd_addresses(rng, check):
    values = random_values(rng, "f32", (9, 16, 128))
    check("rfft(samples)", interleaved("f32", values, 2), ways=WAYS)


@pytest.mark.parametrize(
    "text",
    [
        "transpose | x - movmean(40, samples, reflect)",
        "transpose | psd(64, samples)",
        "transpose | movmin(51, records, zero) | max(samples)",
        "median(records)",
    ],
)
@pytest.mark.parametrize(("type", "shape"), [("i8", (701, 133)), ("f32", (600, 3, 70))])
def test_transposed_inputs(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape), ways=WAYS)


@pytest.mark.parametrize("text", ["psd(4096, records)", "x * x | frame(2000, records, 1501)"])
@pytest.mark.parametrize(
    ("type", "shape"), [("u8", (9003, 37)), ("i16", (7000, 19, 1)), ("cf32", (6600, 9))]
)
def test_long_frames_down_many_columns(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape), ways=[(), ("--chunk", 1300)])
