"""The manual's recipes give the oracle's results, and docs/stages.md has every stage."""

import io
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from bounds import expect
from instruments import INSTRUMENTS

DOCS = Path(__file__).resolve().parents[2] / "docs"
RECIPES = [
    recipe
    for page in (DOCS / "recipes.md", DOCS.parent / "README.md")
    for recipe in re.findall(r"```sh\n(.*sweepmill run .*)\n```", page.read_text("utf-8"))
]


def write_inputs(rng, folder):
    """The files that the recipes name, and the values that each holds."""
    shots = (100 + rng.integers(-3, 4, (16, 45000))).astype("i2")
    shots[:, 300::997] += rng.integers(100, 400, shots[:, 300::997].shape, "i2")
    sweeps = rng.integers(-2000, 2000, (40, 1024, 2), "i2")
    shots.tofile(folder / "shots.bin")
    sweeps.tofile(folder / "sweeps.iq")
    capture = rng.integers(0, 256, (20_000, 1, 2), "u1")
    capture.tofile(folder / "capture.cu8")
    arrays = {
        "elevation.npy": np.where(rng.random((96, 200)) < 0.3, -9999, 500).astype("i2"),
        "fringes.npy": rng.integers(0, 4096, (30, 256), "u2"),
        "positions.npy": 255 * np.linspace(0, 1, 256) ** 1.1,
        "trace.npy": rng.random(100_000, "f4"),
        "cover.npy": rng.integers(0, 5, (60, 70), "u1"),
        "map.npy": rng.random((300, 1500), "f4"),
        "weights.npy": np.exp(0.1j * np.arange(1024)),
    }
    for name, values in arrays.items():
        np.save(folder / name, values)
    return arrays | {
        "shots.bin": shots,
        "sweeps.iq": sweeps.astype("f4").view("c8")[..., 0],
        "capture.cu8": (capture - np.float32(127.5)).view("c8")[..., 0],
    }


def write_recording(path, values, words):
    if path.suffix == ".npy":
        np.save(path, values)
    else:
        header = bytes(int(words[words.index("--header") + 1]))
        path.write_bytes(b"".join(header + record.tobytes() for record in values))


def read_csv(text, like):
    numbers = re.sub(r"\A[a-z].*\n", "", text)
    return np.loadtxt(io.StringIO(numbers), like.dtype, delimiter=",")


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.split(" run ")[1][:40])
def test_recipe(recipe, rng, cli, device, tmp_path):
    inputs, words = write_inputs(rng, tmp_path), shlex.split(recipe)
    check_truth = None
    for name in INSTRUMENTS.keys() & words:
        inputs[name], check_truth = INSTRUMENTS[name](rng)
        write_recording(tmp_path / name, inputs[name], words)
    line = recipe.replace("sweepmill", shlex.quote(str(cli))) + f" --device {device}"
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    values = next(inputs[word] for word in words if word in inputs)
    text = words[words.index("run") + 1]
    files = dict(re.findall(r"-o (?:(\w+)=)?(\S+)", recipe))
    vectors = {name: inputs[f"{name}.npy"] for name in ("weights", "positions")}
    nodata = float(words[words.index("--nodata") + 1]) if "--nodata" in words else None
    results = {}
    for name, expected in expect(text, values, vectors, nodata).items():
        path = tmp_path / files.get(name, "")
        if path.suffix == ".npy":
            got = np.load(path)
        else:
            got = read_csv(path.read_text() if files else done.stdout, expected.flow.data)
            got = np.atleast_2d(got) if expected.flow.table_of else got
        assert got.size > 0
        assert expected.fault(got) is None
        results[name] = got
    if check_truth:
        check_truth(*results.values())


def test_a_recipe_reads_each_simulated_recording():
    assert INSTRUMENTS.keys() <= {word for recipe in RECIPES for word in shlex.split(recipe)}


@pytest.mark.parametrize("stage", oracle.STAGES)
def test_the_manual_has_each_stages_usage(stage, command):
    usage = re.search(rf"\b{stage}(\(.*?\))?", command("stages", stage).stdout)[0]
    assert f"`{usage}`" in (DOCS / "stages.md").read_text("utf-8")
