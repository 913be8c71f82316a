"""The starts, steps and units that files give, and the times of a series."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from scipy.io import wavfile

reads = pytest.mark.reads


def close(text):
    return pytest.approx(float(text), 1e-8, 0)


@pytest.fixture
def rulers(command):
    """What `info` says of each axis: its start, step and unit, or why it has none."""

    def read(*arguments):
        said = command("info", *arguments).stdout
        found = re.findall(r"(\w+) from (\S+) ?\S*, in steps of (\S+) ?(\S*)", said)
        known = {axis: (close(a), close(b), unit) for axis, a, b, unit in found}
        return known | dict(re.findall(r"(\w+) have no step: (.*)", said))

    return read


def table(title, times, form="{:.6f}", name="a.csv"):
    rows = (f"{form.format(time)},{i % 3},{i % 5}\n" for i, time in enumerate(times))
    Path(name).write_text(f"{title},a,b\n" + "".join(rows))
    return name


TICKS = np.arange(3000)
DATES = np.datetime64("2023-12-31T23:59:00.000") + 250 * TICKS


@reads("CSV")
@pytest.mark.parametrize(
    ("title", "times", "form", "ruler"),
    [
        ("Time", TICKS / 48000, "{:.6f}", (0, 1 / 48000, "s")),
        ("Time", TICKS / 44100 - 0.01, "{:.4e}", (-0.01, 1 / 44100, "s")),
        ("t", np.cumsum(np.full(3000, 0.1)), "{}", (0.1, 0.1, "s")),
        ("t", [0, 0.011, 0.022], "{}", (0, 0.011, "s")),
        ("Time (ms)", 5 + 2 * TICKS, "{}", (0.005, 0.002, "s")),
        ("time_us", TICKS, "{}", (0, 1e-6, "s")),
        ("Time [min]", TICKS, "{}", (0, 60, "s")),
        ("Wavelength (nm)", 400 + TICKS, "{}", (4e-7, 1e-9, "m")),
        ("Timestamp", DATES, "{}", (0, 0.25, "s")),
    ],
)
def test_a_time_column_that_is_even_to_its_digits(rulers, title, times, form, ruler):
    assert rulers(table(title, times, form)) == {"records": ruler}


@reads("CSV")
@pytest.mark.parametrize(
    ("title", "times", "form", "cause"),
    [
        ("Time", np.delete(TICKS, 500) / 1000, "{:.3f}", "uneven"),
        ("Time", np.delete(TICKS, 2500) / 1000, "{:.6f}", "uneven"),
        ("Time", np.delete(TICKS, 2500) / 1000, "{:.3f}", "uneven"),
        ("Time", np.delete(TICKS, 2500) / 500, "{:.3f}", "uneven"),
        ("Time", np.delete(TICKS, 2998), "{}", "uneven"),
        ("Time", [0, 0.1, 0.2, 0.4, 0.5], "{}", "uneven"),
        ("Time", TICKS + np.sin(TICKS) / 9, "{:.6f}", "uneven"),
        ("Index", TICKS, "{}", "Increment"),
        ("timestamp", 1_700_000_000_000 + 10 * TICKS, "{}", "too great to be in seconds"),
        ("Bias (V)", TICKS / 10, "{}", "no unit"),
    ],
)
def test_the_error_for_a_unit_says_why_a_column_gives_no_step(fails, title, times, form, cause):
    fails(2, [cause, "--step"], "movmean(2s, records)", table(title, times, form))


@reads("CSV")
def test_an_index_with_a_start_and_an_increment(rulers, fails, command):
    rows = "".join(f"{i},{i % 3},{i % 5},\n" for i in range(40))
    Path("a.csv").write_text("X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-3e-07,5e-10\n" + rows)
    assert rulers("a.csv") == {"records": (-3e-7, 5e-10, "s")}
    assert rulers("a.csv", "--transpose") == {"samples": (-3e-7, 5e-10, "s")}
    assert rulers("a.csv", "--step", "records=2s") == {"records": (-3e-7, 2, "s")}
    fails(2, ["records"], "gaussian(1, samples)", "a.csv")
    command("run", "gaussian(1, samples)", "a.csv", "--step", "samples=1m")
    command("run", "gaussian(1, samples)", table("Index", range(20)))


@reads("CSV")
def test_a_pipe_warns_when_its_times_leave_their_step(command):
    text = Path(table("Time", np.delete(np.arange(30000), 29000))).read_text()
    assert "uneven by line 29002" in command("run", "sum", "-.csv", input=text).stderr


@reads("WAV")
def test_frames_cut_into_records(rulers, reads_as, noise):
    frames = noise("i2", 80, 4)
    wavfile.write("a.wav", 8000, frames)
    assert rulers("a.wav") == {"records": (0, 1 / 8000, "s")}
    assert rulers("a.wav", "--samples", 8) == {
        "records": (0, 1e-3, "s"),
        "samples": (0, 1 / 8000, "s"),
    }
    reads_as(frames[:, [3, 0, 1]], "a.wav", "--columns", "4,1-2")


@reads("HDF5")
def test_dimension_scales(rulers, command):
    coordinates = {
        "depth": ("depth", np.float32(900 - 0.1 * TICKS[:50]), {"units": "km"}),
        "angle": [1, 2, 4],
        "time": DATES[:7].astype("M8[ns]"),
    }
    array = xarray.DataArray(np.ones((50, 3, 7)), coordinates, list(coordinates), "v")
    array.to_netcdf("a.nc", engine="h5netcdf")
    expected = {"records": (9e5, -100, "m"), "samples": (0, 0.25, "s")}
    assert rulers("a.nc") == expected | {"channels": "its dimension scale is uneven"}
    assert "time runs along its samples; --transpose" in command("run", "sum", "a.nc").stderr


def prodml(name, start, values, order=("time", "locus")):
    with h5py.File(name, "w") as file:
        raw = file.create_group("Acquisition/Raw[0]")
        raw.parent.attrs.update(
            {"SpatialSamplingInterval": 2.0, "SpatialSamplingInterval.uom": "m"}
        )
        raw.attrs.update(OutputDataRate=100.0, StartLocusIndex=-3)
        raw["RawData"] = values if order[0] == "time" else values.T
        raw["RawData"].attrs["Dimensions"] = np.array(order, "S")
        raw["RawDataTime"] = 1_600_000_000_000_000 + 10_000 * (start + TICKS[: len(values)])
    return name


@reads("HDF5")
@pytest.mark.parametrize("turned", [False, True])
def test_a_series_goes_by_its_own_times(rulers, reads_as, fails, command, noise, turned):
    values, options = noise("i2", 30, 4), ["--transpose"] * turned
    order = ("locus", "time") if turned else ("time", "locus")
    a, b, c = (prodml(f"{i}.h5", i, values[i : i + 10], order) for i in (0, 10, 20))
    assert rulers(a, *options) == {"records": (0, 0.01, "s"), "samples": (-6, 2, "m")}
    assert "gap" not in reads_as(values, a, b, c, *options)
    for files in (b, a), (a, a):
        fails(1, ["out of order", "2020-09-13T12:26:40", "--join"], "sum", *files, *options)
    reads_as(np.r_[values[10:20], values[:10]], b, a, "--join", *options)
    kept = np.r_[values[:10], values[20:]]
    assert "gap of 10 records" in reads_as(kept, a, c, *options)
    fails(1, ["20.h5", "gap", "--join"], "movmean(3, records)", a, c, *options, "-o", "out.npy")
    command("run", "accumulate(6)", a, c, *options, "-o", "out.npy")
    groups = [values[:6], values[6:10], values[20:24], values[24:]]
    np.testing.assert_array_equal(np.load("out.npy"), [group.sum(0) for group in groups])


@reads("CSV")
def test_a_series_of_tables(fails, command):
    early, late = (table("Time", TICKS[:20] / 10 + i, name=f"{i}.csv") for i in (0, 2))
    command("run", "movmean(1s, time)", early, late)
    command("run", "movmean(1s, time)", early, early)  # captures that count from their triggers
    fails(1, ["out of order"], "sum", late, early)
    fails(1, ["gap"], "diff(records)", early, table("Time", TICKS[:20] / 10 + 2.1))
    fails(2, ["another step"], "movmean(1s, records)", early, table("Time", TICKS[:20] + 2))


@reads("CSV")
def test_a_series_whose_axis_starts_again_has_no_step(fails):
    sweep = table("Frequency (Hz)", TICKS[:20])
    fails(2, ["starts again"], "crop(3Hz, 9Hz, records)", sweep, sweep)


@reads("HDF5")
def test_a_series_whose_places_differ_has_no_distances(fails, noise):
    files = [prodml(f"{i}.h5", i, noise("i2", 10, 4)) for i in (0, 10)]
    with h5py.File(files[1], "r+") as file:
        file["Acquisition/Raw[0]"].attrs["StartLocusIndex"] = 100
    fails(2, ["10.h5 starts elsewhere"], "crop(0m, 4m, samples)", *files)


@reads("SigMF")
def test_a_gap_drops_the_record_that_it_cuts(reads_as):
    for name, second, count in [("a", "00.00", 10), ("b", "05.00", 8)]:
        np.arange(count, dtype="u1").tofile(f"{name}.sigmf-data")
        description = {"global": {"core:datatype": "ru8", "core:sample_rate": 4}}
        description["captures"] = [{"core:datetime": f"2020-01-01T00:00:{second}Z"}]
        Path(f"{name}.sigmf-meta").write_text(json.dumps(description))
    expected = np.tile(np.arange(8, dtype="u1"), 2).reshape(4, 1, 4)
    reads_as(expected, "a.sigmf-meta", "b.sigmf-meta", "--samples", 4)


@reads("TIFF")
def test_a_map_in_metres(rulers, create):
    create(np.ones((3, 4), "u1")).close()
    assert rulers("a.tif") == {"records": (4099985, -30, "m"), "samples": (500015, 30, "m")}
    create(np.ones((3, 4), "u1"), (30, 1, 0, 1, -30, 0)).close()
    assert rulers("a.tif") == {}
