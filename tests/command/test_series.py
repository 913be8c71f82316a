"""Several files as one stream."""

import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest


def test_a_series_is_one_stream(reads_as, noise):
    values = noise("i2", 30, 7)
    np.save("a.npy", values[:11])
    np.save("b.npy", values[:0])
    np.save("c.npy", np.asfortranarray(values[11:29]))
    np.save("d.npy", values[29])
    reads_as(values, "a.npy", "b.npy", "c.npy", "d.npy")
    reads_as(values[[29, 29]], "d.npy", "d.npy")


def test_a_raw_record_may_span_files(reads_as, noise):
    values = noise("i2", 30, 7)
    Path("a").write_bytes(b"head" + values.tobytes()[:33])
    Path("b").write_bytes(b"head" + values.tobytes()[33:])
    said = reads_as(values, "a", "b", "--type", "i16", "--samples", 7, "--offset", 4)
    assert "a: it ends 5 bytes into a record" in said


def test_a_series_keeps_few_files_open(command):
    for i in range(100):
        np.save(f"{i}.npy", np.full((2, 3), i))
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80))}
    inputs = [f"{i}.npy" for i in range(100)]
    assert command("run", "sum", *inputs, "--device", "cpu", **limit).stdout == "29700\n"


@pytest.mark.parametrize("other", [np.zeros((2, 4), "i2"), np.zeros((2, 3), "u2")])
def test_inputs_that_differ(fails, other):
    np.save("a.npy", np.zeros((2, 3), "i2"))
    np.save("b.npy", other)
    fails(1, ["b.npy", "a.npy", "i16, 3 samples"], "sum", "a.npy", "b.npy", "-o", "out.npy")


@pytest.mark.parametrize("option", ["--header", "--footer"])
@pytest.mark.parametrize("first", ["a", "-"])
def test_a_framed_record_spans_files_only_with_join(command, reads_as, option, first):
    values = np.arange(24, dtype="u1").reshape(6, 4)
    content = np.pad(values, [(0, 0), (2, 0) if option == "--header" else (0, 2)]).tobytes()
    Path("a").write_bytes(content[:15])
    Path("b").write_bytes(content[15:])
    arguments = [first, "b", "--type", "u8", "--samples", 4, option, 2]
    piped = {"input": content[:15], "text": False}
    said = command("run", "sum", *arguments, status=1, **piped).stderr
    assert b"it ends 3 bytes into a record; give --join" in said
    reads_as(values, *arguments, "--join", **piped)


@pytest.mark.parametrize("size", [2000, 500])
def test_a_file_that_changes_its_size_during_the_run(start, size):
    for value, count in enumerate([30_000_000, 1000, 1000]):
        np.full(count, value, "u1").tofile(f"{value}.bin")
    words = "0.bin 1.bin 2.bin --type u8 --samples 100 --memory 8M -o counts=out.npy -o all=-"
    pipeline = "{ counts: histogram(3, -0.5, 2.5), all: cast(u8) }"
    process = start(pipeline, *words.split(), stdout=subprocess.PIPE)
    process.stdout.read(1)  # the run stalls on the full pipe, within the first file
    np.ones(size, "u1").tofile("1.bin")
    said = process.communicate(timeout=60)[1]
    if size > 1000:
        assert b"1.bin: warning: it grew during the run; the 1000 new bytes" in said
        assert np.load("out.npy").tolist() == [30_000_000, 1000, 1000]
    else:
        assert b"1.bin: it became shorter" in said
        assert (process.returncode, Path("out.npy").exists()) == (1, False)
