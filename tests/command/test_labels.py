"""Axes in the outputs: --step, --labels, the columns of one CSV, and HDF5's dimension scales."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

VALUES = np.arange(24, dtype="f4").reshape(6, 4)
STEPS = "--step", "records=1kHz", "--step", "samples=2m"


def rows(path="out.csv"):
    return list(csv.reader(Path(path).read_text("utf-8").splitlines()))


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        ("sum(samples) | crop(2, 4, records)", "time (s),value\n0.002,38\n0.003,54\n"),
        ("max(records) | crop(4m, inf, distance)", "distance (m),value\n4,22\n6,23\n"),
        (
            "crop(1, 2, records) | crop(1, 3, samples)",
            "time (s),distance 2 m,distance 4 m\n0.001,5,6\n",
        ),
        ("histogram(2, 0, 24)", "bin,count\n6,12\n18,12\n"),
        ("max", "value\n23\n"),
    ],
)
def test_labels(write, pipeline, expected):
    write(VALUES, "out.csv", pipeline, "--labels", *STEPS)
    assert Path("out.csv").read_text() == expected


def test_labels_of_three_axes_and_of_a_split_record(write):
    write(VALUES.reshape(3, 4, 2), "out.csv", "x", "--labels")
    assert rows()[0] == ["record", "channel", "sample 0", "sample 1"]
    assert rows()[7] == ["1", "2", "12", "13"]
    write(np.arange(9000.0), "out.csv", "x", "--labels", "--step", "samples=4ns", "--memory", "1M")
    assert rows()[::9000] == [["time (s)", "value"], ["3.5996e-05", "8999"]]


@pytest.mark.reads("CSV")
def test_a_files_titles_never_become_formulas(command):
    titles = ["time", "=1+A1", "@SUM(A1)", "a;-b", 'say "x", y']
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([titles, *([i / 2, 1, 2, 3, 4] for i in range(9))])
    command("run", "x", "a.csv", "--labels", "-o", "out.csv")
    assert rows()[0] == ["time (s)", "'=1+A1", "'@SUM(A1)", "a;'-b", 'say "x", y']


@pytest.mark.reads("CSV")
@pytest.mark.reads("WAV")
@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("x a.csv", "record,a,b\n"),
        ("max(records) a.csv", "sample,value\na,1\nb,2\n"),
        ("max(samples) a.csv --transpose", "record,value\na,1\nb,2\n"),
        ("x a.wav --columns 3,1", "time (s),channel 3,channel 1\n"),
        ("max a.wav --samples 2", "channel,value\nchannel 1,0\n"),
        ("rfft(records)|abs a.csv", "frequency (cycles/sample),a,b\n"),
        ("rfft(records)|abs a.csv --step records=0.5", "frequency,a,b\n"),
    ],
)
def test_labels_name_the_files_columns(command, arguments, start):
    Path("a.csv").write_text("a,b\n" + "1,2\n" * 4)
    wavfile.write("a.wav", 8000, np.zeros((4, 3), "i2"))
    assert command("run", *arguments.split(), "--labels").stdout.startswith(start)


def test_branches_are_the_columns_of_one_file(write, noise):
    values = noise("i2", 3000, 5)
    job = """{ top: max(samples), late: sum(samples) | x - mean(records),
               s: min(samples) | movmax(3, records) }"""
    write(values, "out.csv", job, "--labels", "--step", "records=2s", "--chunk", 64)
    assert rows()[0] == ["time (s)", "top", "late", "s"]
    found = np.genfromtxt("out.csv", delimiter=",", skip_header=1)
    sums, lows = values.sum(1), values.min(1)
    highs = np.r_[np.nan, np.max([lows[:-2], lows[1:-1], lows[2:]], 0), np.nan]
    expected = np.c_[2 * np.arange(3000), values.max(1), sums - sums.mean(), highs]
    np.testing.assert_allclose(found, expected, atol=0.02)
    write(VALUES, "out.csv", "{ low: min, high: max }")
    assert rows() == [["low", "high"], ["0", "23"]]


@pytest.mark.parametrize("other", ["x", "max(records)", "max(samples) | accumulate(2)", "max"])
def test_columns_must_lie_along_one_axis(fails, other):
    np.save("a.npy", VALUES)
    fails(2, ["same axis"], f"{{ a: max(samples), b: {other} }}", "a.npy", "-o", "out.csv")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--step 4ns", "records="),
        ("--step samples=4furlongs", "--step"),
        ("--step samples=1s --step samples=2s", "twice"),
        ("--step records=1s", "one record"),
        ("--step channels=1m", "channels"),
        ("--labels -o out.npy", "CSV"),
        ("--every 5", "0.5s"),
    ],
)
def test_wrong_options(fails, options, says):
    np.save("a.npy", VALUES[0])
    fails(2, [says], "x", "a.npy", *options.split())


@pytest.mark.parametrize(("given", "meant"), [("samples", "records"), ("records", "samples")])
def test_a_rate_for_an_axis_of_one_value_is_refused(fails, command, given, meant):
    np.save("a.npy", np.ones((50, 1) if given == "samples" else (1, 50)))
    fails(2, [f"--step {meant}="], "lowpass(9Hz, time)", "a.npy", "--step", f"{given}=1kHz")
    command("run", "x", "a.npy", "--step", f"{given}=1kHz", "--step", f"{meant}=1m")


@pytest.mark.reads("CSV")
def test_errors_name_the_true_cause(fails):
    Path("a.csv").write_text("time,a,b\n" + "".join(f"{100 + i},1,2\n" for i in range(9)))
    fails(2, ["separate channels"], "transpose | gaussian(2, records)", "a.csv")
    fails(2, ["from the first", "100s"], "transpose | crop(102s, 104s, time)", "a.csv")


@pytest.mark.writes("HDF5")
def test_xarray_opens_hdf5_with_its_coordinates(write, reads_as, noise):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    values = noise("c8", 8, 6)
    job = """{ a: abs, # a comment, with | and }
               b: { c: real | max(samples), d: real | accumulate(2), },
               e: fft(records) | power | db, }"""
    write(values, "out.h5", job, *STEPS)
    with xarray.open_dataset("out.h5", engine="h5netcdf") as found:
        assert {name: array.dims for name, array in found.items()} == {
            "a": ("time", "distance"),
            "c": ("time",),
            "d": ("time_2", "distance"),
            "e": ("frequency", "distance"),
        }
        np.testing.assert_allclose(found.time, np.arange(8) / 1e3)
        np.testing.assert_allclose(found.time_2, np.arange(0.5, 8, 2) / 1e3)
        np.testing.assert_allclose(found.frequency, np.fft.fftfreq(8, 1e-3))
        np.testing.assert_array_equal(found.c, values.real.max(1))
        units = [
            found[name].attrs.get("units") for name in ("time", "distance", "frequency", "e", "a")
        ]
        assert units == ["s", "m", "Hz", "dB", None]
    write(VALUES, "one.h5", "x", "--step", "samples=2m")
    reads_as(VALUES, "one.h5")
