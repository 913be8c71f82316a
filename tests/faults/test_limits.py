"""A job at each limit runs in bounded memory and time. One step past it, a quick error names it."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

MOST = 2**24
ONES = np.ones((3, 4), "u1")


def branches(count):
    return "{" + ", ".join(f"o{i}: sum" for i in range(count)) + "}"


def taps(count):
    np.save("taps.npy", np.ones(count))
    return "fir(@taps, samples, reflect)"


def sections(count):
    return f"iir([{'1, 0, 0, 1, 0, 0, ' * count}], records)"


def bins(count):
    return f"histogram2(cast(f64), cast(f64), [{count}, 4096], 0, 2)"


# Each limit's value, the words that name it, the pipeline for a value, and its sum over ONES.
LIMITS = {
    "text": (65536, "64 KiB", "abs".ljust, 12),
    "stages": (256, "256", lambda n: " | ".join(["movmax(2, records, zero)"] * n), 12),
    "levels": (8, "8 levels", lambda n: "{ a: " * n + "abs" + " }" * n, 12),
    "outputs": (32, "32", branches, 32 * 12),
    "group": (MOST, str(MOST), "accumulate({}, tail=keep)".format, 12),
    "cycle": (MOST, str(MOST), "max(samples) | cycle({}, sum)".format, 3),
    "window of records": (MOST, str(MOST), "movsum({}, records, reflect)".format, 12 * MOST),
    "window of samples": (MOST, str(MOST), "movsum({}, samples, nearest)".format, 12 * MOST),
    "shift": (MOST, str(MOST), "shift({}, records, nearest)".format, 12),
    "frame": (MOST, str(MOST), "max(samples) | frame({}, records) | sum".format, 0),
    "transform": (MOST, str(MOST), "crop(0, 1, records) | rfft(samples, {}) | abs | max".format, 4),
    "median": (4096, "4096", "movmedian({}, records, reflect)".format, 12),
    "order": (16, "16", "lowpass(0.2, samples, {}) | cast(u8)".format, 12),
    "sections": (16, "16", sections, 12),
    "bins of two axes": (4096, str(MOST), bins, 12),
    "taps": (65536, "65536", taps, 12 * 65536),
    "bins": (MOST, str(MOST), "cast(f64) | histogram({}, 0, 2)".format, 12),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_of_the_pipeline(capped, limit):
    most, words, write, total = LIMITS[limit]
    np.save("in.npy", ONES)
    np.save("taps.npy", [1])
    arguments = ["in.npy", "--array", "taps=taps.npy", "-o", "out.h5"]
    assert words in capped(write(most + 1), *arguments, status=2).stderr
    assert not Path("out.h5").exists()
    capped(write(most), *arguments, mebibytes=1536, seconds=30)
    with h5py.File("out.h5") as file:
        outputs = [each for each in file.values() if not each.is_scale]
        assert sum(np.sum(output[()], dtype="f8") for output in outputs) == total
    Path("out.h5").unlink()


def test_the_limit_of_variety(capped):
    np.save("in.npy", np.arange(40 * 40, dtype="i2").reshape(40, 40))
    assert "63" in capped("variety(65)", "in.npy", status=2).stderr
    assert capped("variety(63) | max", "in.npy").stdout == "1600\n"


def test_the_limit_of_majority(capped):
    np.save("in.npy", np.arange(40 * 40, dtype="i2").reshape(40, 40))
    assert "63" in capped("majority(65)", "in.npy", status=2).stderr
    assert capped("majority(63) | max", "in.npy").stdout == f"{8 * 40 + 8}\n"


def test_the_limit_of_nesting(capped):
    np.save("in.npy", ONES)
    assert "32" in capped("(" * 5000 + "sum" + ")" * 5000, "in.npy", status=2).stderr
    assert capped("(" * 30 + "sum" + ")" * 30, "in.npy").stdout == "12\n"


def test_the_limit_of_looking_ahead(capped):
    arguments = ["lowpass(1e-7, records, zero_phase=true)", "-", "--type", "u8", "--samples", 1]
    assert "zero_phase" in capped(*arguments, status=2, input="x").stderr


def test_the_limit_of_a_picture(capped):
    np.save("in.npy", np.ones((20, 20), "u1"))
    arguments = ["x", "in.npy", "-o", "out.png", "--size"]
    assert "4096" in capped(*arguments, "4097x4096", status=2).stderr
    capped(*arguments, "4096x4096", mebibytes=256, seconds=10)
    assert Path("out.png").read_bytes()[16:24] == 2 * (4096).to_bytes(4)


def test_the_limit_of_channels(capped):
    np.save("in.npy", np.ones((2, 65537, 3), "u1"))
    assert "65,536" in capped("sum", "in.npy", status=1).stderr
    np.save("in.npy", np.ones((2, 65536, 3), "u1"))
    capped("sum", "in.npy", "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), [6] * 65536)


@pytest.mark.parametrize(
    "text",
    ["cycle(16777216)", "resize(samples=1000000000000)", "movsum(16777216, records, reflect)"],
)
def test_a_job_too_large_for_the_machine_or_the_budget(capped, text):
    arguments = [text, "-", "--type", "u8", "--samples", 100000, "-o", "out.npy"]
    assert "memory" in capped(*arguments, status=1, input="x" * 100000).stderr
    assert "minimum" in capped(*arguments, "--memory", "64M", status=2, input="").stderr
    assert not list(Path().iterdir())
