"""--nodata on formats that have none of their own, and how outputs show a missing value."""

import numpy as np
import pytest

VALUES = np.array([[1, -9, 3], [-9, -9, -9]], "i2")
CROP = "crop(0, 1000, records)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("sea", "not a number"), ("1e999", "not a number"), ("0.5", "i16"), ("nan", "i16")],
)
def test_a_wrong_value_is_named(fails, text, cause):
    np.save("a.npy", VALUES)
    fails(2, ["--nodata", text, cause], "mean", "a.npy", "--nodata", text)


def test_nan_is_skipped_only_on_request(command):
    np.save("a.npy", [[1, np.nan, 3]])
    assert command("run", "mean", "a.npy").stdout == "nan\n"
    assert command("run", "mean", "a.npy", "--nodata", "nan").stdout == "2\n"


def test_text_shows_nan(command):
    np.save("a.npy", VALUES)
    assert command("run", CROP, "a.npy", "--nodata", -9).stdout == "1,nan,3\nnan,nan,nan\n"
    assert command("run", "argmax(samples)", "a.npy", "--nodata", -9).stdout == "2\n-1\n"


def test_npy_and_raw_keep_the_code_and_say_so(write):
    for name in "out.npy", "out.bin":
        assert "-9 marks a missing value" in write(VALUES, name, CROP, "--nodata", -9).stderr
    np.testing.assert_array_equal(np.load("out.npy"), VALUES, strict=True)
    assert np.array_equal(np.fromfile("out.bin", "i2"), VALUES.ravel())
    assert "marks" not in write(VALUES, "out.npy", "abs", "--nodata", -9).stderr


def test_an_i64_code_is_matched_exactly(command):
    code = 2**63 - 1
    content = np.array([[0, code, 4], [0, 2, code - 1]], ">i8").tobytes()
    options = f"- --type i64be --samples 2 --header 8 --nodata {code} -o -.csv".split()
    done = command("run", "min(records)", *options, input=content, text=False)
    assert done.stdout == b"2\n4\n"
    done = command("run", "argmax(samples)", *options, input=content, text=False)
    assert done.stdout == b"1\n1\n"
