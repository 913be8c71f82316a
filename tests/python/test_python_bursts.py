"""Peaks along records in a live stream, on Dask and with labels."""

import dask.array as da
import numpy as np
import pytest
import sweepmill
import xarray as xr
from numpy.testing import assert_array_equal


def test_a_burst_comes_when_it_ends(device):
    text = "peaks(7, 3, records)"
    with sweepmill.Stream(text, dtype="i16", samples=2, device=device) as stream:
        stream.push(np.array([[9, 0], [4, 8]], "i2"))
        stream.push(np.array([[0, 5]], "i2"))
        stream.wait("idle")
        assert stream.read().values.tolist() == [[0, 0, 0, 2, 0, 9, 13, 4 / 13]]
        with pytest.raises(ValueError, match="peaks along records has no right answer"):
            stream.gap(1)
        stream.finish()
        assert [b.values.tolist() for b in stream.results()] == [[[1, 0, 1, 2, 1, 8, 13, 18 / 13]]]


def test_a_snapshot_leaves_bursts_open(device):
    text = "peaks(1, axis=records) | histogram(4, 0, 4, of=width)"
    with sweepmill.Stream(text, dtype="u8", samples=2, device=device) as stream:
        stream.push(np.array([[1, 1], [0, 1]], "u1"))
        assert stream.snapshot().values.tolist() == [0, 1, 0, 0]
        stream.reset()
        stream.push(np.zeros((1, 2), "u1"))
        assert stream.snapshot().values.tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("chunks", [(1000, -1, -1), (130, 1, 20), ((1, 1, 597, 1), -1, -1)])
def test_bursts_span_chunks(chunks, rng, device):
    x = rng.choice([0, 4, 5, 9, 8], (600, 2, 35), p=[0.004, 0.5, 0.49, 0.003, 0.003]).astype("f4")
    lazy = sweepmill.peaks(da.from_array(x, chunks), 7, 3, axis=0, device=device)
    table = sweepmill.peaks(x, 7, 3, "records")
    assert table[:, 3].max() > 300
    assert_array_equal(lazy.compute(), table)


def test_one_long_record_stays_in_its_chunks(rng, device):
    x = rng.integers(0, 100, 5000, "i2")
    lazy = sweepmill.peaks(da.from_array(x, 500), 98, 1, device=device)
    assert lazy.numblocks == (10, 1)
    assert_array_equal(lazy.compute(), sweepmill.peaks(x, 98, 1))


def test_labels(records):
    table = sweepmill.peaks(xr.DataArray(records, dims=("time", "depth")), 900, axis="time")
    assert tuple(table.column) == sweepmill.BURST_COLUMNS
    assert set(table.sel(column="sample").values) == set(np.nonzero(records >= 900)[1])
