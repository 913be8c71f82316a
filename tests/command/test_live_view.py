import os
import re
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from test_pictures import panels, shares

RAW = "-", "--type", "f32", "--samples", "16", "--every", "20ms", "--quiet"


def feed(process, value, records):
    process.stdin.write(np.full((records, 16), value, "f4").tobytes())


def wait_for(condition):
    """Only a missing file is forgiven: one that is there must be whole."""
    deadline = time.monotonic() + 60
    while True:
        try:
            if condition():
                return
        except FileNotFoundError:
            pass
        assert time.monotonic() < deadline
        time.sleep(0.02)


def end(process, status=0):
    process.stdin.close()
    said = process.stderr.read().decode()
    assert process.wait(60) == status, said
    return said


@pytest.mark.writes("HDF5")
def test_running_results_are_rewritten_while_the_pipe_is_open(start):
    def total():
        with h5py.File("both.h5") as file:
            return file["c"][0], file["d"][0]

    job = "{ a: sum(records), b: x, c: sum(records), d: max(records), e: min, f: max }"
    files = "a=a.npy", "b=b.npy", "c=both.h5", "d=both.h5", "ends.csv"
    process = start(job, *RAW, *(word for file in files for word in ("-o", file)))
    for value, so_far in (1, 10), (2, 30):
        feed(process, value, 10)
        wait_for(lambda so_far=so_far: np.load("a.npy")[0] == so_far)
        wait_for(lambda expected=(so_far, value): total() == expected)
        wait_for(lambda value=value: Path("ends.csv").read_text() == f"e,f\n1,{value}\n")
    assert not Path("b.npy").exists()
    feed(process, 3, 10)
    assert end(process) == ""
    assert np.load("a.npy")[0] == 60 and len(np.load("b.npy")) == 30
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "both.h5", "ends.csv"]


@pytest.mark.writes("HDF5")
def test_a_view_and_a_growing_output_share_their_library(start):
    job = "{ a: sum(records), b: x, c: crop(0, 50, records) | max }"
    process = start(job, *RAW, "-o", "a=a.h5", "-o", "b=b.h5", "-o", "c=c.h5")
    for _ in range(100):
        feed(process, 1, 1)
        time.sleep(0.003)
    wait_for(lambda: h5py.File("a.h5")["a"][0] == 100)
    assert end(process) == ""
    with h5py.File("b.h5") as file:
        assert file["b"][()].sum() == 1600


@pytest.mark.writes("PNG")
def test_a_waterfall_shows_its_latest_records(start):
    def ends():
        plot, bar = panels()
        return shares(plot[[0, -1], 5], bar).round(1).tolist()

    outputs = "-o", "a=out.png", "-o", "b=line.png", "-o", "c=mean.png"
    job = "{ a: x, b: max(samples), c: mean(records) }"
    process = start(job, *RAW, *outputs, "--range", "0,10", "--size", "400x300")
    feed(process, 2, 50)
    feed(process, 5, 50)
    wait_for(lambda: ends() == [0.2, 0.5])
    feed(process, 7, 1000)
    feed(process, 9, 50)
    wait_for(lambda: ends() == [0.7, 0.9] and panels("line.png") and panels("mean.png"))
    assert end(process) == ""
    assert ends() == [0.7, 0.9]


def test_printed_branches_take_turns(start):
    with open("printed", "wb") as printed:
        process = start("{ a: max(samples), b: sum, c: peaks(99) }", *RAW, stdout=printed)
    for value, turn in (1, "# b\n16\n"), (2, "# b\n48\n"):
        feed(process, value, 1)
        wait_for(lambda turn=turn: turn in Path("printed").read_text())
        wait_for(lambda value=value: f"# a\n{value}\n" in Path("printed").read_text())
    end(process)
    turns = re.findall(r"# (\w)\n(.*)\n", Path("printed").read_text())
    assert [text for name, text in turns if name == "a"] == ["1", "2"]
    assert [text for name, text in turns if name == "b"][-1] == "48"
    assert turns[-1][1].startswith("record,")


def test_a_view_does_not_replace_a_file_that_appeared(start):
    process = start("sum", *RAW, "-o", "a.npy")
    wait_for(os.listdir)
    Path("a.npy").write_text("mine")
    feed(process, 1, 1)
    assert b"live view" in process.stderr.readline()
    assert "the results are in" in end(process, 2)
    assert Path("a.npy").read_text() == "mine"


@pytest.mark.writes("PNG")
def test_each_call_fails_in_turn(faulty):
    """A view that fails is a warning, and no hidden file stays behind."""
    np.ones((20, 9), "f4").tofile("a.bin")
    Path("out").mkdir()
    job = "{ a: x, b: sum, c: max }", "a.bin", "--type", "f32", "--samples", "9", "--every", "1ns"
    options = "--size", "320x240", "-o", "a=out/a.png", "-o", "out/b.csv"
    attempt = faulty(*job, *options)
    for call in range(1, 1000):
        done = attempt(call)
        assert done.returncode in (0, 1), (call, done.stderr)
        files = sorted(Path("out").iterdir())
        assert done.returncode or [path.name for path in files] == ["a.png", "b.csv"]
        for path in files:
            if path.name == "b.csv":
                assert path.read_text() == "b,c\n180,1\n"
            else:
                assert path.name == "a.png" and path.read_bytes()[-8:-4] == b"IEND"
            path.unlink()
        if b"injected" not in done.stderr:
            break
    assert 30 < call < 999
