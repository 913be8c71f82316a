"""A pipe cannot be read again, so a failure keeps what had arrived."""

import io
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

RAW = ["-", "--type", "u8", "--samples", "4"]
VALUES = np.arange(40, dtype="u1").reshape(10, 4)
PIPED = {"input": VALUES.tobytes(), "text": False, "status": 1}
NO_ANSWER = "accumulate(100) | max(records)"


def test_an_npy_that_is_cut_off(command):
    content = io.BytesIO()
    np.save(content, VALUES)
    piped = PIPED | {"input": content.getvalue()[:-1]}
    said = command("run", "cast(u8)", "-", "-o", "out.npy", **piped).stderr
    assert b"standard input: it is cut off" in said
    assert b"the outputs hold the 9 records" in said
    assert np.array_equal(np.load("out.npy"), VALUES[:9])


@pytest.mark.parametrize("order", ["abc", "bca", "cab"])
def test_a_branch_with_no_answer(command, order):
    branches = {"a": NO_ANSWER, "b": "sum(records)", "c": "max(samples)"}
    pipeline = "{" + ",".join(f"{name}: {branches[name]}" for name in order) + "}"
    outputs = [f"--output={name}={name}.npy" for name in order]
    said = command("run", pipeline, *RAW, *outputs, **PIPED).stderr
    assert b"the output a has no result" in said
    assert b"max of nothing" in said
    assert sorted(os.listdir()) == ["b.npy", "c.npy"]
    assert np.array_equal(np.load("b.npy"), VALUES.sum(0))
    assert np.array_equal(np.load("c.npy"), VALUES.max(1))


@pytest.mark.writes("HDF5")
def test_a_branch_with_no_answer_leaves_no_dataset(command):
    command("run", f"{{a: {NO_ANSWER}, b: sum}}", *RAW, "-o", "all.h5", **PIPED)
    with h5py.File("all.h5") as file:
        assert {name: file[name][()] for name in file} == {"b": VALUES.sum()}


def test_a_branch_with_no_answer_is_not_printed(command):
    printed = command("run", f"{{b: sum, a: {NO_ANSWER}}}", *RAW, **PIPED).stdout
    assert printed == b"# b\n780\n"


@pytest.mark.parametrize(
    ("name", "pipeline"),
    [("/dev/full", "abs"), pytest.param("a.tif", "peaks(200)", marks=pytest.mark.writes("TIFF"))],
)
def test_an_output_that_cannot_be_written(command, name, pipeline):
    outputs = ["-o", f"a={name}", "-o", "b=b.npy"]
    said = command("run", f"{{a: {pipeline}, b: sum}}", *RAW, *outputs, **PIPED).stderr
    assert name.encode() in said
    assert (os.listdir(), np.load("b.npy")) == (["b.npy"], VALUES.sum())


def test_a_file_that_appears_during_the_run(start):
    outputs = ["-o", "a=-.csv", "-o", "b=b.csv"]
    process = start("{a: max(samples), b: sum}", *RAW, *outputs, stdout=subprocess.PIPE)
    process.stdin.write(VALUES.tobytes())
    process.stdout.readline()
    Path("b.csv").write_text("precious")
    said = process.communicate(timeout=60)[1].decode()
    assert (process.returncode, Path("b.csv").read_text()) == (2, "precious")
    assert Path(re.search("the results are in (.*)", said)[1]).read_text() == "780\n"
