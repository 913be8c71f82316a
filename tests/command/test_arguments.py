"""The command line itself, and the commands that only print."""

import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _input(_work_in_tmp_path):
    np.save("in.npy", np.arange(12, dtype="i2").reshape(4, 3))


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("", "pipeline and an input"),
        ("sum", "pipeline and an input"),
        ("sum in.npy --memry 1M", "--memry"),
        ("sum in.npy --memory lots", "256M"),
        ("sum in.npy --memory 1", "memory"),
        ("sum in.npy --threads 0", "--threads"),
        ("sum in.npy --threads 99999999999", "limit"),
        ("sum in.npy --chunk 1.5", "whole number"),
        ("sum in.npy --device tpu", "cuda"),
        ("sum in.npy --force=yes", "no value"),
        ("sum in.npy --offset=", "needs a value"),
        ("sum in.npy --type int16 --samples 3", "i16"),
        ("sum in.npy --type i16", "--samples"),
        ("sum in.npy --type i16 --samples 3 --header -4", "--header"),
        ("sum in.npy --type i16 --samples 3 --planar", "--channels"),
        ("sum in.npy --header 4", "--type"),
        ("sum in.npy --samples 3", "--type"),
        ("sum in.npy --dataset x", "--dataset"),
        ("sum in.npy --array dark", "NAME=FILE"),
        ("sum in.npy --array a=in.npy", "one row or one column"),
        ("sum - -", "once"),
        ("sum in.npy -o out.jpg", ".jpg"),
        ("sum in.npy -o out.tdms", "cannot be written"),
        ("sum in.npy -o .", "folder"),
        ("sum in.npy -o a.npy -o b.npy", "same output"),
        ("sum in.npy -o a=a.npy", "no branches"),
        ("{a:sum,b:max} in.npy -o a=a.npy", "-o b=FILE"),
        ("{a:sum,b:max} in.npy -o c=c.npy", "a, b"),
        ("{a:sum,b:max} in.npy -o both.npy", "several outputs"),
        ("{a:sum,b:max} in.npy -o a=x.npy -o b=./x.npy", "several outputs"),
        ("acumulate(2) in.npy", "accumulate"),
    ],
)
def test_a_wrong_call_is_named(command, tmp_path, arguments, word):
    done = command("run", *arguments.split(), status=None)
    assert done.returncode == (1 if "libsndfile" in done.stderr else 2)
    assert any(choice in done.stderr for choice in word.split("|")), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


def test_options_go_anywhere_and_take_either_form(command, device):
    Path("-x.bin").write_bytes(bytes(1024) + bytes([1, 2, 3, 4]))
    options = ["--type=u8", "--offset", "1K", "--memory=0.5GiB", "--device", device]
    assert command("run", *options, "sum", "--samples", "2", "--", "-x.bin").stdout == "10\n"


@pytest.mark.parametrize(
    ("pipeline", "printed"),
    [
        ("-x | sum", "-66"),
        ("-x|sum", "-66"),
        ("- x | sum", "-66"),
        ("-(x + 1) | sum", "-78"),
        ("-2 * x | sum", "-132"),
        ("-.5*x|sum", "-33"),
        ("-[1, 0, 0] * x | sum", "-18"),
        ("-x>=-2|sum", "3"),
        ("-mean(samples)", "-1 -4 -7 -10"),
        ("-max", "-11"),
    ],
)
def test_a_pipeline_may_begin_with_a_minus(command, pipeline, printed):
    assert command("run", "--quiet", pipeline, "in.npy").stdout.split() == printed.split()
    assert "passes" in command("explain", pipeline, "in.npy").stdout


@pytest.mark.parametrize("word", ["-q", "-force", "-transpose", "-memory=1M", "-oa.npy", "--mean"])
def test_a_mistyped_option_is_not_taken_for_a_pipeline(command, word):
    said = command("run", word, "sum", "in.npy", status=2).stderr
    assert f"there is no option {word.partition('=')[0]};" in said


def test_only_a_pipeline_may_begin_with_a_minus(command):
    assert "no option -x" in command("run", "sum", "-x", "in.npy", status=2).stderr
    assert "no option -x" in command("info", "-x", "in.npy", status=2).stderr
    assert "did you mean 'mean'" in command("run", "-maen(samples)", "in.npy", status=2).stderr


def test_no_command_or_an_unknown_one(command):
    assert "Usage" in command(status=2).stderr
    assert "explain" in command("walk", status=2).stderr


def test_version(command):
    assert re.match(r"sweepmill \d+\.\d+\.\d+\nreads: raw NPY", command("--version").stdout)


def test_every_option_is_in_the_manuals(command):
    options = re.findall(r"^  (--?\w+)", command("run", "--help").stdout, re.MULTILINE)
    assert len(options) > 15
    for manual in ["docs/command.md", "cli/sweepmill.1"]:
        text = (ROOT / manual).read_text().replace("\\-", "-")
        assert [option for option in options if option not in text] == []


def test_every_stage_is_in_the_man_page(command):
    stages = set(re.findall(r"^\w+", command("stages").stdout, re.MULTILINE))
    assert len(stages) > 40
    assert stages - set(re.findall(r"\w+", (ROOT / "cli/sweepmill.1").read_text())) == set()


def test_stages(command):
    assert "movsum(" in command("stages").stdout
    assert command("stages", "accumulate").stdout.startswith("accumulate(n")
    assert "wavelet" in command("stages", "wavelet", status=2).stderr


def test_devices(command):
    assert "cpu" in command("devices").stdout.lower()


def test_explain_writes_nothing(command):
    assert "passes" in command("explain", "accumulate(2)", "in.npy", "-o", "out.npy").stdout
    assert not Path("out.npy").exists()


def test_info_goes_on_after_a_failure(command):
    done = command("info", "gone.npy", "in.npy", status=1)
    assert done.stdout == "in.npy: NPY, i16, 4 records x 3 samples, 24 B\n"
    assert "gone.npy: No such file" in done.stderr


def test_arrays_are_bound(command):
    np.save("dark.npy", np.array([[1], [2], [4]], ">f8"))
    np.save("gain.npy", np.array([1, 10, 100], "u1"))
    arrays = ["--array", "dark=dark.npy", "--array", "gain=gain.npy"]
    done = command("run", "subtract(@dark) | multiply(@gain) | max(records)", "in.npy", *arrays)
    assert done.stdout == "8\n80\n700\n"
