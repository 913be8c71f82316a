"""WAV and SigMF, which hold frames."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest

wav = pytest.mark.reads("WAV")
sigmf = pytest.mark.reads("SigMF")


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


JUNK = chunk(b"JUNK", b"junk")
TAGS = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"take one"))


def save_wav(frames, bits=None, form="plain", claimed=None, tail=JUNK, rate=8000, name="a.wav"):
    bits = bits or 8 * frames.itemsize
    data = frames.view("u1").reshape(frames.size, -1)[:, : bits // 8].tobytes()
    claimed = len(data) if claimed is None else claimed
    tag, channels = 3 if frames.dtype.kind == "f" else 1, frames.shape[1]
    frame = channels * bits // 8
    layout = struct.pack("<HIIHH", channels, rate, rate * frame, frame, bits)
    description = struct.pack("<H", tag) + layout
    if form == "extensible":
        guid = struct.pack("<I", tag) + bytes.fromhex("00001000800000aa00389b71")
        description = b"\xfe\xff" + layout + struct.pack("<HHI", 22, bits, 0) + guid
    head = chunk(b"fmt ", description) + b"data"
    size = len(head + tail) + claimed + 8
    if form == "RF64":
        sizes = struct.pack("<QQQI", size + 36, claimed, claimed // frame, 0)
        head = b"RF64\xff\xff\xff\xffWAVE" + chunk(b"ds64", sizes) + head + b"\xff" * 4
    elif form == "Wave64":
        guid = bytes.fromhex("f3acd3118cd100c04f8edb8a")
        head = (
            b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", claimed + 104)
        )
        head += b"wave" + guid + b"fmt " + guid + struct.pack("<Q", 40) + description
        head += b"data" + guid + struct.pack("<Q", claimed + 24)
        tail = tail and bytes(-len(data) % 8) + b"junk" + guid + struct.pack("<Q", 32) + bytes(8)
    else:
        head = b"RIFF" + struct.pack("<I", size % 2**32) + b"WAVE" + head
        head += struct.pack("<I", claimed)
    Path(name).write_bytes(head + data + tail)
    return name


def save_sigmf(data, datatype, captures=(), **fields):
    fields = {f"core:{key}": value for key, value in (fields | {"datatype": datatype}).items()}
    Path("a.sigmf-meta").write_text(json.dumps({"global": fields, "captures": captures}))
    Path(fields.get("core:dataset", "a.sigmf-data")).write_bytes(data)
    return "a.sigmf-meta"


@wav
@pytest.mark.parametrize("form", ["plain", "extensible", "RF64", "Wave64"])
@pytest.mark.parametrize(
    ("dtype", "bits"), [("u1", 8), ("i2", 16), ("i4", 24), ("i4", 32), ("f4", 32), ("f8", 64)]
)
def test_wav_codes_are_read_as_stored(reads_as, noise, dtype, bits, form):
    frames = noise(dtype, 100, 3) >> 8 if bits == 24 else noise(dtype, 100, 3)
    assert reads_as(frames, save_wav(frames, bits, form)) == ""


@wav
def test_wav_as_records(command, reads_as, noise):
    frames = noise("i2", 1_200_003, 2)
    records = frames[:-3].reshape(-1, 100, 2).swapaxes(1, 2)
    assert "12 of 400 bytes" in reads_as(records, save_wav(frames), "--samples", 100)
    reads_as(frames.T, "a.wav", "--transpose")
    assert "8000 frames a second" in command("info", "a.wav").stdout


@wav
@pytest.mark.parametrize("bits", [16, 24])
def test_big_endian_wav(reads_as, noise, bits):
    frames = noise("i2", 50, 2) if bits == 16 else noise("i4", 50, 2) >> 8
    data = frames.astype(">i4").view("u1").reshape(-1, 4)[:, -bits // 8 :].tobytes()
    form = struct.pack(">IHHIIHH", 16, 1, 2, 8000, 2000 * bits, bits // 4, bits)
    body = b"WAVEfmt " + form + b"data" + struct.pack(">I", len(data)) + data + b"mine\0\0\0\2ab"
    Path("a.wav").write_bytes(b"RIFX" + struct.pack(">I", len(body)) + body)
    assert reads_as(frames, "a.wav") == ""


@wav
@pytest.mark.parametrize("form", ["plain", "RF64", "Wave64"])
@pytest.mark.parametrize("tail", [b"", TAGS], ids=["bare", "tagged"])
@pytest.mark.parametrize("claimed", [0, 1000, 4016, 8000, 0x7FFF0000, 0xFFFFFFFF])
def test_the_length_of_a_wav_overrules_its_header(reads_as, noise, form, tail, claimed):
    frames = noise("i2", 1000, 2)
    said = reads_as(frames, save_wav(frames, form=form, claimed=claimed, tail=tail))
    assert f"warning: its header claims {claimed // 4} frames, but it holds 1000" in said


@wav
def test_a_wav_that_ends_in_silence_is_not_taken_for_chunks(reads_as):
    frames = np.repeat(np.int32([[5], [0]]), 64, 0)
    reads_as(frames, save_wav(frames, 24, claimed=192, tail=b""))


@wav
@pytest.mark.parametrize("tail", [b"", TAGS], ids=["bare", "tagged"])
def test_a_wav_whose_size_has_wrapped_round(command, tail):
    with Path(save_wav(np.ones((1000, 2), "i2"), tail=b"")).open("r+b") as file:
        file.seek(2**32 - 4, os.SEEK_END)
        file.write(bytes(4) + tail)
    assert f"{2**30 + 1000} records" in command("info", "a.wav").stdout


@wav
@pytest.mark.parametrize(
    "tail",
    [
        b"",
        b"\0",
        TAGS,
        b"\0" + TAGS[:-3],
        b"\0" + chunk(b"mine", b"odd") + chunk(b"ours", b""),
        b"\0" + TAGS + bytes(500),
        b"\0TAG" + bytes(125),
    ],
    ids=["no pad", "pad", "no pad, tags", "cut tags", "private", "filler", "ID3v1"],
)
def test_what_follows_the_frames_of_a_wav_is_not_read(reads_as, noise, tail):
    frames = noise("u1", 101, 1)
    assert reads_as(frames, save_wav(frames, tail=tail)) == ""


@wav
@pytest.mark.parametrize("form", ["plain", "RF64"])
def test_a_cut_off_wav_gives_its_whole_frames(reads_as, fails, noise, form):
    frames = noise("i2", 100, 2)
    path = Path(save_wav(frames, form=form, tail=b""))
    content = path.read_bytes()
    path.write_bytes(content[:-201])
    said = reads_as(np.tile(frames[:49], (2, 1)), "a.wav", "a.wav")
    assert said.count("claims 100 frames, but it holds 49") == 2
    assert "3 of 4 bytes" in said
    path.write_bytes(content[:20])
    fails(1, ["a.wav", "cannot be read as WAV"], "sum", "a.wav", "-o", "out.npy")


@wav
def test_two_wavs_in_one_file_are_not_read_as_the_first(fails, noise):
    path = Path(save_wav(noise("i2", 100, 2), tail=b""))
    path.write_bytes(2 * path.read_bytes())
    fails(1, ["a.wav", "cannot be read as WAV"], "sum", "a.wav")


@wav
@pytest.mark.parametrize(
    ("other", "causes"),
    [({"rate": 48000}, ["48000 frames", "8000 frames"]), ({"bits": 24}, ["24 bits", "32 bits"])],
)
def test_wavs_of_other_rates_or_widths_need_join(reads_as, fails, noise, other, causes):
    frames = noise("i4", 10, 2) >> 8
    names = save_wav(frames[:4]), save_wav(frames[4:], name="b.wav", **other)
    fails(1, ["b.wav", *causes, "--join"], "sum", *names)
    reads_as(frames, *names, "--join")


@sigmf
def test_sigmf_of_other_rates(fails):
    Path(save_sigmf(bytes(4), "ru8", sample_rate=2e6, dataset="b.bin")).rename("b.sigmf-meta")
    name = save_sigmf(bytes(4), "ru8", sample_rate=1e6)
    fails(1, ["2000000 frames", "1000000 frames"], "sum", name, "b.sigmf-meta")


def save_captures(starts, indices, frames=8, **more):
    captures = [
        {"core:sample_start": start} | ({"core:global_index": index} if index else {})
        for start, index in zip(starts, indices, strict=True)
    ]
    return save_sigmf(np.arange(frames, dtype="i4").tobytes(), "ri32_le", captures, **more)


def labelled(command, *arguments):
    return np.loadtxt(command("run", *arguments, "--labels").stdout.split("\n")[1:], delimiter=",")


@sigmf
@pytest.mark.parametrize(
    ("indices", "times"),
    [
        ([1000, 1002, 1005], np.r_[0:8]),
        ([2**60 + 127, 2**60 + 129, 2**60 + 132], np.r_[0:8]),
        ([1000, 1502, 1525], np.r_[0:2, 502:505, 525:528]),
        ([None, None, 12], np.r_[0:5, 12:15]),
    ],
)
def test_frames_that_sigmf_declares_lost_are_a_gap(command, indices, times):
    name = save_captures([0, 2, 5], indices, sample_rate=1)
    np.testing.assert_array_equal(labelled(command, "x", name), np.c_[times, 0:8])
    np.testing.assert_array_equal(labelled(command, "x", name, "--join"), np.c_[0:8, 0:8])


@sigmf
def test_gaps_in_long_recordings_that_count_from_an_offset(command):
    starts = np.array([0, 5_000_001, 5_000_003, 9_000_000])
    places = [(starts + 70).tolist(), (starts + np.r_[1, 11, 111, 1111]).tolist()]
    name = save_captures(*places, frames=10**7, sample_rate=1, offset=70)
    assert float(command("run", "argmax(records)", name).stdout) == 10**7 - 1 + 1110
    assert int(command("run", "sum", name, name).stdout) == 10**7 * (10**7 - 1)


@sigmf
def test_gaps_and_records_of_several_frames(command, fails):
    name = save_captures([0, 4], [1, 9], sample_rate=1)
    assert labelled(command, "max(samples)", name, "--samples", 2)[:, 0].tolist() == [0, 2, 8, 10]
    fails(1, ["gap", "--join"], "movmean(2, records)", name)
    fails(1, ["before frame 4, within a record", "--join"], "sum", name, "--samples", 3)
    fails(1, ["within a record", "--join"], "sum", name, "--transpose")
    name = save_captures([0, 4], [1, 10], sample_rate=1)
    assert command("run", "accumulate(2)|max(samples)", name, "--samples", 2).stdout == "4\n12\n"
    fails(2, ["lost between them"], "movmean(4s, records)", name, "--samples", 2)


@sigmf
@pytest.mark.parametrize(("starts", "last"), [([0, 5, 2], 100), ([0, 2, 5], 2**60)])
def test_senseless_captures(fails, starts, last):
    fails(1, ["its captures", "--join"], "sum", save_captures(starts, [1, 50, last]))


@sigmf
def test_a_cut_frame_does_not_shift_the_channels_of_the_next_file(reads_as):
    name = save_sigmf(bytes([1, 2, 3]), "ru8", num_channels=2)
    assert "1 of 2 bytes" in reads_as(np.uint8([[1, 2], [1, 2]]), name, name)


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
        ("cu32_le", {}, "cu32_le"),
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
