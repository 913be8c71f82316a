"""After a gap between the files of a series, every output still has the right times."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from test_pictures import GREY, panels, places

pytestmark = pytest.mark.reads("CSV")

TIMES = np.r_[0:20, 40:50, 60:80] / 4


def series(columns=2, late=0):
    """Its values are its times, negated so that they are not taken for copies of them."""
    Path("run").mkdir()
    for number, times in enumerate(np.split(TIMES, [20, 30])):
        table = np.tile(times + late * (number == 2), (1 + columns, 1)).T * np.r_[1, [-1] * columns]
        header = "time" + ",v" * columns
        np.savetxt(f"run/{number}.csv", table, "%.2f", ",", header=header, comments="")
    return "run"


@pytest.mark.parametrize(
    "text",
    ["x", "accumulate(2, mean)", "{ a: max(samples), b: crop(3, inf, records) | min(samples) }"],
)
def test_csv(command, text):
    command("run", text, series(), "--labels", "-o", "out.csv")
    found = np.genfromtxt("out.csv", delimiter=",", skip_header=1)
    assert found[-1, 0] > 19.5
    np.testing.assert_array_equal(found[:, 1], -found[:, 0])
    np.testing.assert_array_equal(found[3:, 2], -found[3:, 0])


@pytest.mark.writes("HDF5")
def test_hdf5(command):
    command("run", "x", series(), "-o", "out.h5")
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["time"], TIMES)


@pytest.mark.writes("SigMF")
@pytest.mark.writes("WAV")
def test_frames(command):
    command("run", "x", series(), "-o", "out.sigmf-meta")
    captures = json.loads(Path("out.sigmf-meta").read_text())["captures"]
    assert [tuple(each.values()) for each in captures] == [(0, 0), (20, 40), (30, 60)]
    found = command("run", "x", "out.sigmf-meta", "--labels").stdout.splitlines()[1:]
    np.testing.assert_array_equal(np.loadtxt(found, delimiter=","), np.c_[TIMES, -TIMES, -TIMES])
    assert "cannot mark a gap" in command("run", "x", "run", "-o", "out.wav").stderr


@pytest.mark.writes("PNG")
@pytest.mark.parametrize("columns", [1, 9])
@pytest.mark.parametrize("late", [0, 10**9])
def test_a_picture_is_grey_in_a_gap(command, columns, late):
    command("run", "x", series(columns, late), "-o", "out.png")
    plot = panels()[0]
    along = (plot[:, 5] if columns > 1 else plot[3]) == GREY
    grey = places(along.all(1))[:, 0]
    expected = (0, 1, 1) if late else (0.25, 0.75, 0.375)
    assert (grey[0], grey[-1], len(grey) / len(along)) == pytest.approx(expected, abs=0.02)
