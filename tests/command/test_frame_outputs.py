"""WAV and SigMF are written with their rate, and with every value as it is."""

import json
import wave
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

RATE = ("--step", "records=48kHz")
wav, sigmf = pytest.mark.writes("WAV"), pytest.mark.writes("SigMF")


def assert_wav(rate, frames):
    found = wavfile.read("a.wav")
    assert found[0] == rate
    np.testing.assert_array_equal(found[1], frames, strict=True)


@wav
def test_wav_holds_every_value(write, noise):
    wider = {"i1": "i2", "u2": "i4", "u4": "f8"}
    for dtype in ["u1", "i2", "i4", "f4", "f8", *wider]:
        frames = noise(dtype, 30001, 3)
        said = write(frames, "a.wav", "x", *RATE).stderr
        assert_wav(48000, frames.astype(wider.get(dtype, dtype)))
        assert ("players clip" in said) == (dtype in ["f4", "f8", "u4"])
    frames = noise("c8", 9, 1)
    assert "I and Q" in write(frames, "a.wav", "x", *RATE).stderr
    assert_wav(48000, frames.view("f4"))


@wav
def test_the_rate_follows_the_pipeline(command, reads_as, noise):
    frames = noise("i2", 600, 2)
    wavfile.write("in.wav", 44100, frames)
    command("run", "accumulate(3, max)", "in.wav", "-o", "a.wav")
    with wave.open("a.wav") as file:
        assert file.getparams()[:4] == (2, 2, 14700, 200)
    assert (
        "5512.5" in command("run", "accumulate(8, max)", "in.wav", "-o", "a.wav", "--force").stderr
    )
    for pipeline, *options in [("x", "--samples", 50), ("transpose", "--transpose")]:
        command("run", pipeline, "in.wav", *options, "-o", "a.wav", "--force")
        assert_wav(44100, frames)
    for name in "a.rf64", "a.w64":
        command("run", "x", "in.wav", "-o", name)
        assert "warning" not in reads_as(frames, name)


@wav
@pytest.mark.parametrize("length", [500, 1_500_000])
def test_one_long_record(write, noise, length):
    values = noise("i2", length)
    write(values, "a.wav", "x", "--step", "samples=8kHz")
    assert_wav(8000, values)


@wav
def test_frames_that_are_not_counted_beforehand(command, reads_as):
    Path("a.csv").write_text("Time,a,b\n" + "".join(f"{i / 100},0.5,-0.25\n" for i in range(40)))
    command("run", "x", "a.csv", "-o", "a.wav")
    assert Path("a.wav").read_bytes()[:4] == b"RIFF"
    assert_wav(100, np.tile([0.5, -0.25], (40, 1)))
    assert "warning" not in reads_as(np.tile([0.5, -0.25], (40, 1)), "a.wav")


@wav
def test_what_wav_cannot_hold(fails):
    np.save("in.npy", np.full((4, 3), 2**53 + 1))
    fails(2, ["--step"], "x", "in.npy", "-o", "a.wav")
    fails(1, [str(2**53 + 1)], "x", "in.npy", *RATE, "-o", "a.wav")
    fails(2, ["transpose"], "x", "in.npy", "--step", "samples=1ms", "-o", "a.wav")
    fails(2, ["SigMF"], "x", "in.npy", "--step", "records=5GHz", "-o", "a.wav")


@sigmf
def test_sigmf(write, command, reads_as, noise):
    for dtype, name in {"c8": "cf32_le", "u1": "ru8", "f8": "rf64_le"}.items():
        frames = noise(dtype, 40, 2)
        write(frames, "a.sigmf-meta", "x", "--step", "records=2.4MHz")
        description = json.loads(Path("a.sigmf-meta").read_text())
        keys = ["core:datatype", "core:sample_rate", "core:num_channels"]
        assert [description["global"][key] for key in keys] == [name, 2.4e6, 2]
        assert Path("a.sigmf-data").read_bytes() == frames.tobytes()
    description["global"]["core:sample_rate"] = 4
    description["captures"][0]["core:datetime"] = "2024-02-29T23:59:59Z"
    Path("a.sigmf-meta").write_text(json.dumps(description))
    command("run", "crop(1.5s, 5s, time)", "a.sigmf-meta", "-o", "b.sigmf-data")
    reads_as(frames[6:20], "b.sigmf-meta")
    assert "2024-03-01T00:00:00.5" in Path("b.sigmf-meta").read_text()


@sigmf
def test_neither_file_of_a_pair_is_replaced_unasked(write, fails):
    assert "no rate" in write(np.ones((3, 1)), "a.sigmf-meta").stderr
    fails(2, ["also an input"], "x", "a.sigmf-meta", "-o", "a.sigmf-data", "--force")
    fails(2, ["two files"], "x", "a.sigmf-meta", "-o", "-.sigmf-meta")
    for kept, named in [("b.sigmf-data", "b.sigmf-meta"), ("c.sigmf-meta", "c.sigmf-data")]:
        Path(kept).write_text("precious")
        fails(2, [kept, "--force"], "x", "a.sigmf-meta", "-o", named)
