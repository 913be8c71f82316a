"""WAV and SigMF, which hold frames."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

wav = pytest.mark.reads("WAV")
sigmf = pytest.mark.reads("SigMF")


def save_wav(frames, bits=None, form="plain"):
    bits = bits or 8 * frames.itemsize
    data = frames.view("u1").reshape(frames.size, -1)[:, : bits // 8].tobytes()
    tag, channels = 3 if frames.dtype.kind == "f" else 1, frames.shape[1]
    frame = channels * bits // 8
    layout = struct.pack("<HIIHH", channels, 8000, 8000 * frame, frame, bits)
    description = struct.pack("<H", tag) + layout
    if form == "extensible":
        guid = struct.pack("<I", tag) + bytes.fromhex("00001000800000aa00389b71")
        description = b"\xfe\xff" + layout + struct.pack("<HHI", 22, bits, 0) + guid
    head = b"fmt " + struct.pack("<I", len(description)) + description + b"data"
    tail = data + b"JUNK\4\0\0\0junk"
    if form == "RF64":
        sizes = struct.pack("<IQQQI", 28, len(head + tail) + 44, len(data), len(frames), 0)
        content = b"RF64\xff\xff\xff\xffWAVEds64" + sizes + head + b"\xff" * 4 + tail
    else:
        content = b"RIFF" + struct.pack("<I", len(head + tail) + 8) + b"WAVE" + head
        content += struct.pack("<I", len(data)) + tail
    Path("a.wav").write_bytes(content)
    return "a.wav"


def save_sigmf(data, datatype, captures=(), **fields):
    fields = {f"core:{key}": value for key, value in (fields | {"datatype": datatype}).items()}
    Path("a.sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    Path(fields.get("core:dataset", "a.sigmf-data")).write_bytes(data)
    return "a.sigmf-meta"


@wav
@pytest.mark.parametrize("form", ["plain", "extensible", "RF64"])
@pytest.mark.parametrize(
    ("dtype", "bits"), [("u1", 8), ("i2", 16), ("i4", 24), ("i4", 32), ("f4", 32), ("f8", 64)]
)
def test_wav_codes_are_read_as_stored(reads_as, noise, dtype, bits, form):
    frames = noise(dtype, 100, 3) >> 8 if bits == 24 else noise(dtype, 100, 3)
    reads_as(frames, save_wav(frames, bits, form))


@wav
def test_wav_as_records(command, reads_as, noise):
    frames = noise("i2", 1_200_003, 2)
    records = frames[:-3].reshape(-1, 100, 2).swapaxes(1, 2)
    assert "12 of 400 bytes" in reads_as(records, save_wav(frames), "--samples", 100)
    reads_as(frames.T, "a.wav", "--transpose")
    assert "8000 frames a second" in command("info", "a.wav").stdout


@wav
@pytest.mark.parametrize("form", ["plain", "RF64"])
@pytest.mark.parametrize(("kept", "cause"), [(20, "cannot be read as WAV"), (200, "of 100 frames")])
def test_a_cut_off_wav_is_named(fails, noise, form, kept, cause):
    path = Path(save_wav(noise("i2", 100, 2), form=form))
    path.write_bytes(path.read_bytes()[:kept])
    fails(1, ["a.wav", cause], "sum", "a.wav", "-o", "out.npy")


@sigmf
@pytest.mark.parametrize(
    ("datatype", "dtype"),
    [("ru8", "u1"), ("ri16_be", ">i2"), ("rf32_le", "f4"), ("cf64_be", ">c16")],
)
def test_sigmf_by_either_file(reads_as, noise, datatype, dtype):
    frames = noise(dtype, 60, 2)
    reads_as(frames, save_sigmf(frames.tobytes(), datatype, num_channels=2))
    reads_as(frames.reshape(6, 10, 2).swapaxes(1, 2), "a.sigmf-data", "--samples", 10)
    reads_as(frames.T, "a.sigmf-data", "--transpose")


@sigmf
def test_sigmf_around_another_programs_file(reads_as, fails, noise):
    parts = noise("i2", 30, 2)
    data = b"header" + parts.tobytes() + b"footer"
    save_sigmf(data, "ci16_le", [{"core:header_bytes": 6}], trailing_bytes=6, dataset="a.bin")
    reads_as(parts.astype("f4").view("c8"), "a.sigmf-meta")
    fails(2, ["also an input"], "abs", "a.sigmf-meta", "-o", "a.bin", "--force")


@sigmf
@pytest.mark.parametrize(
    ("datatype", "fields", "cause"),
    [
        ("cu16_le", {}, "cu16_le"),
        ("", {}, "core:datatype"),
        (None, {}, "core:datatype"),
        ("ru8", {"num_channels": 0}, "0 channels"),
        ("ru8", {"num_channels": "2"}, "core:num_channels"),
        ("ru8", {"trailing_bytes": 99}, "cut off"),
        ("ru8", {"captures": [{}, {"core:header_bytes": 2}]}, "between its captures"),
    ],
)
def test_a_bad_sigmf_description_is_named(fails, datatype, fields, cause):
    fails(1, ["a.sigmf-meta", cause], "sum", save_sigmf(bytes(8), datatype, **fields))


@sigmf
def test_sigmf_with_a_byte_order_mark(reads_as):
    path = Path(save_sigmf(bytes([1, 2]), "ru8"))
    path.write_text(path.read_text(), encoding="utf-8-sig")
    reads_as(np.uint8([[1], [2]]), path.name)


@sigmf
def test_half_a_sigmf_pair(fails):
    save_sigmf(bytes(8), "ru8")
    Path("a.sigmf-data").rename("b.sigmf-data")
    fails(1, ["a.sigmf-data", "No such file"], "sum", "a.sigmf-meta")
    fails(1, ["b.sigmf-meta", "No such file"], "sum", "b.sigmf-data")
    Path("b.sigmf-meta").write_text('{\n"global": ')
    fails(1, ["line 2"], "sum", "b.sigmf-data")
