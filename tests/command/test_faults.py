"""Each allocation and file operation fails in turn: the run fails cleanly, or is right."""

import itertools
import json
import re
import shutil
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

VALUES = np.arange(60, dtype="u1").reshape(20, 3) * 7


def save_inputs():
    np.save("a.npy", VALUES)
    np.save("dark.npy", np.ones(3))
    np.tile(VALUES, (1 << 15, 1)).tofile("a.bin")
    np.savetxt("a.csv", VALUES, "%d", ",", header="a,b,c")
    Image.fromarray(VALUES).save("a.tif")
    Image.fromarray(VALUES).save(
        "stack.tif", save_all=True, append_images=[Image.fromarray(VALUES)]
    )
    for seed in (Path(__file__).parent / "seeds").glob("[0-9].*"):
        shutil.copy(seed, ".")
    Path("run").mkdir()
    for start in 0, 30:  # with a gap between them
        table = np.c_[start + np.arange(20), VALUES]
        np.savetxt(f"run/{start}.csv", table, "%d", ",", header="Time,a,b,c")
    VALUES.tofile("a.sigmf-data")
    Path("a.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": "ru8"}}))
    with h5py.File("a.h5", "w") as file:
        tall = np.tile(VALUES, (1200, 1))  # with little memory, it goes through a temporary file
        file.create_dataset("values", data=tall, chunks=(len(tall), 1), compression=1)
    with wave.open("a.wav", "wb") as file:
        file.setparams((3, 1, 8000, 0, "NONE", ""))
        file.writeframes(VALUES.tobytes())


def job(arguments, *formats):
    marks = [
        pytest.mark.writes(name) if name == "PNG" else pytest.mark.reads(name) for name in formats
    ]
    return pytest.param(arguments.split(), marks=marks, id="-".join(formats))


@pytest.mark.parametrize("mode", ["", "+"])
@pytest.mark.parametrize(
    "arguments",
    [
        job(
            "{a:subtract(@d),b:sum} a.npy a.npy --array d=dark.npy -o a=out/a.npy -o b=out/b.csv",
            "NPY",
        ),
        job("sum a.bin --type u8 --samples 3 --offset 3 --memory 4M -o out/a.bin", "raw"),
        job("resize(9,9)|fir([1,2],records)|peaks(9) a.npy --threads 3 -o out/a.npy", "NPY"),
        job("{a:abs,b:sum} a.csv --columns b,c --transpose", "CSV"),
        job("{a:sum,b:max} a.h5 --memory 256K -o out/a.h5", "HDF5"),
        job("abs a.tif --transpose -o out/a.tif", "TIFF"),
        job("sum a.wav -o out/a.png", "WAV", "PNG"),
        job("sum a.sigmf-meta --transpose -o -.npy", "SigMF"),
    ],
)
def test_each_call_fails_in_turn(faulty, arguments, mode):
    fail_each_call(faulty, arguments, mode)


@pytest.mark.parametrize(
    "arguments",
    [
        job("x 0.tdms -o out/a.wav", "TDMS", "WAV"),
        job("x 1.tdms", "TDMS"),
        job("x 0.sigmf -o out/a.sigmf-meta", "SigMF-archive"),
        job("x 0.sgy --transpose", "SEG-Y"),
        job("x 0.mat", "MAT"),
        job("x 0.npz", "NPZ"),
        job("x 0.lvm --columns b", "LVM"),
        job("{a:max(samples),b:min(samples)} run --labels -o out/a.csv", "CSV"),
        job("{a:x,b:sum(records)} run -o out/a.h5", "CSV", "HDF5"),
        job("x run -o out/a.sigmf-meta", "CSV", "SigMF"),
        job("x stack.tif --size 320x240 -o out/a.svg", "TIFF", "PNG"),
    ],
)
def test_each_call_fails_alone(faulty, arguments):
    fail_each_call(faulty, arguments, "")


def fail_each_call(faulty, arguments, mode):
    save_inputs()
    Path("out").mkdir()

    attempt = faulty(*arguments, "--quiet")

    def run(setting):
        done = attempt(setting)
        files = {}
        for path in Path("out").iterdir():  # HDF5 holds the time of writing
            files[path.name] = path.stat().st_size if path.suffix == ".h5" else path.read_bytes()
            path.unlink()
        return done, files

    clean, expected = run("1000000")
    assert clean.returncode == 0
    for call in itertools.count(1):
        done, files = run(f"{call}{mode}")
        if done.returncode == 0:
            assert (done.stdout, files) == (clean.stdout, expected), call
        else:
            assert done.returncode == 1, (call, done.stderr)
            assert done.stderr.splitlines()[-1].startswith(b"sweepmill: "), (call, done.stderr)
            assert files == {}, (call, done.stderr)
        if b"injected" not in done.stderr:
            break
    assert call > 10


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_an_output_is_synced_before_it_is_renamed_and_its_folder_after(faulty, options):
    np.save("a.npy", VALUES)
    Path("out").mkdir()
    calls, attempt = [], faulty("sum", "a.npy", "-o", "b.npy", *options)
    for call in itertools.count(1):
        said = attempt(call).stderr.decode()
        Path("b.npy").unlink(missing_ok=True)
        if "injected" not in said:
            break
        calls += re.findall("injected (fsync|rename)", said)
    assert calls == ["fsync", "rename", "fsync"]
