"""CUDA graphs: capturing calls, and working beside a capture. These need PyTorch and a GPU."""

import gc
import threading
import time

import numpy as np
import pytest
import sweepmill

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def on_gpu(rng, *shape):
    return torch.from_numpy(rng.standard_normal(shape, np.float32)).cuda()


@pytest.mark.parametrize(
    "text",
    [
        "multiply(@w) | sum(records)",
        "resize(31, 50) | abs",
        "baseline(0, 10) | movmean(600, records) | max",
        "histogram(16, -4, 4)",
        "cycle(7)",
    ],
)
def test_a_first_call_can_be_captured(rng, agree, text):
    x = on_gpu(rng, 3001, 211)
    arrays = {"w": rng.standard_normal(211)}
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = sweepmill.run(text, x, arrays=arrays)
    for _ in range(2):
        x.copy_(on_gpu(rng, *x.shape))
        graph.replay()
        agree(y.cpu(), text, x.cpu(), arrays)


def test_a_captured_plan_lives_as_long_as_its_graph(rng):
    x = on_gpu(rng, 8, 1000)
    weights = rng.standard_normal(1000, np.float32)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = sweepmill.run("multiply(@w)", x, arrays={"w": weights})
    for other in range(600):  # more than the cache of plans holds
        sweepmill.run("multiply(@w)", x, arrays={"w": np.full(1000, other, np.float32)})
    gc.collect()
    graph.replay()
    np.testing.assert_array_equal(y.cpu(), x.cpu().numpy() * weights)


def test_a_graph_that_has_ended_frees_its_workspace(rng):
    x = on_gpu(rng, 16384, 2048)

    def capture_and_drop():
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            sweepmill.run("movmean(99, samples) | movmax(99, samples) | max", x)
        graph.replay()
        torch.cuda.synchronize()
        del graph
        time.sleep(0.05)
        return torch.cuda.mem_get_info()[0]

    free = [capture_and_drop() for _ in range(40)]
    assert free[2] - free[-1] < 10 * x.nbytes


def test_a_run_that_must_wait_is_refused_and_the_capture_goes_on(rng):
    x = on_gpu(rng, 8, 1000)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="cannot capture a run with peaks"):
            sweepmill.run("peaks(2)", x)
        y = x + 1
    graph.replay()
    assert torch.equal(y, x + 1)


def test_a_stream_works_beside_the_capture_of_other_work(rng):
    block = rng.integers(-99, 99, (256, 4096), np.int16)
    x = on_gpu(rng, 1000)
    capturing, totals = threading.Event(), []

    def acquire():
        capturing.wait()
        with sweepmill.Stream("sum", dtype="i16", samples=4096, device="cuda") as stream:
            for _ in range(50):
                stream.push(block)
            stream.finish()
            totals.extend(batch.values.item() for batch in stream.results())

    thread = threading.Thread(target=acquire)
    thread.start()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
        capturing.set()
        thread.join()
    graph.replay()
    assert totals == [50 * block.sum()]
    assert torch.equal(y, x * 2)


def test_plans_come_and_go_beside_the_capture_of_a_blocking_stream(rng):
    """Such a stream, unlike PyTorch's, is spoiled by any work on the default one."""
    cupy = pytest.importorskip("cupy")
    x = cupy.asarray(rng.standard_normal((3000, 40), np.float32))
    for gain in range(300):
        sweepmill.run("multiply(@w) | sum", x, arrays={"w": np.full(40, gain)})
    y = cupy.empty_like(x)  # CuPy itself cannot allocate during such a capture
    with cupy.cuda.Stream() as stream:
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        try:
            for n in 1, 2:
                sweepmill.run("multiply(@w)", x, out=y, arrays={"w": np.full(40, -n)})
        finally:
            graph = stream.end_capture()
        graph.launch(stream)
        stream.synchronize()
    np.testing.assert_array_equal(y.get(), x.get() * -2)
