"""Short of memory, threads or disk, a job on a GPU is still right, or says what it lacks."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def fail_each_call(run, mode):
    """Gives the outcome of failing each allocation, thread and file operation in turn."""
    for n in itertools.count(1):
        done = run(f"{n}{mode}")
        assert done.returncode in (0, 1) and done.counts.get("held", 0) == 0, (n, done.stderr)
        if "injected" not in done.stderr:
            assert n > 10 and done.returncode == 0
            return
        yield done


@pytest.mark.parametrize("mode", ["", "+"])
def test_the_host_may_fail_while_a_kernel_is_compiled_and_cached(probe, tmp_path, mode):
    def run(failing):
        return probe(cache=tmp_path / failing, FAIL_CALL=failing)

    for done in fail_each_call(run, mode):
        assert done.words == list(range(0, 256, 2)) or "memory" in done.stderr, done.stderr
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".kernel"}


@pytest.fixture
def sum_pairs(standin, cli, tmp_path):
    """Runs a job, and checks that it gives the right file or none."""

    def run(values, **variables):
        np.save(tmp_path / "in.npy", values)
        words = ["run", "accumulate(2)", "in.npy", "-o", "out.npy", "--device", "cuda"]
        done = standin(cli.with_name("sweepmill_faulty"), *words, cwd=tmp_path, **variables)
        if done.returncode == 0:
            assert_array_equal(np.load(tmp_path / "out.npy"), values[::2] + values[1::2])
            (tmp_path / "out.npy").unlink()
        assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]
        return done

    return run


def ramp(records):
    return np.arange(records * 1024, dtype="i4").reshape(records, 1024)


@pytest.mark.parametrize("mode", ["", "+"])
def test_the_host_may_fail_during_a_run(sum_pairs, mode):
    assert sum_pairs(ramp(4)).returncode == 0
    for done in fail_each_call(lambda failing: sum_pairs(ramp(4), FAIL_CALL=failing), mode):
        assert done.returncode == 0 or "sweepmill: " in done.stderr


def test_a_fuller_gpu_takes_smaller_blocks_and_at_last_says_so(sum_pairs):
    roomy, tight, full = (
        sum_pairs(ramp(256), STANDIN_MEMORY=size) for size in (64 << 20, 512 << 10, 8 << 10)
    )
    assert (roomy.returncode, tight.returncode, full.returncode) == (0, 0, 1)
    assert tight.counts["launches"] > 4 * roomy.counts["launches"]
    assert "GPU memory" in full.stderr and "out of memory" in full.stderr
    assert full.counts["held"] == 0
