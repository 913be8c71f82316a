import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

SAME = "crop(0, 1000000000, samples)"


@pytest.fixture(scope="session")
def built_formats(cli):
    """What the build reads and writes, as {"reads": [...], "writes": [...]}."""
    text = subprocess.run([cli, "--version"], capture_output=True, text=True, check=True).stdout
    return {line.split(":")[0]: line.split()[1:] for line in text.splitlines()[1:]}


@pytest.fixture(autouse=True)
def _skip_missing_formats(request, built_formats):
    for action, names in built_formats.items():
        for mark in request.node.iter_markers(action):
            if mark.args[0] not in names:
                pytest.skip(f"this build lacks {mark.args[0]}")


def pytest_configure(config):
    config.addinivalue_line("markers", "reads(format): needs a build that reads the format")
    config.addinivalue_line("markers", "writes(format): needs a build that writes the format")


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def noise():
    """Makes seeded random arrays, with integers over their type's whole range."""
    rng = np.random.default_rng(7)

    def make(dtype, *shape):
        dtype = np.dtype(dtype)
        if dtype.kind in "iu":
            return np.frombuffer(rng.bytes(dtype.itemsize * int(np.prod(shape))), dtype).reshape(
                shape
            )
        values = rng.standard_normal(shape)
        return (values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(
            dtype
        )

    return make


@pytest.fixture
def reads_as(command):
    """Checks that the command reads exactly `expected` from its arguments; returns the notes."""

    def check(expected, *arguments, **keywords):
        done = command("run", SAME, *arguments, "-o", "read.npy", "--force", "--quiet", **keywords)
        expected = np.asarray(expected)
        expected = expected.astype(expected.dtype.newbyteorder("="))
        np.testing.assert_array_equal(np.load("read.npy"), expected, strict=True)
        return done.stderr

    return check


@pytest.fixture
def write(command):
    """Sends `values` through a pipeline, by default unchanged, to the file `name`."""

    def run(values, name, pipeline=SAME, *options, **keywords):
        np.save("written.npy", values)
        return command("run", pipeline, "written.npy", "-o", name, "--force", *options, **keywords)

    return run


@pytest.fixture
def fails(command, tmp_path):
    """Checks that a run fails with `status`, says each of `words`, and leaves no file behind."""

    def check(status, words, *arguments, **keywords):
        before = set(tmp_path.iterdir())
        said = command("run", *arguments, status=status, **keywords).stderr
        assert all(word in said for word in words), said
        assert set(tmp_path.iterdir()) == before

    return check


@pytest.fixture
def start(cli, device):
    """Starts a run that the test then steers."""
    started = []

    def run(*arguments, **keywords):
        keywords = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0} | keywords
        keywords["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen([cli, "run", *arguments, "--device", device], **keywords))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def faulty(cli):
    """Prepares a run whose temporary files go to out/. It gives a function of FAIL_CALL's value."""
    path = cli.with_name("sweepmill_faulty")
    if not path.exists():
        pytest.skip("the build has no tests")

    def prepare(*arguments):
        words = [path, "run", *arguments, "--device", "cpu"]
        ours, theirs = socket.socketpair()
        pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = os.environ | {"FAIL_ON_REQUEST": "1", "TMPDIR": "out"}
        with theirs:
            server = stack.enter_context(subprocess.Popen(words, env=environment, **pipes))
        stack.callback(server.kill)
        stack.enter_context(ours).settimeout(60)
        for pipe in server.stdout, server.stderr:
            os.set_blocking(pipe.fileno(), False)

        def attempt(setting):
            ours.send(str(setting).encode().ljust(31, b"\0"))
            answer = ours.recv(4)
            assert answer, server.stderr.read()
            status = os.waitstatus_to_exitcode(int.from_bytes(answer, sys.byteorder))
            said = server.stdout.read() or b"", server.stderr.read() or b""
            return subprocess.CompletedProcess(words, status, *said)

        return attempt

    with ExitStack() as stack:
        yield prepare


@pytest.fixture
def rasterio():
    import rasterio  # only a build with TIFF needs it

    return rasterio


@pytest.fixture
def create(rasterio):
    """Opens a GeoTIFF, and writes `values`: rows x columns, or rows x bands x columns."""

    def run(values, transform=(30, 0, 500000, 0, -30, 4100000), name="a.tif", **options):
        bands = values.reshape(len(values), -1, values.shape[-1]).swapaxes(0, 1)
        count, height, width = bands.shape
        place = {"crs": "EPSG:32612", "transform": rasterio.Affine(*transform)}
        file = rasterio.open(
            name, "w", "GTiff", width, height, count, dtype=values.dtype, **place, **options
        )
        file.write(bands)
        return file

    return run
