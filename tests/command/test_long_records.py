"""An input of one long record is split, and gives what it would give whole."""

import io
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

LENGTH = 20011
# Under this budget a record of LENGTH is long; with none, it is not.
TIGHT = ["--memory", "2M"]
SHAPES = [(LENGTH,), (1, LENGTH), (1, 1, LENGTH)]
CAPPED = Path(__file__).resolve().parents[1] / "faults" / "capped.py"


@pytest.fixture
def trace(noise):
    return noise("i2", LENGTH)


@pytest.fixture
def both_ways(command):
    """Writes whole.EXTENSION and split.EXTENSION from in.npy, and says whether it was split."""

    def run(pipeline, extension="npy"):
        assert "split:" not in command("explain", pipeline, "in.npy").stdout
        whole = command("run", pipeline, "in.npy", "-o", f"whole.{extension}", "--quiet")
        options = "-o", f"split.{extension}", "--quiet", "--chunk", 3000, *TIGHT
        assert command("run", pipeline, "in.npy", *options).stderr == whole.stderr
        return "split:" in command("explain", pipeline, "in.npy", *TIGHT).stdout

    return run


def assert_same_arrays():
    whole, split = np.load("whole.npy"), np.load("split.npy")
    slack = 1e-5 * abs(whole).max(initial=0) if whole.dtype.kind == "f" else 0
    np.testing.assert_allclose(split, whole, 0, slack, strict=True)


@pytest.mark.parametrize("shape", SHAPES[:2])
@pytest.mark.parametrize(
    "pipeline",
    [
        "mean",
        "argmax",
        "argmin(samples)",
        "peaks(32000, -32000)",
        "abs | peaks(30000, 5) | histogram(9, 0, 9000, of=width)",
        "abs | std(samples)",
        "crop(5, 9000, samples) | diff(samples)",
        "crop(20010, inf, samples)",
        "movsum(100, samples, step=7)",
        "movmax(33, samples, mirror, align=end)",
        "x - movmean(51, samples, reflect)",
        "decimate(4, samples)",
        "shift(-2.5, samples, nearest)",
        "resize(samples=300, filter=lanczos)",
        "baseline(0, 100)",
        "x / max",
        "histogram(16, -20000, 20000) | movsum(2, samples)",
        "histogram2(x, abs, 4, 0, 30000) | transpose",
        "transpose | accumulate(7)",
        "transpose | accumulate(7, max, keep) | transpose | diff(samples)",
    ],
)
def test_splitting_changes_no_result(both_ways, trace, shape, pipeline):
    np.save("in.npy", trace.reshape(shape))
    assert both_ways(pipeline)
    assert_same_arrays()


@pytest.mark.parametrize("pipeline", ["max(records)", "x - sum(channels)", "sum(samples) + x"])
def test_the_axes_of_one_value_stay_apart(both_ways, trace, pipeline):
    np.save("in.npy", trace.reshape(1, 1, -1))
    assert both_ways(pipeline)
    assert_same_arrays()


@pytest.mark.parametrize(
    "pipeline",
    [
        "crop(0, 50, samples) | peaks(0, axis=records)",
        "crossing(30000)",
        "movsum(5, samples, wrap)",
        "shift(argmax(samples), samples)",
        "x - crop(0, 1, samples)",
        "accumulate(2, sum, keep)",
        "resize(records=2)",
    ],
)
def test_some_pipelines_keep_the_record_whole(both_ways, trace, pipeline):
    np.save("in.npy", trace.reshape(1, -1))
    assert not both_ways(pipeline)
    assert_same_arrays()


@pytest.mark.parametrize("pipeline", ["max", "movmax(20000, samples)", "resize(samples=2)"])
def test_the_printed_minimum_is_enough(command, trace, pipeline):
    np.save("in.npy", trace)
    minimum = re.search(r"minimum (\w+)", command("explain", pipeline, "in.npy").stdout)[1]
    command("run", pipeline, "in.npy", "-o", "whole.npy")
    command("run", pipeline, "in.npy", "-o", "split.npy", "--memory", minimum)
    assert_same_arrays()


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["data"][()]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("pipeline", ["crop(9, inf, samples)", "max(samples)"])
@pytest.mark.parametrize(
    ("extension", "read"),
    [
        ("bin", Path.read_bytes),
        ("csv", Path.read_bytes),
        pytest.param("png", Path.read_bytes, marks=pytest.mark.writes("PNG")),
        pytest.param("h5", read_hdf5, marks=pytest.mark.writes("HDF5")),
        pytest.param("tif", tifffile.imread, marks=pytest.mark.writes("TIFF")),
    ],
)
def test_every_output_format(both_ways, trace, shape, pipeline, extension, read):
    np.save("in.npy", trace.reshape(shape))
    assert both_ways(pipeline, extension)
    whole, split = (read(Path(f"{name}.{extension}")) for name in ("whole", "split"))
    assert np.array_equal(split, whole)


def test_branches_mix_split_outputs_with_others(command, trace):
    np.save("in.npy", trace)
    job = "{ a: diff(samples), b: histogram(2, -32768, 32768), c: sum }"
    done = command("run", job, "in.npy", *(f"-o={name}={name}.npy" for name in "abc"), *TIGHT)
    assert "1 record, " in done.stderr
    assert np.array_equal(np.load("a.npy"), np.diff(trace.astype("i4")))
    assert np.load("b.npy").tolist() == [(trace < 0).sum(), (trace >= 0).sum()]
    assert np.load("c.npy").tolist() == trace.sum()


def test_a_pipe_that_is_cut_off_keeps_its_samples(command, trace):
    content = io.BytesIO()
    np.save(content, trace[None])
    piped = {"input": content.getvalue()[:-21], "text": False, "status": 1}
    said = command("run", "cast(i16)", "-", "-o", "out.npy", *TIGHT, **piped).stderr
    assert b"the outputs hold the 20000 samples" in said
    assert np.array_equal(np.load("out.npy"), trace[None, :20000])
    printed = command("run", "cast(i16)", "-", *TIGHT, **piped).stdout.decode()
    assert printed == ",".join(map(str, trace[:20000])) + "\n"


BIG = 48 << 20


def big_npy():
    np.lib.format.open_memmap("in.npy", "w+", "u1", (BIG,))[-1] = 7
    return ["in.npy"]


def big_raw(*options):
    with Path("in.bin").open("wb") as file:
        file.seek(BIG - 1)
        file.write(b"\7")
    return ["in.bin", "--type", "u8", *options]


def big_hdf5(shape):
    values = np.zeros(shape, "u1")
    values[..., -1] = 7
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("trace", data=values, chunks=(*shape[:-1], 100000))
    return ["in.h5"]


@pytest.mark.parametrize(
    "make",
    [
        big_npy,
        lambda: big_raw("--samples", BIG),
        lambda: big_raw("--samples", 1, "--transpose"),
        pytest.param(lambda: big_hdf5((BIG,)), marks=pytest.mark.reads("HDF5")),
        pytest.param(lambda: big_hdf5((1, BIG)), marks=pytest.mark.reads("HDF5")),
    ],
)
def test_memory_does_not_grow_with_the_record(cli, make):
    def run(*words):
        job = "{ a: argmax, b: movmax(3, samples) }"
        words = cli, "run", job, *words, "-o", "b=/dev/null", "-o", "-.csv", "--device", "cpu"
        limits = 1 << 27, 60, "used.txt"
        call = [sys.executable, CAPPED, *map(str, (*limits, *words, "--memory", "4M"))]
        printed = subprocess.run(call, capture_output=True, text=True, check=True).stdout
        return int(printed), float(Path("used.txt").read_text().split()[1])

    np.save("small.npy", np.zeros(LENGTH, "u1"))
    _, least = run("small.npy")
    place, mebibytes = run(*make())
    assert place == BIG - 1
    assert mebibytes < least + 24
