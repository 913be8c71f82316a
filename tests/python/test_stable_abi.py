"""One wheel serves Python 3.11 and later, whichever of them built it."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted((ROOT / "python/extension").glob("*.c"))

PYTHON_3_12 = """
#include_next <Python.h>
#define Py_RETURN_NONE return uncounted
#define Py_RETURN_TRUE return uncounted
#define Py_RETURN_FALSE return uncounted
#define Py_RETURN_NOTIMPLEMENTED return uncounted
"""


@pytest.fixture(scope="module")
def preprocessed(tmp_path_factory):
    """The extension, as later headers would make it."""
    later = tmp_path_factory.mktemp("headers")
    (later / "Python.h").write_text(PYTHON_3_12)
    folders = later, sysconfig.get_path("include"), ROOT / "include", ROOT / "src"
    words = [os.environ.get("CC", "cc"), "-E", "-P", "-w", "-DPy_LIMITED_API=0x030B0000"]
    text = subprocess.check_output([*words, *(f"-I{f}" for f in folders), *SOURCES], text=True)
    assert "PyInit__core" in text
    return text


def test_none_and_its_kin_are_returned_with_a_reference(preprocessed):
    assert preprocessed.count("return uncounted") == 0


def test_no_format_has_a_length(preprocessed):
    assert re.findall(r'"[\w()|!&#]*[szyuU]#[\w()|!&#]*"', preprocessed) == []
