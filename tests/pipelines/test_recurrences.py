"""Recursive filters, cumsum and unwrap: their accuracy, their ends, bad values and their cuts."""

import re

import numpy as np
import oracle
import pytest
from recordings import Recording
from scipy import signal

ONE_CUT = ["1e-4", "0.02", "0.25", "0.49"]
TWO_CUTS = ["1e-4, 2e-4", "1e-4, 0.49", "0.2, 0.201", "0.48, 0.49"]
DESIGNS = [
    *((band, cut) for band in ("lowpass", "highpass") for cut in ONE_CUT),
    *((band, cuts) for band in ("bandpass", "bandstop") for cuts in TWO_CUTS),
]
# Between them: a short memory and a long one, none that ends, both ways, and each kind of sum.
KINDS = """{ short: lowpass(0.1, AXIS), long: highpass(2e-4, AXIS, 3),
    endless: iir([1, -0.99, 0, 1, -1, 0], AXIS), both: bandpass(0.01, 0.2, AXIS, 2, true),
    total: cumsum(AXIS), phase: unwrap(AXIS, 3) }"""
PIPE = ("-", "--type", "f32", "--samples")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("band", "cuts"), DESIGNS)
def test_butterworth_filters_on_noise_with_a_step(band, cuts, dtype, rng, check):
    x = rng.normal(size=(30000, 1)) + 3 * (np.arange(30000) > 900)[:, None]
    calls = (
        f"{ways}{order}: {band}({cuts}, records, {order}, {zero_phase})"
        for order in (1, 5, 16)
        for ways, zero_phase in (("forwards", "false"), ("both", "true"))
    )
    check(f"{{ {', '.join(calls)} }}", x.astype(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_lowest_cut_of_the_highest_order_past_its_memory(dtype, rng, check):
    x = 1 + rng.normal(size=2_000_000).astype(dtype)
    check("lowpass(1e-4, samples, 16)", x, ways=[("--threads", 3)])


@pytest.mark.parametrize("order", [1, 2, 7])
@pytest.mark.parametrize("band", oracle.recurrences.BANDS)
def test_the_oracles_filters_are_scipys(band, order, rng):
    x, cuts = 5 + rng.normal(size=400), [0.1, 0.3][: 1 + band.startswith("band")]
    sections = signal.butter(order, np.squeeze(cuts), band, output="sos", fs=1)
    start = f"{band}({', '.join(map(str, cuts))}, samples, {order}"
    for text, expected in {
        f"{start})": signal.sosfilt(sections, x, zi=x[0] * signal.sosfilt_zi(sections))[0],
        f"{start}, true)": signal.sosfiltfilt(sections, x),
        "iir(@s, samples)": signal.sosfilt(sections, x),
        "unwrap(samples, 2)": np.unwrap(x, period=2),
    }.items():
        np.testing.assert_allclose(oracle.run(text, x, {"s": sections}), expected, 0, 1e-12)


@pytest.mark.parametrize("layout", [np.ravel, np.ascontiguousarray, np.asfortranarray])
def test_sixteen_sections_of_another_design(layout, rng, check):
    sections = signal.cheby2(16, 80, [0.2, 0.5], "bandpass", output="sos")
    x = rng.normal(size=(3000, 2, 5))
    check("iir(@s, records)", x, {"s": layout(3 * sections)})


@pytest.mark.parametrize("poles", ["-1, 0", "1, 0", "-2, 1", "-1.99, 1", "-1.9, 0.9", "0, 0"])
def test_poles_on_the_unit_circle_or_at_zero(poles, rng, check):
    x = rng.integers(-99, 99, (40000, 2), "i2")
    check(f"iir([1, 0.5, -2, 1, {poles}], records)", x, ways=[("--threads", 3), ("--chunk", 777)])


@pytest.mark.parametrize("zero_phase", ["false", "true"])
def test_an_offset_leaves_no_trace(zero_phase, rng, result):
    """The result is far smaller than the input, so this asks more than the tolerance does."""
    x = rng.integers(-99, 99, 50000).astype("f4")
    text = f"bandpass(1e-4, 0.01, samples, 8, {zero_phase})"
    np.testing.assert_allclose(result(text, x + 2**23), oracle.run(text, x), 0, 1e-4)


@pytest.mark.parametrize("length", [0, 1, 2, 3, 9, 10, 11, 15, 16, 17])
def test_inputs_about_as_short_as_the_padding(length, rng, check):
    x = rng.normal(size=(length, 3)).astype("f4")
    text = (
        "{ a: lowpass(0.1, AXIS, 2, true), b: bandstop(0.1, 0.3, AXIS, 2, true), c: unwrap(AXIS) }"
    )
    piped = Recording(x, [*PIPE, 3, "--chunk", 1], {"in.raw": x.tobytes()}, is_piped=True)
    for recording in (x, piped):
        check(text.replace("AXIS", "records"), recording)
    if length:
        check(text.replace("AXIS", "samples"), x.T.copy())


@pytest.mark.parametrize("zero_phase", ["false", "true"])
@pytest.mark.parametrize("options", [(), ("--chunk", 37), ("--threads", 7)])
def test_a_bad_value_spoils_what_explain_says(zero_phase, options, rng, result, command):
    text, x = f"lowpass(0.02, records, zero_phase={zero_phase})", rng.normal(size=(60000, 1))
    # At the ends, and round the places where threads are likely to take over.
    places = np.array([0, *range(2047, 58000, 2049), 59999])
    x[places, 0] = np.resize([np.nan, np.inf, -np.inf], len(places))
    y = result(text, x, *options)[:, 0]
    memory = int(re.search(r"remembers (\d+)", command("explain", text, "in.npy").stdout)[1])
    since = np.arange(len(x))[:, None] - places
    is_spoiled = ((abs(since) < memory) & ((since >= 0) | (zero_phase == "true"))).any(1)
    assert 0.1 < is_spoiled.mean() < 0.9
    np.testing.assert_array_equal(np.isnan(y), is_spoiled)
    expected = oracle.run(text, np.nan_to_num(x, posinf=0, neginf=0))[:, 0]
    np.testing.assert_allclose(y[~is_spoiled], expected[~is_spoiled], 0, 1e-11)


@pytest.mark.parametrize("zero_phase", ["false", "true"])
@pytest.mark.parametrize("axis", ["records", "samples"])
def test_a_bad_value_spoils_only_its_own_line(axis, zero_phase, rng, result):
    text, x = f"lowpass(0.1, {axis}, zero_phase={zero_phase})", rng.normal(size=(3000, 29))
    x[:, 5] = np.nan
    x[rng.integers(0, 3000, 40), rng.integers(0, 29, 40)] = np.inf
    x = x if axis == "records" else x.T.copy()
    lines = np.split(x, 29, axis=int(axis == "records"))
    alone = np.concatenate([result(text, line) for line in lines], axis=int(axis == "records"))
    assert 0.05 < np.isnan(alone).mean() < 0.5
    np.testing.assert_allclose(result(text, x), alone, 0, 1e-11)


@pytest.mark.parametrize("columns", [1, 16])
def test_a_filter_recovers_from_an_overflow(columns, rng, result):
    text, x = "highpass(0.1, records, 9)", rng.normal(size=(5000, columns))
    expected = oracle.run(text, x)
    x[100:104] = np.finfo("f8").max * np.array([[1], [-1], [1], [-1]])
    y = result(text, x)
    assert np.isnan(y[105:200]).all()
    np.testing.assert_allclose(y[1000:], expected[1000:], 0, 1e-11)


def test_what_never_forgets_and_what_never_minds(result):
    x = np.float32([1, 8, np.nan, 2, 9, np.inf, 3])
    for text in ("cumsum(samples)", "iir([1, 0, 0, 1, -1, 0], samples)"):
        np.testing.assert_array_equal(result(text, x), [1, 9] + [np.nan] * 5)
    np.testing.assert_array_equal(result("unwrap(samples, 10)", x), x - [0, 10, 0, 10, 20, 0, 20])


def test_the_phase_of_many_lines_is_unwrapped(rng, check):
    angles = np.cumsum(rng.uniform(-1, 2, (700, 45)), axis=0)
    check("phase | unwrap(records)", np.exp(1j * angles).astype("c8"))


def test_integer_sums_wrap(result):
    x = np.full((5, 9), 2**62 + 1)
    np.testing.assert_array_equal(result("cumsum(records)", x), x.cumsum(0), strict=True)


@pytest.mark.parametrize(
    ("axis", "shape", "dtype"),
    [
        ("records", (150_000, 1), "f4"),
        ("records", (40_000, 2, 2), "f8"),
        ("samples", (2, 70_000), "i2"),
        ("samples", (90_000,), "f8"),
    ],
)
def test_few_long_lines_are_cut_and_joined(axis, shape, dtype, rng, check):
    x = (10 + 2 * rng.normal(size=shape)).astype(dtype)
    if x.dtype.kind == "f":
        x.flat[x.size * 7 // 8] = np.nan
    ways = [("--threads", 7), ("--threads", 2, "--chunk", shape[0] // 2)]
    check(KINDS.replace("AXIS", axis), x, ways=ways)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8", "c8"])
@pytest.mark.parametrize("shape", [(5, 2049), (37, 3, 3100)])
def test_sums_along_records_that_end_within_a_warps_runs(shape, dtype, rng, check):
    x = (10 + 2 * rng.normal(size=shape)).astype(dtype)
    if x.dtype.kind != "u":
        x.flat[x.size * 7 // 8] = np.nan
    check(
        "cumsum(samples)" if dtype == "c8" else "{ a: cumsum(samples), b: unwrap(samples, 3) }", x
    )


@pytest.mark.parametrize("zero_phase", ["false", "true"])
def test_wide_records_are_filtered_and_reduced_in_one_pass(zero_phase, rng, check):
    """The CPU takes a few rows at a time, so every column needs an accumulator in between."""
    text = f"lowpass(0.25, records, 1, {zero_phase}) | {{ a: std(records), b: min(records) }}"
    shape = (1100, 700) if zero_phase == "true" else (70, 20000)
    check(text, rng.normal(size=shape).astype("f4"), ways=[("--threads", 1), ("--threads", 3)])


@pytest.mark.parametrize(
    ("scan", "dtype", "axis", "shape"),
    [
        ("bandpass(0.05, 0.2, AXIS, 2)", "i2", "records", (700, 2, 300)),
        ("bandpass(0.05, 0.2, AXIS, 2)", "f4", "samples", (70, 3, 301)),
        ("lowpass(0.1, AXIS, 2, true)", "f8", "records", (9001, 2, 1)),
        ("lowpass(0.1, AXIS, 2, true)", "c8", "samples", (2, 7001)),
        ("lowpass(0.1, AXIS, 1, true)", "f4", "records", (333, 70)),
        ("cumsum(AXIS)", "i2", "records", (5003, 3, 7)),
        ("cumsum(AXIS)", "f8", "samples", (3, 2, 9001)),
        ("unwrap(AXIS, 30)", "f4", "records", (900, 131)),
        ("unwrap(AXIS, 30)", "f4", "samples", (300, 5)),
    ],
)
def test_a_scan_is_reduced_along_its_axis_in_its_pass(
    scan, dtype, axis, shape, rng, check, command
):
    folds = (
        "a: sum(AXIS), b: std(AXIS), c: abs | argmax(AXIS), d: x * 0 | real | argmin(AXIS), e: x"
    )
    text = f"{scan} | {{ {folds} }}".replace("AXIS", axis)
    x = rng.integers(-99, 199, shape).astype(dtype)
    check(text, x, ways=[(), ("--chunk", shape[0] // 3 + 1)])
    assert "passes: 1\n" in command("explain", text, "in.npy").stdout


@pytest.mark.parametrize("axis", ["records", "samples"])
def test_what_a_filter_takes_away_is_reduced(axis, rng, check):
    x = rng.normal(size=(530, 2, 270)).astype("f4")
    text = f"(x - lowpass(0.1, {axis}, 2, true)) * @w | power | mean({axis})"
    check(text, x, {"w": rng.random(270, "f4")})


def test_a_series_of_files_is_one_recording(rng, check):
    x = rng.integers(-4, 9, (2000, 2, 5), "i2")
    files = {f"{n}.npy": part for n, part in enumerate(np.split(x, [1, 3, 1200, 1999]))}
    check(KINDS.replace("AXIS", "records"), Recording(x, list(files), files))


@pytest.mark.parametrize(
    ("cut", "options", "cause"),
    [
        (1e-3, (1000, "--memory", "16M"), "looks ahead by 8"),
        (1e-6, (10**7,), "looks ahead by 8"),  # over any device's memory, with no budget
        (1e-8, (1,), "look ahead by over 16777216"),
    ],
)
def test_a_look_ahead_that_does_not_fit(cut, options, cause, command):
    text = f"highpass({cut}, records, zero_phase=true)"
    done = command("explain", text, *PIPE, *options, input="", status=None)
    assert done.returncode
    assert cause in done.stderr
    assert "raise its lowest cut, decimate first, or write zero_phase=false" in done.stderr


def test_a_look_ahead_ends_with_a_known_input(rng, check):
    check("highpass(1e-8, records, 1, true)", rng.normal(size=(50, 9)), ways=[("--memory", "4M")])
