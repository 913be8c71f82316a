"""These tests cap the command's memory and its processor time, which others' load does not change.

They run on the CPU: a GPU's driver, like a sanitizer, reserves more addresses than any cap allows.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

CAPPED = Path(__file__).with_name("capped.py")


@pytest.fixture
def capped(cli, tmp_path, monkeypatch):
    """Runs `sweepmill run` in tmp_path. The result has the `seconds` and `mebibytes` it used."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, mebibytes=128, seconds=2, **keywords):
        with tempfile.NamedTemporaryFile("r") as report:
            words = [sys.executable, "-S", CAPPED, mebibytes, seconds, report.name, cli, "run"]
            words += [*arguments, "--device", "cpu", "--threads", 2, "--force", "--quiet"]
            done = subprocess.run(
                list(map(str, words)), capture_output=True, text=True, timeout=300, **keywords
            )
            assert done.returncode == status, done.stderr[-2000:]
            done.seconds, done.mebibytes = map(float, report.read().split())
        return done

    return run
