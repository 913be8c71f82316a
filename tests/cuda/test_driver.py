"""Whatever the driver or NVRTC lacks or does, the answer is a result or an error that says why."""

import itertools
import os
import shutil
import subprocess

import numpy as np
import pytest

DOUBLED = [2 * i for i in range(128)]


def fail_each_call(run, rule):
    """Gives the outcome of failing the first call, then the second, until none is left."""
    for n in itertools.count(1):
        done = run(rule.format(n))
        assert done.returncode in (0, 1), f"call {n}: {done.stderr}"
        assert done.counts["held"] == 0, f"call {n} leaks"
        if not done.counts["failures"]:
            assert n > 5 and done.returncode == 0
            return
        yield done


@pytest.mark.parametrize("rule", ["{}", "{}+"])
def test_any_driver_call_may_fail(probe, rule):
    assert probe().words == DOUBLED
    for done in fail_each_call(lambda failing: probe(STANDIN_FAIL=failing), rule):
        assert done.words == DOUBLED or "CUDA" in done.stderr or "NVRTC" in done.stderr


@pytest.mark.parametrize("rule", ["{}", "{}+"])
def test_a_run_survives_any_driver_failure(standin, cli, tmp_path, rule):
    values = np.arange(12 * 40, dtype="i2").reshape(12, 40) % 7
    np.save(tmp_path / "in.npy", values)
    text = "fir([1, 2], samples) | { sums: sum(records), found: peaks(15) }"
    outputs = ["sums.npy", "found.npy"]

    def run(failing):
        words = ["-o", "sums=sums.npy", "-o", "found=found.npy", "--chunk", 5, "--device", "cuda"]
        return standin(cli, "run", text, "in.npy", *words, cwd=tmp_path, STANDIN_FAIL=failing)

    def take_outputs():
        files = [path for path in tmp_path.iterdir() if path.name != "in.npy"]
        contents = {path.name: path.read_bytes() for path in files}
        for path in files:
            path.unlink()
        return contents

    assert run("0").returncode == 0
    expected = take_outputs()
    assert set(expected) == set(outputs)
    for done in fail_each_call(run, rule):
        assert take_outputs() == ({} if done.returncode else expected)
        assert done.returncode == 0 or "CUDA" in done.stderr or "NVRTC" in done.stderr


@pytest.mark.parametrize(("job", "rule"), [("once", "{}"), ("once", "{}+"), ("tables", "{}")])
def test_any_driver_call_of_a_run_or_stream_may_fail(standin, cli, job, rule):
    def run(failing):
        return standin(cli.parent / "tests/api/faults", job, STANDIN_FAIL=failing)

    assert run("").returncode == 0
    for done in fail_each_call(run, rule):
        assert done.returncode == 0 or "CUDA" in done.stderr or "NVRTC" in done.stderr


def test_any_nvrtc_call_may_fail(probe, tmp_path):
    def run(failing):
        return probe(STANDIN_FAIL="nvrtc:" + failing, cache=tmp_path / failing)

    for done in fail_each_call(run, "{}"):
        assert done.words == DOUBLED or "NVRTC" in done.stderr


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"STANDIN_GPUS": 0}, "no CUDA-capable device"),
        ({"STANDIN_CUDA": 11080}, "the NVIDIA driver is for CUDA 11.8"),
        ({"STANDIN_ARCHITECTURE": 70}, "sm_75 or later is needed"),
        ({"STANDIN_MEMORY": 100}, "out of memory"),
        ({"STANDIN_SHARED_BYTES": 128}, "needs 256 bytes of shared memory"),
    ],
)
def test_an_unfit_gpu_is_explained(probe, variables, cause):
    done = probe(**variables)
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_gpu_without_memory_pools_works(probe):
    assert probe(STANDIN_POOLS=0).words == DOUBLED


def test_a_kernel_may_have_all_the_shared_memory(probe):
    assert probe(shared=64 << 10).words == DOUBLED


def test_a_forked_child_is_told_why(probe):
    done = probe("*word *= 2;", "fork")
    assert done.returncode == 1
    assert "forked" in done.stderr


@pytest.mark.parametrize("variable", ["SWEEPMILL_CUDA_DRIVER", "SWEEPMILL_NVRTC"])
def test_devices_says_what_was_tried(standin, cli, tmp_path, variable):
    missing = tmp_path / "missing.so"
    assert (
        f"{missing}: cannot open" in standin("env", f"{variable}={missing}", cli, "devices").stdout
    )


@pytest.mark.parametrize("folder", ["cu13", "cuda_nvrtc"])
def test_nvrtc_is_found_in_the_commands_own_environment(cli, tmp_path, folder):
    prefix = tmp_path / "odd [name]"
    wheel = prefix / "lib/python3.12/site-packages/nvidia" / folder / "lib"
    wheel.mkdir(parents=True)
    (prefix / "bin").mkdir()
    shutil.copy(cli.parent / "tests/standin/libstandin.so", wheel / "libnvrtc.so.13")
    command = shutil.copy(cli, prefix / "bin")
    variables = {
        "SWEEPMILL_CUDA_DRIVER": str(tmp_path / "none"),
        "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
    }
    assert f"{wheel}/libnvrtc.so.13\n" in subprocess.check_output(
        [command, "devices"], env=variables, text=True
    )


@pytest.mark.usefixtures("real_nvrtc")
@pytest.mark.parametrize(("architecture", "suffix"), [(90, ".cubin"), (990, ".ptx")])
def test_a_gpu_newer_than_nvrtc_gets_ptx(probe, tmp_path, architecture, suffix):
    done = probe(nvrtc=architecture, SWEEPMILL_DUMP=tmp_path)
    assert done.returncode == 0, done.stderr
    assert {path.suffix for path in tmp_path.iterdir()} == {".cuh", ".log", suffix}
