"""Channels that alternate sample by sample, as cards deliver them."""

import pytest
from recordings import Recording, random_values

EVERY_SINK = [
    "{ a: max(records), b: argmax(samples), c: abs, d: sum }",
    "movsum(3, records) | { a: std(samples), b: argmin, c: abs | mean(samples) }",
    "accumulate(2) | { a: cast(f32), b: cycle(2), c: min(samples), d: std }",
]
# Records that are short, span several tiles, and are shared among threads.
CASES = [
    ("i16", (3001, 8, 1)),
    ("f32", (700, 6, 5)),
    ("u8", (300, 17, 150)),
    ("f64", (40, 32, 333)),
    ("i16", (600, 3, 6001)),
    ("i32", (5, 2, 150001)),
    ("i8", (9, 33, 700)),
]


def interleaved(type, values):
    words = ["in.raw", "--type", type, "--channels", values.shape[1], "--samples", values.shape[2]]
    return Recording(values, words, {"in.raw": values.swapaxes(1, 2).tobytes()})


@pytest.mark.parametrize("text", EVERY_SINK)
@pytest.mark.parametrize(("type", "shape"), CASES)
def test_each_channel_keeps_its_own_results(text, type, shape, rng, check):
    recording = interleaved(type, random_values(rng, type, shape))
    check(text, recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 4)])


# Several records to a tile, and several tiles to a record, of which the last is long or short.
@pytest.mark.parametrize(
    ("type", "shape"),
    [
        ("u8", (70, 2, 4159)),
        ("u16", (70, 3, 1407)),
        ("i16", (300, 2, 8192 + 5000)),
        ("i32", (9, 31, 67)),
        ("f32", (3, 5, 70001)),
        ("cf32", (20, 7, 150)),
        ("cf64", (20, 32, 16)),
    ],
)
def test_long_records_are_reduced_without_parting(type, shape, rng, check):
    recording = interleaved(type, random_values(rng, type, shape))
    extremes = "" if type.startswith("c") else ", c: max(samples), d: min"
    for text in (f"{{ a: sum(samples), b: mean{extremes} }}", "mean(samples)"):
        check(text, recording, ways=[("--threads", 1), ("--threads", 5)])


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("cumsum(records)", (70, 5, 27)),
        ("cumsum(samples)", (3, 6, 2500)),
        ("lowpass(0.2, records, 2, true)", (90, 9, 13)),
        ("decimate(8, samples)", (3, 4, 2500)),
        ("decimate(50, samples)", (2, 7, 4001)),
    ],
)
def test_scans_and_filters_keep_their_channels(text, shape, rng, check):
    check(text, interleaved("i16", random_values(rng, "i16", shape)))


# Records within a tile and across several, with channels that fill no whole vectors.
@pytest.mark.parametrize(
    "text",
    [
        *EVERY_SINK,
        "{ a: sum(records), b: std(records), c: mean(records), d: argmin(records) }",
        "{ a: mean(samples), b: max }",
        "max(records)",
        "fir([1, 2, 4], records, reflect)",
        "accumulate(33)",
    ],
)
@pytest.mark.parametrize(
    ("type", "shape"),
    [("i16", (35, 67, 301)), ("f64", (34, 1100, 35)), ("u8", (270, 40, 3)), ("f32", (33, 256, 70))],
)
def test_many_channels(text, type, shape, rng, check):
    recording = interleaved(type, random_values(rng, type, shape))
    check(text, recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 4)])


@pytest.mark.parametrize(
    "text", ["x - movmean(5, samples, reflect)", "crop(3, 40, samples) | x - mean(samples)"]
)
@pytest.mark.parametrize(("type", "shape"), [("i16", (9, 300, 41)), ("f32", (3, 70, 2500))])
def test_many_channels_with_a_stage_along_samples(text, type, shape, rng, check):
    recording = interleaved(type, random_values(rng, type, shape))
    check(text, recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 2)])


@pytest.mark.parametrize(
    "text",
    [
        "x - mean(samples)",
        "x / max(samples) | accumulate(2) | { a: abs, b: min(records), c: argmax(samples) }",
        "x - (mean(samples) | shift(1, records))",
    ],
)
@pytest.mark.parametrize(
    ("type", "shape"),
    [("i16", (50, 3, 7)), ("f32", (6, 2, 30001)), ("u8", (8, 67, 1301)), ("f64", (6, 1100, 35))],
)
def test_a_value_for_each_channel_meets_its_own_samples(text, type, shape, rng, check):
    recording = interleaved(type, random_values(rng, type, shape))
    check(text, recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 4)])


@pytest.mark.parametrize(
    ("type", "shape"), [("u8", (9001, 70)), ("f32", (21000, 19, 1)), ("cf64", (9001, 5))]
)
@pytest.mark.parametrize(
    "text",
    [
        "frame(100, records, 37)",
        "frame(4500, records)",
        "psd(128, records) | mean(records)",
        "x - shift(1, records) | psd(60, records) | accumulate(90)",
        "crop(3, 8800, records) | psd(250, records) | max(samples)",
        "psd(64, records) | { a: std, b: argmax }",
        "psd(2048, records) | mean",
    ],
)
def test_frames_along_the_records_of_many_columns(text, type, shape, rng, check):
    ways = [("--threads", 1), ("--threads", 3), ("--chunk", 5000), ("--memory", "LEAST")]
    check(text, random_values(rng, type, shape), ways=ways)


@pytest.mark.parametrize(("type", "channels"), [("u8", 300), ("i16", 64), ("f32", 5), ("f64", 33)])
def test_whole_channels_of_one_sample_in_each_record(type, channels, rng, check):
    x = random_values(rng, type, (1_200_000 // channels, channels, 1))
    for text in ("max", "{ a: mean, b: std, c: argmin }", "abs | histogram(50, 0, 200)"):
        check(text, x, ways=[("--threads", 1), ("--threads", 3), ("--chunk", 777)])


@pytest.mark.parametrize(
    ("text", "type", "channels"),
    [
        ("{ a: x - movmean(31, records, reflect), b: movmax(600, records, zero) }", "i16", 5),
        ("(x - mean(channels)) / std(records) | mix(0.1, records)", "f32", 3),
        ("crop(1, 9, channels) | diff(records) | { a: argmax, b: std, c: max(records) }", "u8", 11),
        ("{ a: cycle(6), b: accumulate(100, mean), c: movmedian(5, records) }", "i16", 2),
        ("{ a: decimate(30, records), b: gaussian(2, records) }", "f32", 2),
        ("{ a: decimate(30, records), b: lowpass(0.1, records) | mean(records) }", "i16", 16),
        ("{ a: median(records), b: peaks(90, axis=records) }", "i8", 40),
    ],
)
def test_channels_of_one_sample_along_their_records(text, type, channels, rng, check):
    x = random_values(rng, type, (4001, channels, 1))
    check(text, x, ways=[(), ("--chunk", 777)])


@pytest.mark.parametrize(("type", "shape"), [("i16", (700, 3, 12)), ("f32", (300, 9, 25))])
def test_channels_whose_results_share_cache_lines(type, shape, rng, check):
    text = "{ a: movmean(9, records), b: diff(records) | cast(f32), c: gaussian(1, samples) }"
    check(text, random_values(rng, type, shape), ways=[(), ("--chunk", 77)])


def test_medians_of_the_records_of_alternating_channels(rng, check):
    check("median(records)", interleaved("i16", random_values(rng, "i16", (1600, 6, 7))))


# A GPU takes these channels as more records, or each result's terms as a record.
@pytest.mark.parametrize(
    ("text", "alternates"),
    [
        ("transpose", True),
        ("transpose | { a: abs, b: max(samples) }", True),
        ("abs | mean(channels)", True),
        ("argmax(channels)", True),
        ("x - mean(samples) | { a: cumsum(samples), b: std(samples) }", False),
        ("baseline(0, 5) | movmax(4, samples) | crossing(0)", False),
        ("x - mean(channels) | rfft(samples)", False),
    ],
)
@pytest.mark.parametrize(("type", "shape"), [("u8", (301, 3, 50)), ("f32", (70, 16, 37))])
def test_channels_that_go_on_as_another_axis(text, alternates, type, shape, rng, check):
    values = random_values(rng, type, shape)
    check(text, interleaved(type, values) if alternates else values, ways=[(), ("--chunk", 9)])


@pytest.mark.parametrize(
    "text", ["accumulate(16)", "accumulate(32, mean, keep)", "abs | accumulate(100, max, keep)"]
)
@pytest.mark.parametrize("type", ["i16", "f32"])
def test_groups_down_one_column(text, type, rng, check):
    check(text, random_values(rng, type, (40050, 1)), ways=[(), ("--chunk", 1030)])


@pytest.mark.parametrize("alternates", [False, True])
@pytest.mark.parametrize(
    ("type", "shape"),
    [("u8", (70, 3, 301)), ("i16", (9, 67, 1500)), ("f32", (900, 20, 1)), ("f64", (5, 300, 7))],
)
def test_reductions_along_channels_share_a_pass(type, shape, alternates, rng, check, command):
    values = random_values(rng, type, shape)
    recording = interleaved(type, values) if alternates else Recording(values)
    branches = "a: min(channels), b: abs | mean(channels), c: std(channels), d: argmax(channels)"
    check(f"{{ {branches} }}", recording, ways=[("--threads", 1), ("--threads", 5), ("--chunk", 4)])
    assert "passes: 1\n" in command("explain", f"{{ {branches} }}", *recording.words).stdout
    check(f"{{ {branches}, e: max(records), f: (x - mean(channels)) / std(channels) }}", recording)
