"""A small file that claims a vast size is refused quickly, by name, in little memory."""

import json
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat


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


def tdms(objects=1, count=1, path_bytes=8, properties=0, index=None, segments=0, length=None):
    def save():
        described = struct.pack("<I", objects)
        for i in range(min(objects, 20000)):
            path = f"/'g'/'{i}'".encode()
            described += struct.pack("<I", max(len(path), path_bytes)) + path
            described += (index or struct.pack("<IIIQ", 20, 5, 1, count)) + struct.pack(
                "<I", properties
            )

        def lead(flags, described, length):
            return b"TDSm" + struct.pack("<IIQQ", flags, 4713, length, described)

        raw = bytes(objects if segments else 64)
        content = lead(14, len(described), length or len(described + raw)) + described + raw
        Path("a.tdms").write_bytes(content + (lead(8, 0, 1) + b"1") * segments)
        return "a.tdms"

    return save


def daqmx(count=1, scalers=1, offset=0, widths=1, width=1):
    head = struct.pack("<IIIQI", 0x1269, 2**32 - 1, 1, count, scalers)
    return head + struct.pack("<7I", 0, 0, offset, 0, 0, widths, width)


def segy(fields):
    def save():
        content = bytearray(4000)
        for place, (form, value) in (
            {3221: ("H", 4), 3225: ("H", 5), 3501: ("B", 2)} | fields
        ).items():
            struct.pack_into(">" + form, content, place - 1, value)
        Path("a.sgy").write_bytes(content)
        return "a.sgy"

    return save


def npz(shape):
    def save():
        with zipfile.ZipFile("a.npz", "w") as archive:
            archive.write(npy(shape)())
        return "a.npz"

    return save


def mat(rows, columns):
    def save():
        savemat("a.mat", {"x": np.ones((3, 5))})
        content = Path("a.mat").read_bytes()
        Path("a.mat").write_bytes(
            content.replace(struct.pack("<2I", 3, 5), struct.pack("<2I", rows, columns))
        )
        return "a.mat"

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
    "TDMS objects": tdms(objects=2**32 - 1),
    "TDMS values": tdms(count=2**64 - 1),
    "TDMS chunk": tdms(objects=2, count=2**39, length=2**64 - 1),
    "TDMS path": tdms(path_bytes=2**32 - 1),
    "TDMS properties": tdms(properties=2**32 - 1),
    "TDMS scalers": tdms(index=daqmx(scalers=2**32 - 1)),
    "TDMS scaler's offset": tdms(index=daqmx(offset=2**32 - 1)),
    "TDMS buffers": tdms(index=daqmx(widths=2**32 - 1)),
    "TDMS buffer's width": tdms(index=daqmx(width=2**32 - 1)),
    "TDMS segments of many channels": tdms(objects=20000, index=daqmx(), segments=20000),
    "SEG-Y samples": segy({3269: ("I", 2**32 - 1)}),
    "SEG-Y text headers": segy({3505: ("h", 2**15 - 1)}),
    "SEG-Y first trace": segy({3521: ("Q", 2**64 - 1)}),
    "NPZ records": npz((2**40, 4)),
    "MAT sides": mat(2**15, 2**15),
    "MAT overflow": mat(2**31 - 1, 2**31 - 1),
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
