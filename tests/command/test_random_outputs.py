"""Every writer takes the result of any pipeline, with any axes, or says why it does not.

Under AddressSanitizer this is the fuzzer of the writers. SWEEPMILL_TEST_CASES runs more."""

import csv
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from improviser import STAGES, Improviser, UnsuitedError
from PIL import Image
from recordings import pick, random_input, random_shape

CASES = int(os.environ.get("SWEEPMILL_TEST_CASES", "30"))
STEPS = "1", "-3", "48kHz", "1e-290s", "1e290s", "86400s", "2m", "-1e-9m"
OPTIONS = {
    "png": ["--size", "320x240"],
    "pdf": ["--size", "320x240", "--log"],
    "csv": ["--labels"],
    "h5": [],
    "wav": [],
    "sigmf-meta": [],
}


def improvise(rng, stage):
    while True:
        values = random_input(rng, pick(rng, ("i16", "f32", "f64")), random_shape(rng))
        improviser = Improviser(rng)
        try:
            return values, improviser.pipeline(values, stage, None, "x"), improviser.arrays
        except UnsuitedError:
            continue


def assert_whole(path):
    if path.suffix == ".png":
        with Image.open(path) as image:
            assert image.convert("RGB").size == (320, 240)
    elif path.suffix == ".csv":
        assert len({len(row) for row in csv.reader(path.read_text("utf-8").splitlines())}) == 1
    elif path.suffix == ".h5":
        with h5py.File(path) as file:
            for dataset in file.values():
                for length, scales in zip(dataset.shape, dataset.dims, strict=True):
                    assert all(len(scale) == length for scale in scales.values())
    else:
        assert path.stat().st_size > 40


@pytest.mark.writes("PNG")
@pytest.mark.writes("HDF5")
@pytest.mark.writes("WAV")
@pytest.mark.writes("SigMF")
@pytest.mark.parametrize("case", range(CASES))
def test_any_result_is_written_or_refused(command, case):
    rng = np.random.default_rng(case)
    values, text, arrays = improvise(rng, pick(rng, STAGES))
    np.save("in.npy", values)
    words = ["--step", f"samples={pick(rng, STEPS)}"]
    words += ["--step", f"records={pick(rng, STEPS)}"] * (values.ndim > 1)
    for name, vector in arrays.items():
        np.save(f"{name}.npy", vector)
        words += ["--array", f"{name}={name}.npy"]
    for extension, options in OPTIONS.items():
        path = Path(f"out.{extension}")
        done = command("run", *words, *options, "-o", path, text, "in.npy", status=None)
        assert done.returncode in (0, 1, 2) and "Sanitizer" not in done.stderr, (text, done.stderr)
        assert done.stderr.startswith("sweepmill: ") and path.exists() == (done.returncode == 0)
        if done.returncode == 0:
            assert_whole(path)
