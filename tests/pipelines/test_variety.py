"""Windows of 3 x 3 in rasters that have tiles far from any edge, which take a path of their own."""

import numpy as np
import pytest


@pytest.mark.parametrize("options", ["", "count=others", "nodata=2", "count=others, nodata=2"])
@pytest.mark.parametrize(
    ("type", "spacing", "shape"),
    [
        ("u1", 1, (70, 1041)),
        ("i2", 1, (41, 64)),
        ("i2", 1000, (25, 4200)),
        ("i4", 100000, (50, 131)),
        ("f4", 0.5, (9, 2, 300)),
        ("i8", 2**40, (40, 67)),
    ],
)
def test_squares(options, type, spacing, shape, rng, check):
    values = (2 + spacing * rng.integers(0, 6, shape)).astype(type)
    if type == "f4":
        values[rng.random(shape) < 0.1] = np.nan
    check(f"variety(3, {options})" if options else "variety", values)
