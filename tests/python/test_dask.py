"""Dask arrays, on a cluster of worker processes and without one."""

import os
import signal
from collections import Counter
from functools import partial

import numpy as np
import pytest
import sweepmill
from improviser import STAGES, Improviser, UnsuitedError
from numpy.testing import assert_array_equal
from oracle import TYPES
from recordings import between, pick, random_shape, random_values

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

CASES = int(os.environ.get("SWEEPMILL_TEST_CASES", 3 * len(STAGES)))
WORKER_MEMORY = 400_000_000
CHAIN = "accumulate(4) | abs | movmean(32, samples) | max(samples)"

pytestmark = pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")


@pytest.fixture(scope="module")
def client(device):
    # CUDA's driver and compiler take several hundred megabytes of their own.
    memory = WORKER_MEMORY + 10**9 * (device == "cuda")
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def computed(lazy, scheduler="synchronous"):
    """The results, whose shapes and types must be as they were declared."""
    (results,) = dask.compute(lazy, scheduler=scheduler)
    pairs = [(lazy[n], results[n]) for n in lazy] if isinstance(lazy, dict) else [(lazy, results)]
    for declared, result in pairs:
        assert declared.dtype == result.dtype
        assert all(a != a or a == b for a, b in zip(declared.shape, result.shape, strict=True))
    return results


def random_chunks(rng, length, most):
    """Uneven, and sometimes empty."""
    cuts = np.sort(rng.integers(0, length + 1, between(rng, 1, most) - 1))
    return tuple(np.diff([0, *cuts, length]).tolist())


@pytest.mark.parametrize(
    ("case", "stage"), [(case, STAGES[case % len(STAGES)]) for case in range(CASES)]
)
def test_random_pipelines_on_a_cluster(case, stage, client, device, rng, agree):
    while True:
        x = random_values(rng, pick(rng, list(TYPES)), random_shape(rng))
        improviser = Improviser(rng)
        try:
            text = improviser.pipeline(x, stage)
            break
        except UnsuitedError:
            continue
    most = {1: (9,), 2: (12, 4), 3: (8, 2, 3)}[x.ndim]
    chunks = tuple(map(partial(random_chunks, rng), x.shape, most))
    lazy = sweepmill.run(text, da.from_array(x, chunks), arrays=improviser.arrays, device=device)
    agree(computed(lazy, client), text, x, improviser.arrays)
    agree(sweepmill.run(text, x, arrays=improviser.arrays), text, x, improviser.arrays)


@pytest.mark.parametrize(
    "text",
    [
        "shift(-0.3, samples, nearest)",
        "shift(3, samples) - shift(-5, samples)",
        "x - shift(2, samples) | movmax(5, samples, reflect)",
        "movsum(3, samples, zero) + shift(-2, samples, nearest)",
    ],
)
def test_shifts_reach_into_the_neighbouring_chunks(text, rng, device, agree):
    x = rng.random((6, 77), "f4")
    lazy = sweepmill.run(text, da.from_array(x, (6, (32, 21, 24))), device=device)
    agree(computed(lazy), text, x)


@pytest.mark.parametrize("chunks", [(1, -1), (7, 9), (-1, 1)])
@pytest.mark.parametrize(
    "text",
    [
        "movsum(9, records, mirror) | movmax(4, samples, reflect)",
        "fir([1, 2, 3, 4], samples, mirror, step=2) | argmax",
        "multiply(@v) | movsum(3, samples, zero) | subtract(@v) | std(records)",
        "crop(3, 40, samples) | accumulate(5, mean, keep)",
        "baseline(0, 9) | crop(20, 40, samples) | accumulate(20, tail=keep)",
        "{ a: cycle(5), b: cycle(17, sum), c: cycle(99) }",
        "{ a: accumulate(33), b: accumulate(40, max, keep) }",
        "accumulate(99) | { a: sum, b: abs, c: peaks(1), d: peaks(1) | histogram(2, 0, 9, area) }",
        "above(0) | { a: argmax, b: argmin(records), c: variety(5), d: transpose | argmax }",
        "{ table: peaks(500), heights: peaks(500) | histogram(9, 500, 999, of=height) }",
        "peaks(900, -950, records) | { table: x, widths: histogram(9, 0, 70, of=width) }",
        "resize(5, 80, lanczos)",
        "movmedian(4, samples, mirror, 2) | movmedian(5, records, zero) | x - median(records)",
        "movsum(3, samples) | diff(records) | movsum(2, records) | accumulate(4, mean)",
        "movsum(3, records) | accumulate(4, mean)",
        "cumsum(records) | { a: accumulate(3), b: cycle(4), c: crop(20, 50, records), d: argmax }",
        "crop(5, 60, records) | x - lowpass(0.1, records) | highpass(0.2, samples, 3, true)",
        "movsum(3, samples) | accumulate(4, mean)",
        "cumsum(records) | { a: argmax(records), b: std(records), c: x }",
        "{ a: lowpass(0.1, records, 2, true) | mean(records), b: cumsum(samples) | min(samples) }",
    ],
)
def test_chunks_shorter_than_windows_and_groups(text, chunks, rng, device, agree):
    x, arrays = rng.integers(-999, 999, (70, 50), "i2"), {"v": rng.random(50)}
    lazy = sweepmill.run(text, da.from_array(x, chunks), arrays=arrays, device=device)
    agree(computed(lazy), text, x, arrays)


@pytest.mark.parametrize("reduction", ["sum", "mean", "std", "min", "argmax"])
def test_long_records_are_reduced_in_pieces(reduction, rng, device, agree):
    x = rng.integers(0, 999, (9, 2, 20000), "i2")
    text = (
        f"accumulate(2, tail=keep) | {{ a: {reduction}(samples), b: {reduction}(records), c: abs }}"
    )
    lazy = sweepmill.run(text, da.from_array(x, (4, 1, 5000)), device=device)
    assert lazy["c"].numblocks[2] == 4
    agree(computed(lazy), text, x)


def test_an_empty_array():
    lazy = sweepmill.run("{ a: sum(records), b: abs, c: mean }", da.zeros((0, 3), dtype="f4"))
    results = computed(lazy)
    assert (results["a"].tolist(), results["b"].shape) == ([0, 0, 0], (0, 3))
    assert np.isnan(results["c"])


def test_it_is_lazy_and_branches_share_one_read(records):
    reads = Counter()

    def read(chunk, block_id):
        reads[block_id] += 1
        return chunk

    x = da.from_array(records, 10).map_blocks(read, meta=records[:0, :0])
    text = "{ a: max(records), b: movsum(4, records), c: transpose, d: peaks(900) }"
    lazy = sweepmill.run(text, x)
    assert not reads
    computed(lazy)
    assert list(reads.values()) == [1] * x.npartitions


@pytest.mark.parametrize(
    ("text", "shape", "chunks"),
    [
        ("mean", (2_000_000,), 10_000),
        ("std(records)", (2000, 1000), (10, -1)),
        ("transpose | movsum(9, records)", (2000, 1000), (10, -1)),
        ("resize(2, 10)", (2000, 1000), (40, -1)),
        ("variety", (2000, 1000), (-1, 20)),
    ],
)
def test_no_task_gathers_the_input(text, shape, chunks, monkeypatch):
    tiles, merged, tasks = [], [0], sweepmill._tasks
    run, merge = tasks._run, tasks.merge
    monkeypatch.setattr(tasks, "_run", lambda *a: tiles.extend(t.size for t in a[2]) or run(*a))
    monkeypatch.setattr(tasks, "merge", lambda *a: merged.append(len(a[4:])) or merge(*a))
    x = da.ones(shape, chunks=chunks, dtype="f4")
    with dask.config.set({"array.chunk-size": "100kB"}):
        computed(sweepmill.run(text, x))
    assert max(tiles) <= x.size / 10
    assert max(merged) <= 8


def test_wrong_calls_fail_before_any_work(records):
    x = da.from_array(records, 10)
    with pytest.raises(ValueError, match="accumulate"):
        sweepmill.run("acumulate(2)", x)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        sweepmill.run("sum", x[x[:, 0] > 0])
    with pytest.raises(ValueError, match="channels"):
        sweepmill.run("sum", da.zeros((2, 65537, 2)))
    with pytest.raises(TypeError, match="out="):
        sweepmill.run("sum", x, out=np.zeros((), "i8"))
    assert "passes" in sweepmill.explain("sum", x)


@pytest.mark.parametrize(
    ("spoil", "error"), [(lambda c: c.astype("f4"), TypeError), (lambda c: c[1:], ValueError)]
)
def test_a_chunk_that_is_not_as_declared(spoil, error, records):
    x = da.from_array(records, 10).map_blocks(spoil, meta=records[:0, :0])
    with pytest.raises(error, match="declare"):
        computed(sweepmill.run("sum", x))


def test_an_input_of_ten_times_the_workers_memory(client):
    samples, rows = 45000, 400
    chunks = 10 * 2 * WORKER_MEMORY // (rows * samples * 2) + 1

    def read(block_id):
        return np.full((rows, samples), block_id[0], "i2")

    x = da.map_blocks(read, chunks=((rows,) * chunks, (samples,)), meta=np.empty((0, 0), "i2"))
    workers = client.run(os.getpid)
    text = "{ total: sum(records), peak: movmax(3, records, nearest) | max(samples) }"
    results = computed(sweepmill.run(text, x), client)
    assert (results["total"] == rows * sum(range(chunks))).all()
    assert_array_equal(results["peak"][:-1], np.arange(1, rows * chunks) // rows)
    assert client.run(os.getpid) == workers


def test_a_worker_killed_in_mid_run_changes_nothing(client, rng, tmp_path):
    x = rng.standard_normal((4000, 100), "f4")
    mark = tmp_path / "killed"

    def read(chunk, block_id):
        if block_id[0] == 20 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    text = f"{{ chain: {CHAIN}, smooth: movmean(150, records), spread: std(records) }}"
    lazy = sweepmill.run(text, da.from_array(x, (100, -1)).map_blocks(read, meta=x[:0, :0]))
    workers = set(client.run(os.getpid).values())
    disturbed = computed(lazy, client)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != workers
    for name, result in computed(lazy, client).items():
        assert_array_equal(disturbed[name], result)


@pytest.mark.parametrize(
    ("pipeline", "left_over"),
    [("accumulate(8)", 4), ("accumulate(40)", 20), ("crop(3, 9, records) | movsum(7, records)", 6)],
)
def test_records_left_over_give_a_warning(pipeline, left_over):
    with pytest.warns(sweepmill.DataWarning, match=f"^{left_over} records") as caught:
        sweepmill.run(pipeline, da.ones((100, 3), chunks=(7, 3)))
    assert caught[0].filename == __file__
