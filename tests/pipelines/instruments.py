"""Simulated recordings for the recipes. Each comes with a check of the results against the truth
that went into it, which shows that a recipe measures what the manual says."""

import numpy as np


def digitized(rng, signal, noise, offset=0, dtype="i2"):
    return (offset + signal + rng.normal(0, noise, signal.shape)).round().astype(dtype)


def pulse(since, rise, decay):
    since = np.maximum(since, 0)
    return np.exp(-since / decay) - np.exp(-since / rise)


def ricker(since, frequency):
    u = (np.pi * frequency * since) ** 2
    return (1 - 2 * u) * np.exp(-u)


def fibre(rng):
    """A wave passes loci 16 to 31 at record 1550. A louder knock, at 850, shakes all alike."""
    t, wave = np.arange(2400)[:, None], np.zeros((2400, 96))
    wave[:, 16:32] = 500 * ricker(t - 1550, 12 / 200)
    drift = rng.normal(0, 20, 96) * np.sin(t / 300)

    def check(energy, triggers):
        loud = np.argwhere(energy > np.median(energy) + 12)
        assert loud.tolist() == [[15, locus] for locus in range(16, 32)]
        assert triggers[:, 0].tolist() == [1]
        assert abs(triggers[0, 2] - 1550) < 20

    return digitized(rng, wave + drift + 3000 * ricker(t - 850, 12 / 200), 20), check


def germanium(rng):
    """Two lines, whose charge takes from 10 to 100 samples to collect."""
    heights, rises = np.resize([1173.5, 1332.5], (24, 1)), rng.uniform(10, 100, (24, 1))
    since = np.maximum(np.arange(10000) - 3000, 0)
    steps = np.exp(-np.maximum(since - rises, 0) / 5000) - np.exp(-since / 5000)

    def check(counts):
        assert counts[1173] == counts[1332] == 12

    return digitized(rng, heights * steps * 5000 / rises, 1, 400, "u2"), check


def timed_pulses(rng):
    """Heights over a range of ten, at any time; the last record is empty."""
    starts, heights = rng.uniform(150, 250, (100, 1)), rng.uniform(1000, 10000, (100, 1))
    heights[-1] = 0

    def check(times):
        assert np.ptp(times[:-1] - starts[:-1, 0]) < 0.2
        assert np.isnan(times[-1])

    return digitized(rng, heights * pulse(np.arange(400) - starts, 6, 20), 1, 50), check


def scintillator(rng):
    """300 gamma rays, and 100 neutrons, which give more of their light slowly."""
    since = np.arange(400) - rng.uniform(150, 250, (400, 1))
    slow = np.repeat([0.1, 0.35], [300, 100])[:, None]
    light = (1 - slow) * pulse(since, 1, 4) / 3 + slow * pulse(since, 1, 40) / 39

    def check(counts):
        assert (counts[:, :26].sum(), counts[:, 26:].sum()) == (300, 100)

    return digitized(rng, rng.uniform(4000, 18000, (400, 1)) * light, 1, 50), check


def anode(rng):
    """Three dips in each record, the first at its very start, below a level that wanders."""
    places, depths = np.array([10, 400, 700]), rng.uniform(100, 2000, (20, 3))
    dips = depths @ np.exp(-(((np.arange(1000) - places[:, None]) / 3) ** 2))

    def check(table):
        assert table[:, 4].tolist() == places.tolist() * 20
        assert abs(table[:, 5] - depths.ravel()).max() < 12

    return digitized(rng, rng.uniform(7000, 9000, (20, 1)) - dips, 2, dtype="u2"), check


def qubit(rng):
    """A tone of 0.1 cycles a sample, whose phase is +1 in 300 shots and -1 in 100."""
    phases = np.repeat([1, -1], [300, 100])[:, None]

    def check(counts):
        centres = np.linspace(-128, 128, 65)[1:] - 2
        points = centres[:, None] + 1j * centres
        for phase, shots in (1, 300), (-1, 100):
            cloud = counts * (abs(points - 80 * np.exp(1j * phase)) < 60)
            assert cloud.sum() == shots
            assert abs((cloud * points).sum() / shots - 80 * np.exp(1j * phase)) < 5

    return digitized(rng, 80 * np.cos(0.2 * np.pi * np.arange(500) + phases), 150), check


def ground_radar(rng):
    """A pipe's faint hyperbola, under a direct wave, a slow swell and the antenna's ringing."""
    t, echoes = np.arange(1500), np.hypot(300, 5 * (np.arange(120) - 60))
    clutter = 20000 * ricker(t - 30, 0.04) + 2000 * np.exp(-t / 300) + 500 * np.sin(t / 4)

    def check(section):
        assert abs(section[100:600].argmax(0) + 100 - echoes).max() < 2

    return digitized(rng, clutter + 100 * ricker(t - echoes[:, None], 0.04), 2), check


INSTRUMENTS = {
    "strain.npy": fibre,
    "wave0.dat": germanium,
    "pulses.npy": timed_pulses,
    "scintillator.npy": scintillator,
    "anode.npy": anode,
    "readout.npy": qubit,
    "profile.DT1": ground_radar,
}
"""By the name of the file that a recipe reads."""
