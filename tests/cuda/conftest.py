"""These tests run probe.c against the stand-in, whatever the device under test."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

STANDIN = Path(__file__).resolve().parents[1] / "standin" / "run"

SOURCE = """#include "cuda/kernels/device.cuh"
struct Arguments {{ u32 *words; }};
KERNEL(probe, {threads}, 1, Arguments) {{
    u32 *word = arguments.words + blockIdx.x * 64 + threadIdx.x;
    u32 *shared = (u32 *)shared_memory();
    {body}
}}"""


@pytest.fixture(scope="session")
def standin(cli):
    """Runs a command against the stand-in. The result has `counts`, if the command ended well."""

    def run(*words, cache=None, nvrtc=None, cwd=None, **variables):
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("SWEEPMILL", "STANDIN"))
        }
        variables["SWEEPMILL_BUILD"] = cli.parent
        if cache:
            variables["SWEEPMILL_CACHE"] = cache
        with tempfile.NamedTemporaryFile("r") as report:
            variables["STANDIN_REPORT"] = report.name
            done = subprocess.run(
                [STANDIN, *map(str, ("--nvrtc", nvrtc, *words) if nvrtc else words)],
                env=inherited | {name: str(value) for name, value in variables.items()},
                cwd=cwd,
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
            )
            done.counts = json.loads(report.read() or "{}")
        return done

    return run


@pytest.fixture(scope="session")
def probe(standin, cli):
    """Runs a kernel with this body, in which `word` is the thread's own. The result has `words`."""

    def run(body="*word *= 2;", *more, shared=256, threads=64, **options):
        source = SOURCE.format(body=body, threads=threads)
        done = standin(cli.parent / "tests/cuda/probe", source, shared, *more, **options)
        done.words = [int(line) for line in done.stdout.split()]
        return done

    return run


@pytest.fixture(scope="session")
def real_nvrtc(standin, cli):
    """The path of the real NVRTC. Without one, the test is skipped."""
    lines = standin(cli, "devices", nvrtc=90).stdout.splitlines()
    (line,) = (line for line in lines if line.startswith("NVRTC: "))
    if "not found" in line:
        pytest.skip("NVRTC is not installed")
    return Path(line.split(", ", 1)[1])
