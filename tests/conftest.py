"""What every test folder shares. With this file here, `import oracle` works in all of them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# A shell starts a background job with Ctrl-C ignored, and its tests would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def device():
    """The device under test: cpu or cuda."""
    return os.environ.get("SWEEPMILL_TEST_DEVICE", "cpu")


@pytest.fixture(scope="session")
def cli():
    """The path of the command under test."""
    return Path(os.environ.get("SWEEPMILL_CLI", ROOT / "build" / "sweepmill")).resolve()


@pytest.fixture
def command(cli, device, tmp_path):
    """Runs the command in tmp_path, on the device under test, and checks its exit status.

    `status=None` accepts any. Other keywords go to subprocess.run; `text=False` gives bytes.
    """

    def run(*arguments, status=0, **keywords):
        words = [str(argument) for argument in arguments]
        if words and words[0] in ("run", "explain") and "--device" not in words:
            words += ["--device", device]
        keywords = {"cwd": tmp_path, "text": True, "timeout": 300} | keywords
        done = subprocess.run([cli, *words], capture_output=True, check=False, **keywords)
        assert status in (None, done.returncode), f"{words}: exit {done.returncode}\n{done.stderr}"
        return done

    return run
