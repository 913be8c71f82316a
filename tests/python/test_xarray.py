"""Dimension names and coordinates."""

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_allclose, assert_array_equal

xr = pytest.importorskip("xarray")

START = np.datetime64("2024-01-01T00:00:00", "ns")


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
