"""Files that lie across the order of their records are still read about once, in fixed memory."""

import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

SMALL = ["--memory", "1M"]
needs_hdf5 = pytest.mark.reads("HDF5")


@pytest.fixture
def traffic(cli):
    """Runs on the CPU, and gives the kernel's counts of the bytes and calls that read and wrote.

    HDF5 reads a compressed chunk each time that it decodes it, so the bytes count decodings too.
    """

    def run(*arguments, **keywords):
        words = [cli, "run", "sum", *arguments, "-o", os.devnull, "--device", "cpu", "--quiet"]
        with subprocess.Popen(words, **keywords) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            report = Path(f"/proc/{process.pid}/task/{process.pid}/io")
            try:
                counts = {
                    name: int(n) for name, n in re.findall(r"(\w+): (\d+)", report.read_text())
                }
            except OSError:
                pytest.skip("the kernel does not show a process's reads")
        assert process.returncode == 0
        return counts

    return run


def save_chunked(name, values, chunks, **options):
    with h5py.File(name, "w") as file:
        file.create_dataset("v", data=values, chunks=chunks, compression=1, **options)


def save_virtual(shape, parts):
    """`parts` pairs a place in the virtual dataset with the name of its source."""
    layout = h5py.VirtualLayout(shape, "i2")
    for place, name in parts:
        with h5py.File(name) as file:
            layout[place] = h5py.VirtualSource(file["v"])
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("v", layout)


def assert_read_once(counts, size):
    """Beside the file itself, the run may read back what it wrote to a temporary file."""
    assert size < counts["rchar"] - counts["wchar"] < 1.25 * size + (1 << 20)


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        ("i2", (9001, 301)),
        ("u1", (2100, 4500)),
        ("f4", (1500, 3, 350)),
        ("c16", (2000, 100)),
        (">i2", (70, 90, 333)),
    ],
)
def test_columns_of_a_long_file(reads_as, traffic, noise, dtype, shape):
    values = noise(dtype, *shape)
    np.save("c.npy", values)
    np.save("fortran.npy", values.T)
    reads_as(values.T, "c.npy", "--transpose", *SMALL)
    reads_as(values.T, "fortran.npy", *SMALL)
    assert traffic("fortran.npy", *SMALL)["rchar"] < 4 * values.nbytes + (1 << 20)


@pytest.mark.parametrize("rows", [1200, 12_000])
def test_the_reads_of_columns_stay_long_however_many_the_rows(traffic, rows):
    np.lib.format.open_memmap("a.npy", "w+", "i2", (rows, 3500)).flush()
    counts, size = traffic("a.npy", "--transpose", "--memory", "8M"), rows * 7000
    assert counts["syscr"] < size / 1000
    assert counts["rchar"] < 3 * size


@pytest.mark.parametrize("shape", [(1500, 700, 3), (300, 100, 128), (3, 3000, 128)])
def test_columns_of_framed_records_whose_channels_alternate(reads_as, traffic, noise, shape):
    records, samples, channels = shape
    frames = noise("i2", records, 4 + samples * channels + 1)
    frames.tofile("a.bin")
    options = ["--type", "i16", "--samples", samples, "--channels", channels, "--transpose"]
    options += ["--header", 8, "--footer", 2, "--memory", "4M" if records == 3 else "1M"]
    reads_as(frames[:, 4:-1].reshape(shape).transpose(1, 2, 0), "a.bin", *options)
    assert traffic("a.bin", *map(str, options))["rchar"] < 4 * frames.nbytes + (1 << 20)


def test_a_file_is_read_without_a_folder_for_temporary_files(reads_as, traffic, noise, monkeypatch):
    values = noise("i2", 9001, 301)
    np.save("a.npy", values.T)
    assert traffic("a.npy", *SMALL)["wchar"] >= values.nbytes
    monkeypatch.setenv("TMPDIR", "absent")
    assert traffic("a.npy", *SMALL)["wchar"] < 1000
    reads_as(values.T, "a.npy", *SMALL)


def test_a_file_that_shrinks_between_stripes(start):
    np.save("a.npy", np.zeros((2000, 3000), "f4"))
    process = start("abs", "a.npy", "--transpose", "-o", "-", *SMALL, stdout=subprocess.PIPE)
    process.stdout.read(1)
    os.truncate("a.npy", 1000)
    assert b"a.npy: it was cut off" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


@needs_hdf5
@pytest.mark.parametrize(
    ("shape", "chunks", "options"),
    [
        ((100_000, 12), (100_000, 1), []),
        ((1000, 1100), (1000, 1), []),
        ((50_001, 23), (20_000, 2), []),
        ((700, 9, 201), (600, 2, 50), []),
        ((700, 9, 201), (700, 1, 201), []),
        ((20_000, 60), (20_000, 60), []),
        ((12, 100_000), (1, 100_000), ["--transpose"]),
        ((201, 9, 700), (50, 2, 600), ["--transpose"]),
    ],
)
def test_each_chunk_is_decoded_once(reads_as, traffic, noise, shape, chunks, options):
    values = noise("i2", *shape)
    save_chunked("a.h5", values, chunks)
    reads_as(values.T if options else values, "a.h5", *options, *SMALL)
    assert_read_once(traffic("a.h5", *options, *SMALL), values.nbytes)


@needs_hdf5
def test_columns_of_a_dataset_with_no_chunks(reads_as, traffic, noise):
    values = noise("i2", 2000, 1000)
    with h5py.File("a.h5", "w") as file:
        file["v"] = values
    reads_as(values.T, "a.h5", "--transpose", *SMALL)
    assert traffic("a.h5", "--transpose", *SMALL)["rchar"] < 3 * values.nbytes


@needs_hdf5
def test_tall_chunks_with_a_hole_in_a_series(reads_as, noise):
    values = noise("f4", 40_000, 6)
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("v", values.shape, "f4", chunks=(30_000, 1), compression=1)
        dataset.attrs["_FillValue"] = np.float32("nan")
        dataset[:, :4] = values[:, :4]
        dataset[30_000:, 4:] = values[30_000:, 4:]
    values[:30_000, 4:] = np.nan
    reads_as(np.concatenate([values, values]), "a.h5", "a.h5", *SMALL)


# The shape of the whole, the places of its sources, and chunks too large for HDF5's cache.
VIRTUAL = {
    "whole": ((3000, 800), [np.s_[:]], (3000, 200)),
    "joined": ((3000, 800), [np.s_[:1500], np.s_[1500:]], (1500, 400)),
    "channels": ((600_000, 3), [np.s_[:, k] for k in range(3)], (600_000,)),
    "stacked": ((1000, 2, 600), [np.s_[:, k] for k in range(2)], (1000, 600)),
    "one record": ((3_000_000,), [np.s_[:]], (1_500_000,)),
}


@needs_hdf5
@pytest.mark.parametrize("case", VIRTUAL)
def test_each_chunk_under_a_virtual_dataset_is_decoded_once(reads_as, traffic, noise, case):
    shape, places, chunks = VIRTUAL[case]
    values = noise("i2", *shape)
    parts = [(place, f"{k}.h5") for k, place in enumerate(places)]
    for place, name in parts:
        save_chunked(name, values[place], chunks)
    save_virtual(shape, parts)
    reads_as(values, "virtual.h5", *SMALL)
    assert_read_once(traffic("virtual.h5", *SMALL), values.nbytes)


@needs_hdf5
def test_sources_whose_records_alternate(reads_as, traffic, noise):
    values = noise("i2", 4000, 600)
    parts = [(np.s_[k::2], f"{k}.h5") for k in range(2)]
    for place, name in parts:
        save_chunked(name, values[place], (2000, 600))
    save_virtual(values.shape, parts)
    reads_as(values, "virtual.h5")
    assert_read_once(traffic("virtual.h5"), values.nbytes)


def test_large_results_of_a_mapped_file_on_several_threads(reads_as, noise):
    values = noise("i2", 3001, 2999)
    np.save("a.npy", values)
    reads_as(values, "a.npy", "--threads", 5)
