"""Peaks along records, which may stay open through stretches, jobs and files."""

import numpy as np
import pytest
from recordings import Recording

BOTH = "{ table: peaks(7, 3, records), sums: peaks(7, 3, records) | histogram(5, 0, 5, of=sample) }"


def with_bursts(rng, shape, length):
    """Values of 3 to 7, of which few are 7, and lower ones about every `length` records."""
    values = rng.integers(3, 7, shape, np.int16)
    values[rng.random(shape) < 2 / length] = 7
    values[rng.random(shape) < 1 / length] = 2
    return values


@pytest.mark.parametrize(
    ("shape", "length", "chunk"),
    [((40, 2, 33), 3, 1), ((700, 45), 200, 257), ((70000, 1), 9000, 33333), ((9000, 3), 900, 128)],
)
def test_bursts_of_any_length(shape, length, chunk, rng, check):
    ways = [(), ("--chunk", chunk), ("--unfused", "--threads", 1)]
    check(BOTH, with_bursts(rng, shape, length), ways=ways)


def test_threads_share_one_column_and_many(rng, result):
    """Each burst is a pair of nines, so the table needs no slow oracle."""
    for shape in ((400_000, 1), (1000, 401)):
        values = np.zeros(shape, np.uint8)
        starts, samples = np.nonzero(rng.random((shape[0] // 4, shape[1])) < 0.1)
        values[4 * starts + 2, samples] = values[4 * starts + 3, samples] = 9
        table = result("peaks(9, 1, records)", values, "--threads", 3, "--chunk", 399_999)
        np.testing.assert_array_equal(table[:, [0, 2]].T, [samples, 4 * starts + 2])
        assert (table[:, 3] == 2).all()


def test_more_bursts_than_a_block_of_the_table_holds(check):
    values = np.zeros((6, 1500), np.uint8)
    values[1::2] = 1
    check("peaks(1, axis=records)", values, ways=[(), ("--memory", "LEAST")])


@pytest.mark.parametrize(
    ("dtype", "levels"),
    [("u1", "256, 255.5"), ("i1", "126.5, -1e9"), ("u4", "7, 0.5"), ("i8", "100, -2.5")],
)
def test_levels_that_the_type_cannot_hold(dtype, levels, rng, check):
    check(f"peaks({levels}, records)", rng.integers(-128, 128, (90, 7)).astype(dtype))


def test_nan_and_missing_values_end_a_burst(rng, check):
    values = with_bursts(rng, (400, 5), 50)
    check("peaks(7, 1, records)", Recording(values, ["in.npy", "--nodata=2"], nodata=2))
    floats = np.where(values == 2, np.nan, values + rng.random(values.shape))
    check("peaks(7, -inf, records)", floats, ways=[(), ("--chunk", 7)])


@pytest.mark.parametrize("before", ["max(samples)", "accumulate(7, max)", "cycle(9, mean)"])
def test_after_stages_that_end_late(before, rng, check):
    text = f"{before} | peaks(7, 6, records)"
    check(text, with_bursts(rng, (100, 2, 6), 30), ways=[(), ("--chunk", 3)])


def test_a_burst_goes_on_through_files(command, tmp_path):
    for number, rows in enumerate([[[0, 4], [9, 4]], [[5, 4]], [[0, 8], [7, 4]]]):
        np.save(tmp_path / f"{number}.npy", np.array(rows, np.int16))
    command("run", "peaks(7, 3, records)", "0.npy", "1.npy", "2.npy", "-o", "out.csv")
    titles, *rows = (tmp_path / "out.csv").read_text().splitlines()
    assert titles == "sample,channel,start,width,position,height,area,centroid"
    assert [row.split(",")[:7] for row in rows] == [
        ["0", "0", "1", "2", "1", "9", "14"],
        ["0", "0", "4", "1", "4", "7", "7"],
        ["1", "0", "3", "2", "3", "8", "12"],
    ]
