"""A GPU shares out a block's peaks by their number, so they are tried thin, thick and in clumps."""

import numpy as np
import pytest


@pytest.mark.parametrize("text", ["peaks(7, release=3)", "abs | peaks(7, release=3)"])
@pytest.mark.parametrize("share", [0.0002, 0.05, 1])
def test_peaks_at_any_density(text, share, rng, check):
    values = rng.integers(0, 10, (37, 2003), np.int16)
    is_kept = rng.random(values.shape) < share
    is_kept[20] = True
    check(text, values * is_kept, ways=[(), ("--chunk", "19")])


@pytest.mark.parametrize("type", ["i8", "f4"])
@pytest.mark.parametrize("samples", [63, 4097])
def test_peaks_that_touch_each_other_and_the_ends_of_records(type, samples, check):
    values = np.full((70000 // samples, samples), 9, type)
    values.flat[30001:39000:2] = 0
    check("peaks(7)", values, ways=[("--threads", 1), ("--threads", 3)])
