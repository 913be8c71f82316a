"""Recurrences in a live stream, on Dask and with labels."""

from collections import defaultdict

import numpy as np
import oracle
import pytest
import sweepmill
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

KINDS = """{ short: lowpass(0.1, records), long: highpass(2e-3, records, 3),
    endless: iir([1, -0.99, 0, 1, -1, 0], records), both: bandpass(0.05, 0.2, records, 2, true),
    total: cumsum(records), phase: unwrap(records, 3) }"""


@pytest.fixture
def dask():
    pytest.importorskip("dask.array")
    return pytest.importorskip("dask")


def streamed(text, buffers, **options):
    found = defaultdict(list)
    with sweepmill.Stream(text, **options) as stream:
        for buffer in (*buffers, None):
            stream.finish() if buffer is None else stream.push(buffer)
            for batch in stream.results():
                found[batch.name].append(batch.values)
    return {name: np.concatenate(parts) for name, parts in found.items()}


def with_bad_values(rng, shape, dtype):
    x = (10 + 2 * rng.normal(size=shape)).astype(dtype)
    if x.dtype.kind == "f":
        x.flat[rng.integers(x.size, size=3)] = np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize("cuts", [5, 400])
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_a_stream_cut_at_random_bytes(dtype, cuts, rng, device, agree):
    x = with_bad_values(rng, (3000, 2, 5), dtype)
    buffers = np.split(x.ravel().view("u1"), np.unique(rng.integers(1, x.nbytes, cuts)))
    layout = {"dtype": x.dtype, "samples": 5, "channels": 2, "planar": True}
    found = streamed(KINDS, map(bytes, buffers), device=device, **layout)
    agree({name: found[name] for name in oracle.run(KINDS, x[:1])}, KINDS, x)


# One period of a signal, and how often it comes.
PERIOD, TURNS = 10**6, 100


def last_period(stage, period, device):
    text = f"{stage} | crop({(TURNS - 1) * PERIOD}, inf, records)"
    buffers = [period[:, None]] * TURNS
    return streamed(text, buffers, dtype=period.dtype, samples=1, device=device)[""][:, 0]


def test_a_filter_does_not_drift(rng, device):
    x, stage = 100 + rng.normal(size=PERIOD), "highpass(1e-4, records, 2)"
    expected = oracle.run(stage, np.tile(x, 2)[PERIOD // 2 :, None])[-PERIOD:, 0]
    assert_allclose(last_period(stage, x, device), expected, 0, 1e-9)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_sum_does_not_drift(dtype, device):
    x = np.full(PERIOD, 0.1, dtype)
    expected = (1 + np.arange((TURNS - 1) * PERIOD, TURNS * PERIOD)) * float(x[0])
    assert_allclose(last_period("cumsum(records)", x, device), expected, 2 * np.finfo(dtype).eps)


def test_a_phase_does_not_drift(device):
    turns = np.arange((TURNS - 1) * PERIOD, TURNS * PERIOD) * 3 / 8
    found = last_period("unwrap(records)", 2 * np.pi * (turns % 1), device)
    assert_allclose(found, 2 * np.pi * turns, 1e-15)


@pytest.mark.parametrize(
    "stage",
    ["lowpass(0.1, {})", "highpass(0.1, {}, 2, true)", "cumsum({})", "unwrap({})"],
)
def test_a_gap_is_refused_along_records_only(stage, records, device):
    options = {"dtype": "i16", "samples": 50, "device": device}
    with sweepmill.Stream(stage.format("records"), **options) as stream:
        stream.push(records)
        with pytest.raises(ValueError, match="along records has no right answer"):
            stream.gap(1)
    with sweepmill.Stream(stage.format("samples"), **options) as stream:
        stream.push(records)
        stream.gap(3)
        stream.push(records)
        stream.finish()
        before, after = stream.results()
        assert after.first == len(records) + 3
        assert_array_equal(after.values, before.values)


@pytest.mark.parametrize(
    "text",
    [
        "cumsum(records) | sum(records)",
        "lowpass(0.01, records) | cycle(7)",
        "accumulate(4) | unwrap(records, 999) | max(records)",
        "cycle(9, sum) | cumsum(records)",
        "cycle(9) | highpass(0.1, records, 2, true)",
        "mean(records) | lowpass(0.1, samples)",
    ],
)
@pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")
def test_a_snapshot_leaves_the_carry_as_it_is(text, rng, device, agree):
    x = rng.integers(-999, 999, (90, 6), "i2")
    with sweepmill.Stream(text, dtype="i16", samples=6, device=device) as stream:
        for stop in (30, 60, 90):
            stream.push(x[stop - 30 : stop])
            agree(stream.snapshot().values, text, x[:stop])
        stream.finish()
        agree(np.concatenate([batch.values for batch in stream.results()]), text, x)


def test_a_reset_keeps_the_carry(device):
    text, ones = "cumsum(records) | min(records)", np.ones((5, 1), "u1")
    with sweepmill.Stream(text, dtype="u8", samples=1, device=device) as stream:
        stream.push(ones)
        stream.reset()
        stream.push(ones)
        assert stream.snapshot().values.tolist() == [6]


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
@pytest.mark.parametrize("chunks", [(700, -1, -1), (90, 1, 2), ((0, 1, 1, 0, 2997, 1), -1, -1)])
def test_carries_pass_between_chunks(chunks, dtype, rng, device, agree, dask):
    x = with_bad_values(rng, (3000, 2, 3), dtype)
    lazy = sweepmill.run(KINDS, dask.array.from_array(x, chunks), device=device)
    agree(dask.compute(lazy, scheduler="synchronous")[0], KINDS, x)


def test_one_long_record_stays_in_its_chunks(rng, device, agree, dask):
    text, x = KINDS.replace("records", "samples"), with_bad_values(rng, 240_000, "f4")
    lazy = sweepmill.run(text, dask.array.from_array(x, 60_000), device=device, threads=3)
    assert {one.numblocks for one in lazy.values()} == {(4,)}
    agree(dask.compute(lazy, scheduler="synchronous")[0], text, x)


def test_only_summaries_wait_for_each_other(dask):
    """So the last chunk's sums need no earlier chunk's sums."""
    lazy = sweepmill.cumsum(dask.array.ones((80, 3), chunks=(10, 3)), 0)
    graph, _ = dask.optimization.cull(dict(lazy.dask), [(lazy.name, 7, 0)])
    kinds = [key[0].split("_")[0] for key in graph]
    assert (kinds.count("carry"), kinds.count("summary")) == (7, 6)
    assert_array_equal(lazy[-1], 80)


@pytest.mark.parametrize("zero_phase", [False, True])
def test_labels_stay(zero_phase, records):
    times = np.datetime64("2026-01-01", "ns") + np.arange(24) * np.timedelta64(1, "s")
    x = xr.DataArray(records, {"time": times, "depth": 0.5 * np.arange(50)})
    for dim in x.dims:
        y = sweepmill.bandpass(x, 0.1, 0.2, dim, zero_phase=zero_phase)
        plain = sweepmill.bandpass(records, 0.1, 0.2, x.dims.index(dim), zero_phase=zero_phase)
        xr.testing.assert_identical(y, x.copy(data=plain))


@pytest.mark.parametrize("form", [np.asfortranarray, np.ravel, np.ndarray.tolist, xr.DataArray])
def test_sections_as_scipy_gives_them(form, rng, device):
    sections, x = signal.ellip(7, 1, 60, 0.2, output="sos"), rng.normal(size=(3, 500))
    found = sweepmill.iir(x, form(sections), -1, device=device)
    assert_allclose(found, signal.sosfilt(sections, x), 0, 1e-12)


def test_only_iir_takes_rows(command, tmp_path):
    sections, x = signal.butter(4, 0.2, output="sos"), np.ones((3, 50))
    with pytest.raises(ValueError, match="only iir"):
        sweepmill.run("fir(@s, samples)", x, arrays={"s": sections})
    np.save(tmp_path / "s.npy", np.asfortranarray(sections))
    np.save(tmp_path / "x.npy", x)
    words = "x.npy", "--array", "s=s.npy", "-o", "y.npy"
    assert "only iir" in command("run", "fir(@s, samples)", *words, status=2).stderr
    command("run", "iir(@s, samples)", *words)
    assert_allclose(np.load(tmp_path / "y.npy"), signal.sosfilt(sections, x), 0, 1e-12)


def test_sections_the_wrong_way_round(records):
    with pytest.raises(ValueError, match="rows of six"):
        sweepmill.iir(records, np.ones((6, 2)), 0)


def test_a_mask_lasts_as_long_as_the_memory():
    x = np.ma.masked_equal([5] * 20 + [-1] + [5] * 200, -1)
    y = sweepmill.lowpass(x, 0.2, 0)
    assert y.mask.tolist() == [False] * 20 + [True] * y.mask.sum() + [False] * (y.count() - 20)
    assert_allclose(y.compressed(), 5)
    assert sweepmill.cumsum(x, 0).count() == 20
