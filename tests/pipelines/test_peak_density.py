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
