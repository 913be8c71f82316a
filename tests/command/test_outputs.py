"""Where results go, what is said about them, and what is left when a run cannot finish."""

import io
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

BYTES = {"text": False}
RAW = ["--type", "u8", "--samples", "4"]
GRID = np.arange(12, dtype="i2").reshape(4, 3)


@pytest.mark.parametrize("dtype", ["i8", "u4", "f4", "f8", "c8", "c16"])
def test_csv_reads_back_the_same(write, noise, dtype):
    values = noise(dtype, 50, 4).copy()
    if values.dtype.kind in "fc":
        limits = np.finfo(dtype)
        values[:2] = [[np.nan, np.inf, -np.inf, 0.1], [limits.max, limits.tiny, 1e15, 2**24]]
    write(values, "out.csv")
    np.testing.assert_array_equal(np.loadtxt("out.csv", dtype, delimiter=","), values)


@pytest.mark.parametrize(
    ("pipeline", "text"),
    [
        ("sum", "66\n"),
        ("max(records)", "9\n10\n11\n"),
        ("accumulate(2) | scale(0.5)", "1.5,2.5,3.5\n7.5,8.5,9.5\n"),
        (
            "peaks(11)",
            "record,channel,start,width,position,height,area,centroid\n3,0,2,1,2,11,11,2\n",
        ),
        ("{ a: max(samples), b: sum }", "# a\n2\n5\n8\n11\n\n# b\n66\n"),
    ],
)
def test_results_are_printed(command, pipeline, text):
    np.save("in.npy", GRID)
    assert command("run", pipeline, "in.npy").stdout == text


def test_the_extension_chooses_the_format(write):
    write(GRID, "out.TSV")
    assert Path("out.TSV").read_text().startswith("0\t1\t2\n")
    for name in ["out.bin", "out.i16", "out"]:
        write(GRID, name)
        assert Path(name).read_bytes() == GRID.tobytes()
    assert write(GRID, "-", **BYTES).stdout == GRID.tobytes()
    assert np.array_equal(np.load(io.BytesIO(write(GRID, "-.npy", **BYTES).stdout)), GRID)


def test_npy_of_unknown_length_into_a_pipe(command):
    done = command("run", "max(samples)", "-", *RAW, "-o", "-.npy", input=bytes(range(12)), **BYTES)
    assert np.load(io.BytesIO(done.stdout)).tolist() == [3, 7, 11]


def test_named_outputs(write):
    write(
        GRID, "c=/dev/null", "{ a: sum, b: max(records), c: abs }", "-o", "b=b.npy", "-o", "a.csv"
    )
    assert np.load("b.npy").tolist() == [9, 10, 11]
    assert Path("a.csv").read_text() == "66\n"


def test_notes_and_the_closing_line(write, device):
    said = write(GRID, "out.npy", "accumulate(3) | histogram(2, 0, 10)").stderr
    assert "1 record left over" in said
    assert "2 values fell outside" in said
    assert "4 records, 24 B in" in said
    assert f"/s on {device}" in said
    assert write(GRID, "out.npy", "sum", "--quiet").stderr == ""


def test_an_existing_file_needs_force(command, fails):
    np.save("in.npy", GRID)
    Path("kept.csv").write_text("old")
    Path("kept.csv").chmod(0o640)
    Path("link.csv").symlink_to("kept.csv")
    fails(2, ["link.csv", "--force"], "sum", "in.npy", "-o", "link.csv")
    fails(1, [], "max", "-", *RAW, "-o", "link.csv", "--force", input="")
    assert Path("kept.csv").read_text() == "old"
    command("run", "sum", "in.npy", "-o", "link.csv", "--force")
    assert Path("kept.csv").read_text() == "66\n"
    assert Path("kept.csv").stat().st_mode & 0o777 == 0o640


def test_a_link_that_leads_nowhere_yet_is_followed(command, fails):
    np.save("in.npy", GRID)
    Path("runs").mkdir()
    Path("latest.csv").symlink_to("runs/next.csv")
    Path("runs/next.csv").symlink_to("7.csv")
    command("run", "sum", "in.npy", "-o", "latest.csv")
    assert Path("runs/7.csv").read_text() == "66\n"
    assert Path("latest.csv").is_symlink()
    Path("loop.csv").symlink_to("loop.csv")
    fails(1, ["loop.csv", "symbolic links"], "sum", "in.npy", "-o", "loop.csv")


def test_a_file_that_appears_during_the_run_is_not_replaced(start, noise):
    np.save("in.npy", noise("f4", 1000, 300))
    outputs = ["-o", "a=-", "-o", "b=b.npy", "-o", "c=c.csv"]
    process = start("{a: abs, b: sum, c: max}", "in.npy", *outputs, stdout=subprocess.PIPE)
    process.stdout.read(1)
    Path("c.csv").write_text("precious")
    assert b"c.csv: it appeared during the run" in process.communicate(timeout=60)[1]
    assert (process.returncode, Path("c.csv").read_text()) == (2, "precious")
    assert sorted(os.listdir()) == ["c.csv", "in.npy"]


def test_an_input_is_never_replaced(fails):
    np.save("in.npy", GRID)
    os.link("in.npy", "twin.npy")
    fails(2, ["twin.npy", "also an input"], "abs", "in.npy", "-o", "twin.npy", "--force")
    assert np.array_equal(np.load("in.npy"), GRID)


def test_a_missing_folder(fails):
    np.save("in.npy", GRID)
    fails(
        1,
        ["no/b.npy", "No such"],
        "{a: sum, b: max}",
        "in.npy",
        "-o",
        "a=a.npy",
        "-o",
        "b=no/b.npy",
    )


def test_a_full_device_leaves_no_other_output(fails):
    np.save("in.npy", GRID)
    outputs = ["-o", "a=a.npy", "-o", "b=/dev/full"]
    fails(1, ["/dev/full", "No space left"], "{a: sum, b: max}", "in.npy", *outputs)


@pytest.mark.parametrize("limit", [100, 20_000])
@pytest.mark.parametrize(
    "name",
    [
        "out.npy",
        "out.csv",
        pytest.param("out.h5", marks=pytest.mark.writes("HDF5")),
        pytest.param("out.tif", marks=pytest.mark.writes("TIFF")),
        pytest.param("out.png", marks=pytest.mark.writes("PNG")),
    ],
)
def test_a_file_that_cannot_grow(fails, noise, name, limit):
    np.save("in.npy", noise("f4", 300, 300))
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))}
    fails(1, [name, "File too large"], "abs", "in.npy", "-o", name, "--device", "cpu", **capped)


def test_a_closed_pipe(start, noise):
    np.save("in.npy", noise("f4", 1000, 300))
    process = start(
        "{a: abs, b: sum}", "in.npy", "-o", "a=-", "-o", "b=b.npy", stdout=subprocess.PIPE
    )
    process.stdout.close()
    assert b"standard output: Broken pipe" in process.stderr.read()
    assert process.wait(60) == 1
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("source", ["in.npy", "-"])
def test_an_input_that_shrinks_during_the_run(start, source):
    np.save("in.npy", np.zeros((8000, 1000), "f4"))
    arguments = ["{a: abs, b: sum}", source, "-o", "a=-", "-o", "b=b.npy", "--memory", "8M"]
    with Path("in.npy").open("rb") as file:
        process = start(*arguments, stdin=file, stdout=subprocess.PIPE)
    process.stdout.read(1)
    os.truncate("in.npy", 1000)
    said = process.communicate(timeout=60)[1].decode()
    assert f"{'standard input' if source == '-' else source}: it" in said
    assert "cut off" in said
    assert process.returncode == 1
    assert os.listdir() == ["in.npy"]


def test_ctrl_c_on_a_file_leaves_nothing(start, noise):
    np.save("in.npy", noise("f4", 1000, 300))
    process = start(
        "{a: abs, b: sum}", "in.npy", "-o", "a=-", "-o", "b=b.npy", stdout=subprocess.PIPE
    )
    process.stdout.read(1)  # the run is under way, and stalls on the full pipe
    assert len(os.listdir()) == 2
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_on_standard_input_keeps_what_arrived(start, number):
    outputs = ["-o", "a=-.csv", "-o", "b=b.npy"]
    process = start(
        "{a: max(samples), b: sum(records)}", "-", *RAW, *outputs, stdout=subprocess.PIPE
    )
    process.stdin.write(bytes(range(10)))
    assert [process.stdout.readline() for _ in range(2)] == [b"3\n", b"7\n"]
    process.send_signal(signal.SIGSTOP)
    process.stdin.write(bytes(4))  # this still waits in the pipe when the signal is handled
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 0
    said = process.stderr.read()
    assert b"interrupted; the outputs hold the 3 records" in said
    assert b"2 of 4 bytes" in said
    assert np.load("b.npy").tolist() == [12, 15, 8, 10]


def test_a_terminal_gets_a_progress_bar(start):
    screen, terminal = pty.openpty()
    header = io.BytesIO()
    np.save(header, np.zeros((4, 100), "u1"))
    process = start("sum", "-", "-o", "out.npy", stderr=terminal)
    os.close(terminal)
    process.stdin.write(header.getvalue()[:-200])
    shown, deadline = b"", time.monotonic() + 60
    while b" left" not in shown and time.monotonic() < deadline:
        shown += os.read(screen, 4096)
    process.stdin.write(bytes(200))
    assert process.wait(60) == 0
    os.close(screen)
    assert b"B/s  [############............] 50%" in shown


def test_a_run_ends_once_its_outputs_are_complete(start):
    process = start("crop(1, 3, records)", "-", *RAW, "-o", "out.npy")
    process.stdin.write(bytes(range(17)))
    assert process.wait(60) == 0
    assert np.load("out.npy").tolist() == [[4, 5, 6, 7], [8, 9, 10, 11]]
