"""Each way in which a value finds its bin, or a reduction its share of the work."""

import numpy as np
import pytest
from recordings import random_values


@pytest.mark.parametrize(
    ("type", "bins", "low", "high"),
    [
        ("u1", 1000, 0, 256),
        ("i1", 7, -100.5, 300),
        ("i2", 64, -2048, 2048),
        ("i2", 1000, -32768, 32768),
        ("u2", 65536, 0, 65536),
        ("i4", 100, -2048, 2048),
        ("f4", 1000, -0.3, 0.7),
        ("f4", 40000, -2048, 2048),
        ("f4", 100, 1e6, 1e6 + 1),
        ("f8", 333, 1e-300, 2e-300),
        ("f8", 2**20, 0, 1),
    ],
)
def test_values_on_and_beside_every_edge(type, bins, low, high, rng, check):
    edges = rng.permutation(np.linspace(low, high, bins + 1))[:3000]
    edges = np.r_[edges, low, high]
    if np.dtype(type).kind == "f":
        edges = edges.astype(type)
        values = np.stack([np.nextafter(edges, -np.inf), edges, np.nextafter(edges, np.inf)])
    else:
        limits = np.iinfo(type)
        values = (np.ceil(edges) + np.c_[-1:2]).clip(limits.min, limits.max).astype(type)
    check(f"histogram({bins}, {low!r}, {high!r})", values)


@pytest.mark.parametrize(
    ("text", "type", "shape"),
    [
        ("std(channels)", "f32", (700, 16, 3)),
        ("argmax(channels)", "u8", (300, 3, 100)),
        ("accumulate(64, mean, keep)", "i16", (9001, 3)),
        ("accumulate(33, max)", "f64", (700, 2, 23)),
    ],
)
def test_many_small_reductions(text, type, shape, rng, check):
    check(text, random_values(rng, type, shape))


def test_six_branches(rng, check):
    check(
        "multiply(@w) | { a: min(samples), b: max(samples), c: mean(samples), d: std(samples),"
        " e: argmax(samples), f: sum(records) }",
        random_values(rng, "i16", (70, 1001)),
        {"w": rng.standard_normal(1001)},
    )


@pytest.mark.parametrize("type", ["u2", "f4"])
def test_std_of_one_outlier_among_large_equal_values(type, result):
    values = np.full((2, 100000), 65535, type)
    values[0, 0], values[1, -1] = 0, 65534
    np.testing.assert_allclose(result("std(samples)", values), values.std(1, "f8"), rtol=2e-7)
