"""Types that files have and pipelines do not."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

HALVES = np.arange(2**16, dtype="u2").view("f2").reshape(256, 256)
WIDE = np.array([[0, 2**53 + 1], [2**63 - 1, 5]], "u8")


def test_npy(reads_as, fails):
    for values in HALVES, HALVES.astype(">f2"), np.asfortranarray(HALVES):
        np.save("a.npy", values)
        reads_as(HALVES.astype("f4"), "a.npy")
    np.save("a.npy", WIDE)
    reads_as(WIDE.astype("i8").T, "a.npy", "--transpose")
    np.save("a.npy", WIDE + np.uint64(1))
    fails(1, [str(2**63)], "sum", "a.npy")


@pytest.mark.parametrize("order", ["", "be"])
def test_raw_with_framing_that_is_no_whole_value(reads_as, noise, order):
    signed, unsigned, halves = (
        noise("i4", 9000, 6, 2),
        noise("u2", 9000, 6, 2),
        noise("f2", 9000, 6),
    )
    for name, stored, expected in [
        ("ci32", signed, signed @ [1, 1j]),
        ("cu16", unsigned, ((unsigned - 32767.5) @ [1, 1j]).astype("c8")),
        ("f16", halves, halves.astype("f4")),
        ("u64", unsigned[..., 0].astype("u8"), unsigned[..., 0].astype("i8")),
        ("bool", (unsigned[..., 0] % 3).astype("u1"), (unsigned[..., 0] % 3 > 0).astype("u1")),
    ]:
        rows = stored.astype(stored.dtype.newbyteorder(">" if order else "<")).reshape(9000, -1)
        np.pad(rows.view("u1"), ((0, 0), (3, 2)), constant_values=255).tofile("a.bin")
        options = [
            "--type",
            name + order,
            "--samples",
            3,
            "--channels",
            2,
            "--header",
            3,
            "--footer",
            2,
        ]
        reads_as(expected.reshape(-1, 3, 2).swapaxes(1, 2), "a.bin", *options)
        with open("a.bin", "rb") as file:
            reads_as(
                expected.reshape(-1, 2, 3).T, "-", *options, "--planar", "--transpose", stdin=file
            )


@pytest.mark.reads("HDF5")
def test_hdf5(reads_as, fails, noise):
    pairs = noise("i4", 4, 3, 2)
    with h5py.File("a.h5", "w") as file:
        file.update(wide=WIDE, vast=WIDE + np.uint64(1), mask=WIDE > 4)
        file["iq"] = pairs.view([("r", "i4"), ("i", "i4")])[..., 0]
    reads_as(WIDE.astype("i8"), "a.h5", "--dataset", "wide")
    reads_as((WIDE > 4).astype("u1"), "a.h5", "--dataset", "mask")
    reads_as(pairs @ [1, 1j], "a.h5", "--dataset", "iq")
    fails(1, [str(2**63)], "sum", "a.h5", "--dataset", "vast")


@pytest.mark.reads("TIFF")
def test_tiff(reads_as, create, noise):
    for options in {}, {"byteorder": ">"}, {"tile": (48, 48), "compression": "zlib"}:
        tifffile.imwrite("a.tif", HALVES, **options)
        reads_as(HALVES.astype("f4"), "a.tif")
    tifffile.imwrite("a.tif", WIDE)
    reads_as(WIDE.astype("i8"), "a.tif")
    for bits, options in [(12, {}), (12, {"tiled": True, "endianness": "big"}), (10, {}), (14, {})]:
        cells = noise("u2", 37, 21) >> (16 - bits)
        create(cells, nbits=bits, **options).close()
        reads_as(cells, "a.tif")


@pytest.mark.reads("SigMF")
def test_sigmf(reads_as, noise):
    pairs = noise(">u2", 9, 1, 2)
    pairs.tofile("a.sigmf-data")
    Path("a.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "cu16_be"}}))
    reads_as(((pairs - 32767.5) @ [1, 1j]).astype("c8"), "a.sigmf-meta")


def test_radio_captures_are_known_by_their_names(reads_as, noise):
    for name, dtype, middle in [("a.cu8", "u1", 127.5), ("a.CS16", "i2", 0), ("a.cf32", "f4", 0)]:
        pairs = noise(dtype, 12, 1, 2)
        pairs.tofile(name)
        values = ((pairs - middle) @ [1, 1j]).astype("c8")
        reads_as(values, name)
        reads_as(values.reshape(3, 1, 4), name, "--samples", 4)
    with open(name, "rb") as file:
        reads_as(values, "-.cf32", stdin=file)
