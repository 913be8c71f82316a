"""Raw and NPY, from files and pipes."""

import io
from pathlib import Path

import numpy as np
import pytest

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8", "c8", "c16"]
BYTES = {"text": False}


def npy(values, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, values, version)
    return buffer.getvalue()


def npy_with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + bytes(64)


@pytest.mark.parametrize("dtype", TYPES)
def test_npy_types_in_either_byte_order_and_axis_order(reads_as, noise, dtype):
    values = noise(dtype, 37, 45)
    Path("a.npy").write_bytes(npy(values))
    Path("b.NPY").write_bytes(npy(np.asfortranarray(values.astype(f">{dtype}"))))
    reads_as(values, "a.npy")
    reads_as(values, "b.NPY")


@pytest.mark.parametrize("shape", [(9,), (0, 4), (1, 1), (5, 3, 7)])
@pytest.mark.parametrize("order", "CF")
def test_npy_shapes(reads_as, noise, shape, order):
    values = np.asarray(noise("i2", *shape), order=order)
    np.save("a.npy", values)
    reads_as(values, "a.npy")
    if values.size:
        reads_as(values.T, "a.npy", "--transpose")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_through_a_pipe(reads_as, noise, version):
    values = np.asfortranarray(noise("f4", 300, 70))
    reads_as(values, "-", input=npy(values, version), **BYTES)


def test_booleans_are_bytes(reads_as):
    np.save("a.npy", np.eye(3, dtype=bool))
    reads_as(np.eye(3, dtype="u1"), "a.npy")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an NPY file"),
        (npy(np.zeros(4))[:60], "cut off"),
        (npy(np.zeros((4, 4)))[:-1], "127 of 128"),
        (npy(np.zeros(4, "M8[s]")), "f32"),
        (npy(np.zeros(4, "i2,i2")), "structured"),
        (npy(np.zeros(())), "0 dimensions"),
        (npy(np.zeros((1, 1, 1, 1))), "4 dimensions"),
        (npy(np.zeros((3, 0))), "no samples"),
        (npy(np.zeros((3, 0), "f2")), "no samples"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", "64 KiB"),
        (npy_with_header("{'descr': '<i2', 'fortran_order': False, 'shape': (-1,)}"), "damaged"),
        (
            npy_with_header(f"{{'descr': '<i2', 'fortran_order': True, 'shape': ({2**62}, 9)}}"),
            "2^63",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_npy_is_named(fails, content, cause):
    Path("bad.npy").write_bytes(content)
    fails(1, ["bad.npy", cause], "sum", "bad.npy", "-o", "out.npy")


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("source", ["a.npy", "-"])
def test_raw_framing(reads_as, noise, planar, source):
    values = noise(">i2", 41, 3, 50)
    records = values if planar else values.swapaxes(1, 2)
    content = b"o" * 7 + b"".join(b"h" * 5 + record.tobytes() + b"f" * 3 for record in records)
    Path("a.npy").write_bytes(content)
    options = ["--type=i16be", "--samples=50", "--channels=3", "--offset=7"]
    options += ["--header=5", "--footer=3"]
    options += ["--planar"] * planar
    reads_as(values, source, *options, input=content, **BYTES)
    reads_as(values.T, source, *options, "--transpose", input=content, **BYTES)


@pytest.mark.parametrize("shape", [(300, 9001), (100003, 3), (3, 100003)])
def test_transposing_in_bands(reads_as, noise, shape):
    values = noise("i2", *shape)
    values.tofile("a.bin")
    reads_as(
        values.T, "a.bin", "--type", "i16", "--samples", shape[1], "--transpose", "--memory", "8M"
    )


def test_files_larger_than_the_budget(command, noise):
    values = noise("i2", 2000, 5003)
    Path("a.bin").write_bytes(b"odd" + values.tobytes()[:7_000_001])
    Path("b.bin").write_bytes(b"odd" + values.tobytes()[7_000_001:] + b"cut")
    options = [
        "--type",
        "i16",
        "--samples",
        "5003",
        "--offset",
        "3",
        "--memory",
        "4M",
        "-o",
        "o.npy",
    ]
    command("run", "accumulate(8) | max(samples)", "a.bin", "b.bin", *options)
    assert np.array_equal(np.load("o.npy"), values.reshape(-1, 8, 5003).sum(1).max(1))


@pytest.mark.parametrize("source", ["a.bin", "-"])
def test_a_cut_record_is_left_out_and_counted(reads_as, source):
    content = bytes(range(27))
    Path("a.bin").write_bytes(content)
    expected = np.arange(20, dtype="u1").reshape(2, 10)
    said = reads_as(expected, source, "--type", "u8", "--samples", 10, input=content, **BYTES)
    assert b"7 of 10 bytes" in said


def test_raw_needs_its_type_and_its_offset(fails):
    Path("a.dat").write_bytes(bytes(8))
    fails(2, ["a.dat", "--type"], "sum", "a.dat")
    fails(2, ["standard input", "--type"], "sum", "-", input="1234")
    fails(1, ["a.dat", "--offset"], "sum", "a.dat", "--type=u8", "--samples=1", "--offset=9")
