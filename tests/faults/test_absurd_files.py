"""A small file that claims a vast size is refused quickly, by name, in little memory."""

import json
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest


def npy(shape, fortran_order=False):
    def save():
        with open("a.npy", "wb") as file:
            header = {"descr": "<i2", "fortran_order": fortran_order, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(bytes(64))
        return "a.npy"

    return save


def hdf5(shape, **options):
    def save():
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("values", shape, "i2", **options)
        return "a.h5"

    return save


WIDTH, HEIGHT, BITS, STRIPS, BANDS, STRIP_ROWS, STRIP_BYTES = 256, 257, 258, 273, 277, 278, 279
TILE_WIDTH, TILE_HEIGHT, TILES, TILE_BYTES = 322, 323, 324, 325


def tiff(tags):
    def save():
        entries = sorted(({BITS: 8, 262: 1} | tags).items())
        folder = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in entries)
        start = b"II*\0" + struct.pack("<I", 72) + bytes(64) + struct.pack("<H", len(entries))
        Path("a.tif").write_bytes(start + folder + bytes(4))
        return "a.tif"

    return save


def strips(width, height, more=()):
    return tiff({WIDTH: width, HEIGHT: height, STRIPS: 8, STRIP_BYTES: 64} | dict(more))


def tiles(side, tile):
    sizes = {WIDTH: side, HEIGHT: side, TILE_WIDTH: tile, TILE_HEIGHT: tile}
    return tiff(sizes | {TILES: 8, TILE_BYTES: 64})


def wav(channels, size):
    def save():
        form = struct.pack("<IHHIIHH", 16, 1, channels, 8000, 0, 2 * channels % 65536, 16)
        sizes = struct.pack("<I4Q", 28, size, size, size // 2, 0)[:32]
        chunks = b"ds64" + sizes + b"fmt " + form + b"data\xff\xff\xff\xff"
        Path("a.wav").write_bytes(b"RF64\xff\xff\xff\xffWAVE" + chunks + bytes(64))
        return "a.wav"

    return save


def sigmf(field, value):
    def save():
        fields = {"core:datatype": "ri16_le", field: value}
        Path("a.sigmf-meta").write_text(json.dumps({"global": fields}))
        Path("a.sigmf-data").write_bytes(bytes(64))
        return "a.sigmf-meta"

    return save


FILES = {
    "NPY records": npy((2**40, 4)),
    "NPY samples": npy((4, 2**40)),
    "NPY channels": npy((1, 2**30, 1)),
    "NPY columns": npy((2**20, 2**20), fortran_order=True),
    "NPY overflow": npy((2**32, 2**32)),
    "HDF5 sides": hdf5((2**26, 2**26), chunks=(1, 1024)),
    "HDF5 channels": hdf5((2, 2**30, 2), chunks=(1, 1, 2)),
    "HDF5 overflow": hdf5((2**31, 2**31), chunks=(1, 1024)),
    "TIFF width": strips(2**32 - 1, 1),
    "TIFF long width": strips(2**29, 2),
    "TIFF height": strips(64, 2**32 - 1),
    "TIFF strips": strips(1, 2**31 - 1, {STRIP_ROWS: 1}),
    "TIFF bands": strips(8, 8, {BANDS: 65535}),
    "TIFF strip bytes": strips(80, 80, {STRIP_BYTES: 2**32 - 1, 259: 8}),
    "TIFF tile": tiles(16, 2**30),
    "TIFF large tile": tiles(16, 2**14),
    "TIFF tiles": tiles(2**19, 16),
    "WAV channels": wav(65535, 64),
    "SigMF channels": sigmf("core:num_channels", 2**62),
    "SigMF trailer": sigmf("core:trailing_bytes", 2**62),
}


@pytest.mark.parametrize("claim", FILES)
def test_an_absurd_file_is_refused(capped, claim):
    name = FILES[claim]()
    for options in [], ["--transpose"]:
        done = capped("sum", name, "-o", "out.npy", *options, status=1)
        assert name in done.stderr
        assert done.mebibytes < 48
        assert not list(Path().glob("*out*"))


def test_a_wav_that_claims_too_much_gives_what_it_holds(capped):
    done = capped("max(samples)", wav(2, 2**60)())
    assert done.stdout == "0\n" * 16
    assert f"a.wav: warning: its header claims {2**58} frames" in done.stderr
    assert done.mebibytes < 48
