"""Runs pipelines through the command and holds the results against the oracle.

SWEEPMILL_TEST_SEED chooses the random cases, and SWEEPMILL_TEST_CASES how many there are.
"""

import os
import re
import shlex
import zlib

import numpy as np
import pytest
from bounds import expect
from recordings import Recording

SEED = int(os.environ.get("SWEEPMILL_TEST_SEED", "0"))


@pytest.fixture
def rng(request):
    """Random numbers that depend on the seed and the test's name alone."""
    return np.random.default_rng([SEED, zlib.crc32(request.node.name.encode())])


class Job:
    """A pipeline and its input, laid out in a folder."""

    def __init__(self, command, folder, text, recording, arrays):
        self.command, self.folder = command, folder
        recording.save(folder)
        self.input = recording.files["in.raw"] if recording.is_piped else b""
        self.words = [text, *map(str, recording.words)]
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
            self.words += ["--array", f"{name}={name}.npy"]

    def call(self, action, *words):
        return self.command(action, *self.words, *words, status=None, input=self.input, text=False)

    def least_memory(self):
        return re.search(rb"minimum (\w+)", self.call("explain").stdout)[1].decode()

    def faults(self, expected, *options):
        """A report of what a run gets wrong, or nothing."""
        options = [self.least_memory() if word == "LEAST" else word for word in options]
        outputs = [word for name in expected for word in ("-o", f"{name}=_{name}.npy".lstrip("="))]
        done = self.call("run", *options, *outputs, "--force")
        if done.returncode:
            faults = [f"exit {done.returncode}: {done.stderr.decode(errors='replace')[-3000:]}"]
        else:
            found = {n: e.fault(np.load(self.folder / f"_{n}.npy")) for n, e in expected.items()}
            faults = [f"{name or 'result'}: {fault}" for name, fault in found.items() if fault]
        if not faults:
            return []
        line = shlex.join(map(str, done.args)) + " <in.raw" * bool(self.input)
        plan = self.call("explain", *options).stdout.decode()
        return [*faults, f"cd {self.folder} && {line}", plan]


@pytest.fixture
def check(command, tmp_path, request):
    """Fails unless the pipeline gives the oracle's result, in each of the ways of running it.

    A way is some options, where LEAST stands for the least memory that `explain` allows.
    """

    def run(text, source, arrays=None, ways=((),)):
        recording = source if isinstance(source, Recording) else Recording(source)
        expected = expect(
            f"{recording.unpacking} | {text}", recording.values, arrays or {}, recording.nodata
        )
        job = Job(command, tmp_path, text, recording, arrays or {})
        for options in ways:
            if faults := job.faults(expected, *options):
                settings = sorted(
                    f"{k}={v}" for k, v in os.environ.items() if k.startswith("SWEEPMILL_TEST")
                )
                again = shlex.join([*settings, "pytest", request.node.nodeid])
                pytest.fail("\n".join([*faults, f"again: {again}"]), pytrace=False)

    return run


@pytest.fixture
def result(command, tmp_path):
    """The one output of a pipeline on an array."""

    def run(text, values, *options):
        np.save(tmp_path / "in.npy", values)
        command("run", text, "in.npy", "-o", "out.npy", "--force", *options)
        return np.load(tmp_path / "out.npy")

    return run
