"""Reductions and windows at the record lengths where the back ends change their method."""

import pytest
from recordings import Recording, random_values

# On the CPU these go in bands: over several strips, with a last band that is short, and with more
# records than the lanes take at once.
LONG = [
    ("u8", (7, 140001)),
    ("i16", (530, 8193)),
    ("f32", (262, 33000)),
    ("cf64", (11, 9001)),
    ("i16", (6, 3, 11000)),
]
ALONG_RECORDS = [
    "mean(records)",
    "{ a: sum(records), b: abs | min(records), c: abs | argmax(samples), d: sum, e: abs }",
    "abs | accumulate(130, sum, keep)",
    "cycle(2)",
]


@pytest.mark.parametrize("text", ALONG_RECORDS)
@pytest.mark.parametrize(("type", "shape"), LONG)
def test_long_records(text, type, shape, rng, check):
    ways = [("--threads", 1), ("--threads", 5, "--chunk", 1000), ("--chunk", 5)]
    check(text, random_values(rng, type, shape), ways=ways)


@pytest.mark.parametrize(
    "text", ["movsum(16, records)", "movmax(15, records)", "movmean(17, records, zero)"]
)
@pytest.mark.parametrize("records", [3, 16, 19, 20])
def test_a_window_with_few_results(text, records, rng, check):
    check(text, random_values(rng, "f32", (records, 3001)))


# On the CPU: the first ring that is padded, one wide strip, and even strips.
@pytest.mark.parametrize(
    "text",
    [
        "movsum(16, records)",
        "movmean(70, records, reflect)",
        "abs | movmax(5, records) | movsum(9, samples)",
    ],
)
@pytest.mark.parametrize(
    ("type", "samples"), [("i16", 65), ("i16", 1025), ("f32", 1535), ("f64", 1281), ("cf32", 2049)]
)
def test_a_window_down_ragged_records(text, type, samples, rng, check):
    check(text, random_values(rng, type, (151, samples)), ways=[(), ("--chunk", 7)])


@pytest.mark.parametrize("text", ["transpose", "transpose | scale(2, 1)"])
@pytest.mark.parametrize("type", ["u8", "i16", "cf32"])
@pytest.mark.parametrize("records", [449, 500, 1021])
def test_transposed_rows_that_begin_within_a_sector(text, type, records, rng, check):
    check(text, random_values(rng, type, (records, 300)))


@pytest.mark.parametrize(
    "text", ["movmax(64, records, zero)", "x - movmean(300, records, reflect)"]
)
@pytest.mark.parametrize(("type", "samples"), [("u8", 256), ("i16", 250), ("f32", 131)])
def test_long_windows_down_many_tiles(text, type, samples, rng, check):
    check(text, random_values(rng, type, (20000, samples)), ways=[(), ("--chunk", 3001)])


@pytest.mark.parametrize("filter", ["box", "linear", "cubic", "max"])
@pytest.mark.parametrize(("type", "samples", "size"), [("u8", 300, 480), ("f64", 1100, 1500)])
def test_gentle_resizes_of_short_or_wide_records(filter, type, samples, size, rng, check):
    check(f"resize(101, {size}, {filter})", random_values(rng, type, (67, samples)))


def test_long_records_of_channels_that_alternate(rng, check):
    values = random_values(rng, "i16", (9, 3, 23001))
    words = ["in.raw", "--type", "i16", "--channels", 3, "--samples", 23001]
    recording = Recording(values, words, {"in.raw": values.swapaxes(1, 2).tobytes()})
    check("{ a: sum(records), b: max(records) }", recording)


# A GPU stages these: the shortest, those that would crowd a bank, and the longest.
@pytest.mark.parametrize(
    "text", ["{ a: max(records), b: argmin(records) }", "sum(samples)", "{ a: std, b: abs }"]
)
@pytest.mark.parametrize(
    ("type", "shape"),
    [
        ("i16", (20001, 1)),
        ("i16", (700, 63)),
        ("u8", (700, 127)),
        ("f32", (150, 513)),
        ("i16", (70, 3071)),
        ("u8", (70, 6143)),
    ],
)
def test_ragged_records(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape))


@pytest.mark.parametrize(
    "text", ["accumulate(4)", "accumulate(64, mean, keep)", "movsum(5, records, reflect, step=3)"]
)
@pytest.mark.parametrize(
    ("type", "samples"),
    [("u8", 3), ("i16", 9), ("i16", 33), ("u32", 5), ("f32", 4), ("cf32", 17), ("f64", 31)],
)
def test_groups_of_short_records(text, type, samples, rng, check):
    check(text, random_values(rng, type, (2707, samples)), ways=[(), ("--chunk", 13)])


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ("movsum(16, samples)", 16),
        ("movmean(127, samples)", 128),
        ("movmax(128, samples)", 129),
        ("movsum(256, samples)", 257),
        ("movmin(9, samples, mirror)", 2),
        ("movmean(200, samples, zero)", 1),
        ("fir([1, -2, 3, 4, 5, 6, 7, 9], samples)", 9),
        ("accumulate(2) | gaussian(40, samples)", 2),
        ("movmax(5, records) | movmax(127, samples)", 127),
        ("movsum(3, records) | movsum(8, samples)", 9),
    ],
)
@pytest.mark.parametrize("type", ["u8", "i16", "f32"])
def test_a_window_that_fills_the_record(text, samples, type, rng, check):
    ways = [(), ("--chunk", 1), ("--memory", "LEAST")]
    check(text, random_values(rng, type, (1031, samples)), ways=ways)


# On the CPU, large results go past the caches, in cache lines that neighbouring rows share.
@pytest.mark.parametrize(
    ("text", "type", "samples"),
    [
        ("movmax(4, samples)", "u8", 66),
        ("movmax(4, samples)", "u8", 67),
        ("movmax(4, samples)", "u8", 68),
        ("movmin(4, samples)", "i16", 80),
        ("movsum(16, samples)", "i16", 64),
        ("movmean(3, samples)", "f64", 51),
    ],
)
def test_many_short_rows_of_results(text, type, samples, rng, check):
    check(text, random_values(rng, type, (3_000_000 // samples, samples)))


@pytest.mark.parametrize("type", ["u8", "i32", "f32", "f64"])
@pytest.mark.parametrize("shape", [(3001, 5), (700, 3, 33), (50000, 12)])
def test_small_groups_after_a_window_on_short_records(type, shape, rng, check):
    text = (
        "{ a: movmax(2, samples) | accumulate(2), b: movsum(3, samples) | accumulate(7, mean),"
        "  c: shift(1, records) | accumulate(3, min, keep) }"
    )
    check(text, random_values(rng, type, shape), ways=[("--threads", 3), ("--chunk", 250)])


@pytest.mark.parametrize(
    ("text", "type", "shape"),
    [
        ("fft(samples, window=hann) | power | accumulate(3)", "ci16", (7, 3000)),
        ("fft(samples) | accumulate(128, mean, keep)", "cf32", (130, 250)),
        ("rfft(samples) | power | accumulate(2, mean)", "i16", (4, 50000)),
        ("hilbert(samples) | abs | max(records)", "f32", (5, 2000)),
        ("fft(samples) | conj | ifft(samples) | mean(samples)", "cf32", (5, 1000)),
        ("psd(1000, records)", "i16", (2600, 11)),
    ],
)
def test_transforms_that_leave_lanes_idle(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape))


@pytest.mark.parametrize(
    ("text", "type", "shape"),
    [
        ("cycle(8)", "i16", (70001, 1)),
        ("mix(0.01, records) | cycle(10, mean)", "f32", (30007, 3)),
        ("cycle(3, sum)", "u8", (9002, 16)),
        ("transpose | cycle(10, mean)", "i16", (333, 2507)),
        ("x - shift(1, samples) | cycle(1001)", "f64", (5000, 2)),
    ],
)
def test_cycles_of_tiny_or_transposed_records(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape), ways=[(), ("--chunk", 2345)])
