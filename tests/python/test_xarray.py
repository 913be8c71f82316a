"""Dimension names and coordinates."""

import re
from itertools import permutations

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_allclose, assert_array_equal

xr = pytest.importorskip("xarray")
pd = pytest.importorskip("pandas")

START = np.datetime64("2024-01-01T00:00:00", "ns")
BINS = ("first_bin", "second_bin")


@pytest.fixture
def x(records):
    coordinates = {
        "time": START + np.arange(24) * np.timedelta64(1, "s"),
        "distance": ("distance", 10 + 2 * np.arange(50), {"units": "m"}),
        "section": ("distance", [f"s{i // 10}" for i in range(50)]),
        "depth": (("time", "distance"), np.add.outer(np.arange(24.0), np.arange(50))),
        "site": "north",
    }
    return xr.DataArray(records, coordinates, ("time", "distance"), "strain")


def test_crop_is_isel(x):
    cropped = sweepmill.run("crop(2, 9, records) | crop(5, 99, samples)", x)
    xr.testing.assert_identical(cropped, x[2:9, 5:])


def test_groups_lie_at_their_centres(x):
    expected = x.coarsen(time=4).sum()
    xr.testing.assert_equal(sweepmill.accumulate(x, 4), expected)


def test_windows_lie_at_their_centres(x):
    assert_array_equal(sweepmill.movmax(x, 5, "distance", step=2).distance, x.distance[2:-2:2])
    assert_array_equal(sweepmill.movmax(x, 2, "distance").distance, x.distance[:-1] + 1)
    assert_array_equal(sweepmill.gaussian(x, 2, "time").time, x.time)


@pytest.mark.parametrize("size", [10, 125])
def test_a_resize_covers_the_same_ground(size, x):
    resized = sweepmill.resize(x, samples=size)
    assert_allclose(resized.distance, 9 + (np.arange(size) + 0.5) * 100 / size)
    assert resized.distance.attrs == {"units": "m"}
    assert (resized.section[0], resized.section[-1]) == ("s0", "s4")


def test_reductions_and_transpose(x):
    xr.testing.assert_identical(sweepmill.max(x, "time"), x.max("time"))
    xr.testing.assert_equal(sweepmill.transpose(x), x.T)


def test_channels_keep_their_name(records):
    x = xr.DataArray(records.reshape(24, 2, 25), {"pol": ["h", "v"]}, ("time", "pol", "range"))
    xr.testing.assert_equal(sweepmill.sum(x), x.sum(("time", "range")))


def test_new_axes_get_new_names(x):
    results = sweepmill.run("{ c: cycle(3), h: histogram(4, -1e3, 1e3), p: peaks(900) }", x)
    assert [r.dims for r in results.values()] == [
        ("slot", "distance"),
        ("bin",),
        ("peak", "column"),
    ]
    assert tuple(results["p"].column) == sweepmill.PEAK_COLUMNS
    assert results["p"].sel(column="height").min() >= 900


def test_a_lazy_array_stays_lazy(x):
    pytest.importorskip("dask.array")
    text = "accumulate(2) | { smooth: movmean(3, samples), table: peaks(900) }"
    lazy, eager = sweepmill.run(text, x.chunk(time=5)), sweepmill.run(text, x)
    assert lazy["smooth"].chunks
    xr.testing.assert_allclose(lazy["smooth"].compute(), eager["smooth"])
    assert_array_equal(lazy["table"].compute(), eager["table"])


def resampled(text, coordinate):
    x = xr.DataArray(np.ones((len(coordinate), 3)), {"t": ("t", coordinate, {"a": 1})}, ("t", "x"))
    result = sweepmill.run(text, x)
    assert result.t.attrs == {"a": 1}
    return result.t


@pytest.mark.parametrize(
    ("ends", "unit", "centre"),
    [
        (["2020-01-01T00:00:00", "2020-01-01T00:00:01"], "s", "2020-01-01T00:00:00.500000000"),
        (["1500-03-01T00:00:00", "1500-03-01T00:00:01"], "s", "1500-03-01T00:00:00.500000"),
        (["2500-03-01", "2500-03-03"], "ms", "2500-03-02T00:00:00.000000"),
        (["900000-01-01", "900000-01-03"], "s", "900000-01-02T00:00:00.000"),
        (["1680-01-01", "2260-01-01T00:00:00.000000002"], "ns", "1970-01-01T00:00:00.000000001"),
        (["2020-01-01", "NaT"], "s", "NaT"),
    ],
)
def test_times_keep_their_range(ends, unit, centre):
    (got,) = resampled("accumulate(2)", np.array(ends, f"M8[{unit}]")).values
    assert str(got) == centre


def test_long_durations_and_times_past_the_end_of_their_unit():
    durations = np.array([10**12, 10**12 + 1], "m8[s]")
    assert resampled("accumulate(2)", durations).values[0] == np.timedelta64(10**15 + 500, "ms")
    times = resampled("resize(records=4)", np.array(["2262-04-03", "2262-04-11"], "M8[ns]"))
    assert_array_equal(times, np.arange("2262-04-01", "2262-04-14", 4, "M8[D]"))


def test_times_keep_their_zone_across_a_change_of_the_clocks():
    times = pd.date_range("2021-03-28 00:00", periods=4, freq="2h", tz="Europe/Berlin")
    for text, expected in [
        ("accumulate(2)", times[::2] + pd.Timedelta("1h")),
        ("crop(1, 3, records)", times[1:3]),
    ]:
        got = resampled(text, times).to_index()
        assert (list(got), got.tz) == (list(expected), times.tz)


@pytest.mark.parametrize(
    ("ends", "dtype", "centre"),
    [
        ([1_700_000_000_000_000_001, 1_700_000_000_000_000_005], "i8", 1_700_000_000_000_000_003),
        ([-(2**63) + 3, 2**63 - 1], "i8", 1),
        ([2**64 - 1, 2**64 - 5], "u8", 2**64 - 3),
        ([2**51, 2**51 + 1], "i8", 2**51 + 0.5),
        ([200, 101], "u1", 150.5),
    ],
)
def test_integer_coordinates_keep_their_digits(ends, dtype, centre):
    assert resampled("accumulate(2)", np.array(ends, dtype)).values.tolist() == [centre]


def test_large_integers_go_on_past_the_ends_without_wrapping():
    got = resampled("resize(records=4)", np.array([0, 2**60 + 4], "u8")).values.tolist()
    assert got == [quarters * (2**58 + 1) for quarters in (-1, 1, 3, 5)]


def test_a_missing_coordinate_does_not_spoil_a_result_on_its_neighbour():
    got = resampled("resize(records=6)", np.array([10, np.nan]))
    assert_array_equal(got, [np.nan, 10, np.nan, np.nan, np.nan, np.nan])


def test_an_empty_coordinate(x):
    x = x.assign_coords(tick=x.depth.astype("i8"))[:, :0]
    assert sweepmill.accumulate(x, 2).tick.shape == (12, 0)


def test_lazy_coordinates_of_two_dimensions(x):
    pytest.importorskip("dask.array")
    ticks = 2**60 + 4 * np.add.outer(np.arange(24), np.arange(50))
    x = x.assign_coords(tick=(x.dims, ticks), when=(x.dims, ticks.astype("M8[ns]")))
    result = sweepmill.run("accumulate(2) | movmax(2, samples)", x.chunk(time=6))
    assert result.tick.chunks
    assert result.when.chunks
    assert_array_equal(result.tick, ticks[::2, :-1] + 4, strict=True)
    assert_array_equal(result.when, (ticks[::2, :-1] + 4).astype("M8[ns]"), strict=True)


@pytest.fixture
def bands(rng):
    coordinates = {"band": [1, 2], "y": 90 - 10.0 * np.arange(6), "x": 5.0 * np.arange(8)}
    return xr.DataArray(rng.integers(0, 9, (2, 6, 8)), coordinates, ("band", "y", "x"))


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize("name", ["band", "channel", "channels"])
@pytest.mark.parametrize("order", [("band", "y", "x"), ("y", "band", "x"), ("y", "x", "band")])
def test_windows_go_over_the_picture_and_not_its_bands(bands, order, name, is_lazy):
    x = bands.transpose(*order).rename(band=name)
    if is_lazy:
        pytest.importorskip("dask.array")
    result = sweepmill.run(
        "accumulate(2) | movsum(2, samples, step=2)", x.chunk(3) if is_lazy else x
    )
    xr.testing.assert_equal(result.compute(), x.coarsen(y=2, x=2).sum())
    assert re.search("6 records .* x 2 channels .* x 8 samples", sweepmill.explain("abs", x))


def test_transpose_leaves_the_bands_in_place(bands):
    xr.testing.assert_equal(sweepmill.transpose(bands), bands.transpose("band", "x", "y"))


NAMED = [dims for n in (1, 2, 3) for dims in permutations(("records", "channels", "samples"), n)]


@pytest.mark.parametrize("dims", [dims for dims in NAMED if dims != ("samples",)], ids="-".join)
def test_dimensions_go_by_name(dims, rng):
    x = xr.DataArray(rng.integers(0, 99, (3, 4, 5)[: len(dims)]), dims=dims)
    results = sweepmill.run("{ r: max(records), s: max(samples), all: max, same: cast(i64) }", x)
    reduced = {"r": {"records"}, "s": {"samples"}, "all": {"records", "samples"}, "same": set()}
    for name, result in results.items():
        xr.testing.assert_equal(result, x.max([dim for dim in dims if dim in reduced[name]]))


@pytest.mark.parametrize(
    ("dims", "records"),
    [
        (("samples", "t"), "t"),
        (("t", "records"), "records"),
        (("t", "channels"), "t"),
        (("channels", "t"), ()),
        (("band", "t"), "band"),
        (("samples", "t", "u"), "t"),
        (("band", "channel", "t"), "band"),
    ],
)
def test_other_dimensions_go_in_order(dims, records, rng):
    x = xr.DataArray(rng.integers(0, 99, (3, 4, 5)[: len(dims)]), dims=dims)
    xr.testing.assert_equal(sweepmill.run("max(records)", x), x.max(records))


def test_out_is_shaped_like_the_labelled_result(bands):
    out = np.zeros((2, 3, 8), "i8")
    sweepmill.run("accumulate(2)", bands, out=out)
    assert_array_equal(out, bands.coarsen(y=2).sum())
    sweepmill.run("{ top: accumulate(2, max), all: sum }", bands, out={"top": out})
    assert_array_equal(out, bands.coarsen(y=2).max())
    with pytest.raises(ValueError, match=r"result has \(2, 3, 8\)"):
        sweepmill.run("accumulate(2)", bands, out=out.swapaxes(0, 1))


def test_a_stage_functions_axis_goes_by_name_too(bands):
    for axis in "y", 1, "records":
        xr.testing.assert_equal(sweepmill.max(bands, axis), bands.max("y"))
    turned = bands[0].rename(y="samples", x="records")
    for axis in "records", 1:
        xr.testing.assert_equal(sweepmill.max(turned, axis), turned.max("records"))
    xr.testing.assert_equal(sweepmill.max(bands, "band"), bands.max("band"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x - max(records)", lambda x: x - x.max("time")),
        ("max(samples) - x", lambda x: x.max("distance") - x),
        ("max(samples) * min(records)", lambda x: 0 * x + x.max("distance") * 1.0 * x.min("time")),
        ("crop(3, 4, samples) - x", lambda x: -x + x.values[:, 3:4]),
        ("shift(2, records)", lambda x: x.shift(time=2, fill_value=0)),
        (
            "movmax(4, records, nearest, align=end)",
            lambda x: x.rolling(time=4, min_periods=1).max(),
        ),
        ("movmax(4, records, align=end)", lambda x: x.rolling(time=4).max()[3:]),
    ],
)
def test_formulas_keep_their_labels(text, expected, x):
    xr.testing.assert_equal(sweepmill.run(text, x), expected(x))


def test_a_difference_lies_between_its_terms(x):
    assert_array_equal(sweepmill.diff(x, "distance").distance, x.distance[:-1] + 1)


def test_a_crossing_has_the_records_labels(x):
    assert sweepmill.crossing(x, 0).coords.equals(x.max("distance").coords)


@pytest.mark.parametrize(
    ("text", "dims", "coordinates"),
    [
        ("histogram2(x, -x, 3, -1e3, 1e3)", BINS, list(BINS)),
        ("histogram2(x, -x, 3, -1e3, 1e3) | transpose", BINS[::-1], list(BINS[::-1])),
        ("histogram2(x, -x, 3, -1e3, 1e3) | x / sum | sum(samples)", ("first_bin",), ["first_bin"]),
        ("cycle(3) | sum(samples)", ("slot",), ["slot"]),
        ("crop(3, 4, samples) * [1, 2]", ("time", "samples"), ["time"]),
        (
            "crop(0, 2, samples) | sum(samples) * [1, 2] + x",
            ("time", "distance"),
            ["time", "distance"],
        ),
        ("(transpose | max(samples)) - max(records)", ("distance", "samples"), ["distance"]),
    ],
)
def test_axes_that_formulas_make(text, dims, coordinates, x):
    result = sweepmill.run(text, x)
    assert (result.dims, list(result.indexes)) == (dims, coordinates)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_cropped_channels_keep_their_labels(bands, is_lazy):
    if is_lazy:
        pytest.importorskip("dask.array")
    text = "{ a: crop(1, 2, channels), b: crop(1, 2, channels) - x, c: crop(1, 2, channels) | sum }"
    results = sweepmill.run(text, bands.chunk(3) if is_lazy else bands)
    xr.testing.assert_equal(results["a"], bands[1:])
    xr.testing.assert_equal(results["b"], -bands + bands.values[1])
    xr.testing.assert_equal(results["c"], bands[1:].sum(("y", "x")))
