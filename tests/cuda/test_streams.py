"""What a stream asks of the GPU, as the stand-in counts it."""

import numpy as np
import pytest

RECORDS, SAMPLES, HEADER = 50, 8000, 24


@pytest.fixture
def recording(tmp_path):
    """The command's words for a file with a header before each record, and the file's values."""
    frames = np.random.default_rng(0).integers(0, 999, (RECORDS, HEADER // 2 + SAMPLES), "i2")
    frames.tofile(tmp_path / "in.bin")
    words = [tmp_path / "in.bin", "--type", "i16", "--samples", SAMPLES, "--header", HEADER]
    return words, frames[:, HEADER // 2 :]


def test_a_gpu_with_little_free_memory_gets_smaller_blocks(standin, cli, recording):
    words, values = recording
    run = [cli, "run", "accumulate(2) | max", *words, "--device", "cuda"]
    done = standin(*run, STANDIN_MEMORY=values.nbytes // 2)
    assert int(done.stdout) == (values[0::2] + values[1::2]).max()


def test_auto_leaves_cuda_alone_for_a_light_pipeline(standin, cli, recording):
    words, values = recording
    done = standin(cli, "run", "sum", *words)
    assert int(done.stdout) == values.sum()
    assert not done.counts.get("calls")


def test_a_stream_compiles_nothing_once_it_is_planned(standin, cli, recording, tmp_path):
    text = "baseline(0, 9) | { a: accumulate(3) | sum, b: cycle(4) }"
    job = [text, *recording[0], "--device", "cuda", "--chunk", 7]
    assert standin(cli, "explain", *job, cache=tmp_path / "cache").counts["compilations"] > 0
    done = standin(
        cli, "run", *job, "-o", "a=a.npy", "-o", "b=b.npy", cache=tmp_path / "cache", cwd=tmp_path
    )
    assert done.counts["launches"] > 0
    assert done.counts["compilations"] == 0
