"""Histograms whose bins are found by a shortcut: an estimate for floats, or a table."""

import numpy as np
import pytest


@pytest.mark.parametrize("type", ["f4", "f8"])
@pytest.mark.parametrize(
    ("bins", "low", "high"),
    [(1000, -2048, 2048), (7, 0.1, 0.8), (333, 100.3, 110.1), (9999, -1e-20, 3e-21), (3, 0, 1e35)],
)
def test_floats_beside_an_edge(type, bins, low, high, rng, result):
    values = rng.uniform(low - (high - low) / 9, high + (high - low) / 9, (8000, 64)).astype(type)
    edges = np.linspace(low, high, bins + 1).astype(type)
    # Only a few, since a tile that has many gives up its estimates.
    chosen = edges[np.clip(rng.integers(-bins // 9 - 1, bins * 10 // 9 + 2, 8000), 0, bins)]
    steps = rng.choice([-1, 1], 8000) * np.floor(2 ** rng.uniform(-1, 7, 8000))
    values[:, 5] = chosen + (np.spacing(chosen) * steps).astype(type)
    values[:4, 40] = np.nan, np.inf, -np.inf, np.finfo(type).min
    found = result(f"histogram({bins}, {low}, {high})", values)
    np.testing.assert_array_equal(found, np.histogram(values[np.isfinite(values)], edges)[0])


@pytest.mark.parametrize("type", ["f4", "f8"])
@pytest.mark.parametrize(("bins", "low", "high"), [(1024, -2048, 2048), (50000, 0.1, 0.8)])
def test_all_values_on_an_edge_or_next_to_it(type, bins, low, high, result):
    edges = np.linspace(low, high, bins + 1).astype(type)
    values = np.stack([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    values[1, 7:10] = np.nan, np.inf, -np.inf
    found = result(f"histogram({bins}, {low}, {high})", values)
    np.testing.assert_array_equal(found, np.histogram(values[np.isfinite(values)], edges)[0])


@pytest.mark.parametrize("type", ["u1", "i1", "u2", "i2"])
@pytest.mark.parametrize(("bins", "low", "high"), [(77, -100.5, 120), (20000, -30000, 50000)])
@pytest.mark.parametrize("threads", [1, 3])
def test_short_integers_in_channels(type, bins, low, high, threads, rng, result):
    limits = np.iinfo(type)
    values = rng.integers(limits.min, limits.max, (300, 3, 2000), type, endpoint=True)
    expected = [np.histogram(values[:, c], bins, (low, high))[0] for c in range(3)]
    found = result(f"histogram({bins}, {low}, {high})", values, "--threads", threads)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("type", ["u1", "i2", "f4"])
@pytest.mark.parametrize("bins", [64, 1000, 30000, 140000])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_slow_wave_that_leaves_the_range(type, bins, threads, result):
    wave = 120 + 110 * np.sin(np.arange(401 * 2 * 1531) / 300)
    values = wave.astype(type).reshape(401, 2, 1531)
    edges = np.linspace(30, 200, bins + 1).astype(
        np.result_type(type, "f4" if type == "f4" else "f8")
    )
    expected = [np.histogram(values[:, c], edges)[0] for c in range(2)]
    found = result(f"histogram({bins}, 30, 200)", values, "--threads", threads)
    np.testing.assert_array_equal(found, expected)
