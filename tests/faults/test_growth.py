"""At ten times the input, processor time grows in step and memory does not grow."""

import os
import re
import subprocess
import wave

import h5py
import numpy as np
import pytest
import segyio
from nptdms import ChannelObject, TdmsWriter
from PIL import Image
from scipy.io import savemat

RECORDS, SAMPLES = 2000, 2000
RAW = ["--type", "i16", "--samples", SAMPLES]


def assert_in_step(run):
    """The margins are wide: what is quadratic takes a hundred times as long."""
    usual, long = run(RECORDS), run(10 * RECORDS)
    assert long.seconds < 30 * usual.seconds + 0.5
    assert long.mebibytes < usual.mebibytes + 16


def save_zeros(records):
    with open("in.raw", "wb") as file:
        file.truncate(records * SAMPLES * 2)


@pytest.mark.parametrize("source", ["in.raw", "-"])
@pytest.mark.parametrize(
    "text",
    [
        "accumulate(2) | cast(f32)",
        "movmax(100, records, reflect) | movmean(200, samples)",
        "baseline(0, 9) | { a: cycle(7), b: histogram(99, 0, 1), c: std(records), d: peaks(0) }",
        "variety | decimate(4, records) | resize(samples=50)",
    ],
)
def test_pipelines(capped, text, source):
    names = ["a=", "b=", "c=", "d="] if "{" in text else [""]
    outputs = [word for name in names for word in ("-o", name + os.devnull)]

    def run(records):
        save_zeros(records)
        with subprocess.Popen(["cat", "in.raw"], stdout=subprocess.PIPE) as pipe:
            arguments = [text, source, *RAW, *outputs, "--memory", "8M"]
            return capped(*arguments, seconds=60, stdin=pipe.stdout)

    assert_in_step(run)


@pytest.mark.parametrize(
    "text",
    [
        "lowpass(0.1, records, zero_phase=true) | cumsum(records) | peaks(1, axis=records)",
        "x - median(samples) | x - movmedian(9, records, reflect) | psd(64, records)",
        "x - movmean(3000, records, nearest) | histogram2(min(samples), max(samples), 9, 0, 1)",
    ],
)
def test_what_a_stream_carries_from_block_to_block(capped, text):
    def run(records):
        save_zeros(records // 2)
        with open("in.raw") as file:
            raw = ["-", "--type", "i16", "--samples", 100]
            return capped(text, *raw, "-o", os.devnull, "--memory", "8M", seconds=60, stdin=file)

    assert_in_step(run)


@pytest.mark.parametrize(
    ("text", "output", "options"),
    [
        ("x", "out.wav", []),
        ("x", "out.sigmf-meta", []),
        ("x", "out.h5", []),
        ("x", "out.png", ["--every", "0.1s"]),
        ("{ a: max(samples), b: min(samples) }", "out.csv", []),
    ],
)
def test_outputs_with_a_time_axis(capped, text, output, options):
    def run(records):
        save_zeros(records // 2)
        raw = ["in.raw", "--type", "i16", "--samples", 20, "--step", "records=8kHz"]
        return capped(text, *raw, "-o", output, *options, "--memory", "8M", seconds=60)

    assert_in_step(run)


@pytest.mark.parametrize("text", ["psd(1024, samples)", "mix(0.1, samples) | psd(1000, samples)"])
def test_the_spectrum_of_one_long_record(capped, text):
    def run(records):
        np.lib.format.open_memmap("in.npy", "w+", "i2", (records * SAMPLES // 2,)).flush()
        arguments = [f"{text} | mean(records)", "in.npy", "-o", os.devnull, "--memory", "8M"]
        return capped(*arguments, seconds=60)

    assert_in_step(run)


def test_the_least_memory_does_not_repeat_a_transform_along_records(capped, command):
    np.save("in.npy", np.ones((4001, 50), "i2"))
    plan = command("explain", "fft(records)", "in.npy", "--device", "cpu", "--threads", 2).stdout
    least = re.search(r"minimum (\w+)", plan)[1]
    assert capped("fft(records)", "in.npy", "-o", os.devnull, "--memory", least).seconds < 1


def save_hdf5(values):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("values", data=values, chunks=(100, 100))


def save_wav(values):
    with wave.open("in.wav", "wb") as file:
        file.setparams((50, 2, 8000, 0, "NONE", ""))
        file.writeframes(values)


def save_tdms(values):
    """Each channel has segments of its own, so they are never in step."""
    with TdmsWriter("in.tdms") as writer:
        for i, run in enumerate(values.reshape(-1, 10 * SAMPLES)):
            writer.write_segment([ChannelObject("run", str(i % 4), run)])


SAVERS = {
    "tdms": save_tdms,
    "sgy": lambda values: segyio.tools.from_array2D(
        "in.sgy", values.reshape(-1, 10 * SAMPLES), format=3
    ),
    "npz": lambda values: np.savez("in.npz", values),
    "mat": lambda values: savemat("in.mat", {"x": np.asfortranarray(values)}),
    "npy": lambda values: np.save("in.npy", values),
    "h5": save_hdf5,
    "tif": lambda values: Image.fromarray(values.view("u2")).save("in.tif"),
    "wav": save_wav,
}


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("npy", "h5"),
        ("h5", "tif"),
        ("tif", "png"),
        ("wav", "npy"),
        *((source, "npy") for source in ["tdms", "sgy", "npz", "mat"]),
    ],
)
def test_formats(capped, source, output):
    def run(records):
        SAVERS[source](np.zeros((records, SAMPLES), "i2"))
        arguments = [f"in.{source}", "-o", f"out.{output}", "--memory", "8M"]
        return capped("threshold(0)", *arguments, seconds=60)

    assert_in_step(run)


@pytest.mark.parametrize("source", ["in.npy", "in.h5"])
def test_files_that_lie_across_their_records(capped, source):
    def run(records):
        values = np.zeros((SAMPLES // 100, 50 * records), "i2").T
        np.save("in.npy", values)
        with h5py.File("in.h5", "w") as file:
            tall = (len(values) + 1, 1)  # so that no read ever takes all of a chunk
            file.create_dataset("v", data=values, chunks=tall, maxshape=(None, None), compression=1)
        return capped("max", source, "-o", os.devnull, "--memory", "4M", seconds=60)

    assert_in_step(run)


def test_csv(capped):
    def run(records):
        with open("in.csv", "w") as file:
            file.write(("0," * 199 + "0\n") * records)
        return capped("cast(u8)", "in.csv", "-o", "out.csv", "--memory", "8M", seconds=60)

    assert_in_step(run)
