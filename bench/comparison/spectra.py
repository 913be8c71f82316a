"""The workload `spectra` in the array libraries. Whatever can be worked out ahead, is.

A peer may keep complex values as pairs along a last axis, so axes here count from the front.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .devices import Array
from .formulas import ArrayPeer
from .peer import Ways
from .vectors import TAPS, hann, single, vectors
from .workloads import Case

MIXED_FREQUENCY = 0.1
ROW = 256
"""Inputs in each row of the matrix product that decimates."""


def smooth_length(least: int) -> int:
    """The first from there on with no prime factor above 7."""
    return next(n for n in range(least, 2 * least + 1) if pow(210, n.bit_length(), n) == 0)


def decimating_matrix(q: int) -> np.ndarray:
    """From a row and the start of the next, as pairs, to that row's results, mixed within it."""
    reach = 10 * q
    offsets = np.arange(-reach, reach + 1)
    taps = np.sinc(offsets / q) * np.hamming(len(offsets))
    matrix = np.zeros((ROW + 2 * reach, ROW // q), complex)
    for result in range(ROW // q):
        matrix[result * q :][: len(taps), result] = taps / taps.sum()
    matrix *= np.exp(2j * np.pi * MIXED_FREQUENCY * (np.arange(len(matrix)) - reach))[:, None]
    return single(np.stack([matrix, 1j * matrix], 1)).view(np.float32).reshape(2 * len(matrix), -1)


class SpectralPeer(ArrayPeer):
    inverse_norm = "forward"
    """With "forward" the inverse does not scale, which spares it a pass."""

    @property
    def transforms(self) -> Any:
        return self.xp.fft

    def from_pairs(self, pairs: Array) -> Array:
        return pairs.view(self.xp.complex64)[..., 0]

    def to_pairs(self, z: Array) -> Array:
        return z.view(self.xp.float32).reshape(*z.shape, 2)

    def complex_constant(self, values: np.ndarray) -> Array:
        return self.constant(values.astype(np.complex64))

    def scaled(self, z: Array, by_real: Array) -> Array:
        return z * by_real

    def times(self, z: Array, by_complex: Array) -> Array:
        """May overwrite z."""
        z *= by_complex
        return z

    def bin_power(self, z: Array) -> Array:
        return self.power(z)

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def fft(self, z: Array, axis: int = 1) -> Array:
        return self.transforms.fft(z, None, axis)

    def ifft(self, z: Array) -> Array:
        return self.transforms.ifft(z, None, 1, self.inverse_norm)

    def rfft(self, x: Array, n: int | None = None) -> Array:
        return self.transforms.rfft(x, n, 1)

    def irfft(self, z: Array, n: int) -> Array:
        return self.transforms.irfft(z, n, 1, self.inverse_norm)

    def response(self, gains: np.ndarray, n: int) -> Array:
        """What to multiply a spectrum by, ahead of an inverse of length n."""
        return self.complex_constant(gains / n if self.inverse_norm == "forward" else gains)

    def decibels(self, z: Array) -> Array:
        return 10 * self.xp.log10(self.bin_power(z))

    def windowing(self, case: Case, weights: np.ndarray) -> Callable[[Array], Array]:
        """Integers become floats in the same step."""
        if case.type == "ci16":
            for_pairs = self.constant(np.stack([weights, weights], -1))
            return lambda x: self.from_pairs(x * for_pairs)
        window = self.constant(weights)
        return (lambda z: self.scaled(z, window)) if case.type == "cf32" else lambda x: x * window

    def windowed_power(self, case: Case) -> Callable[[Array], Array]:
        windowed = self.windowing(case, hann(case.samples))
        transform = self.rfft if case.type == "i16" else self.fft
        return lambda x: self.bin_power(transform(windowed(x)))

    def transform(self, case: Case) -> Ways:
        return {"fft": self.fft}

    def spectrometer(self, case: Case) -> Ways:
        power, n = self.windowed_power(case), case.n
        groups = case.records // n
        return {"fft": lambda x: power(x[: groups * n]).reshape(groups, n, -1).sum(1)}

    def mean_spectrometer(self, case: Case) -> Ways:
        sums, n = self.spectrometer(case)["fft"], case.n
        return {"rfft": lambda x: sums(x) / n}

    def summed_spectrum(self, case: Case) -> Ways:
        power = self.windowed_power(case)
        return {"rfft": lambda x: power(x).sum(0)}

    def mean_spectrum(self, case: Case) -> Ways:
        return {"rfft": lambda x: self.bin_power(self.rfft(self.cast(x, self.xp.float32))).mean(0)}

    def spectrogram(self, case: Case) -> Ways:
        windowed = self.windowing(case, hann(case.samples))
        return {"fft": lambda x: self.decibels(self.fft(windowed(x)))}

    def matched_filter(self, case: Case) -> Ways:
        h = self.response(vectors(case)["h"], case.samples)
        return {"fft": lambda z: self.ifft(self.times(self.fft(z), h))}

    def filtering(self, gains: np.ndarray, n: int) -> Callable[[Array], Array]:
        h = self.response(gains, n)
        return lambda x: self.irfft(self.times(self.rfft(x, n), h), n)

    def envelope(self, case: Case) -> Ways:
        bins = np.arange(case.samples // 2 + 1)
        quadrature = self.filtering(-1j * (2 * bins % case.samples != 0), case.samples)
        return {"rfft": lambda x: self.xp.hypot(x, quadrature(x))}

    def long_filter(self, case: Case) -> Ways:
        def circular(n: int) -> Callable[[Array], Array]:
            filtered = self.filtering(np.fft.rfft(vectors(case)["taps"], n), n)
            stop = case.samples
            return lambda x: filtered(x)[:, TAPS - 1 : stop]

        return {f"rfft of {n}": circular(n) for n in (case.samples, smooth_length(case.samples))}

    def tomography(self, case: Case) -> Ways:
        given = vectors(case)
        below = given["k"].astype(np.int64).clip(0, case.samples - 2)
        share = single(given["k"] - below)
        dark = single(np.interp(given["k"], np.arange(case.samples), given["dark"]))
        left, right, a, b, dark = map(self.constant, (below, below + 1, 1 - share, share, dark))
        w = self.complex_constant(given["w"])

        def depths(x: Array) -> Array:
            even = x[:, left] * a + x[:, right] * b - dark
            return self.decibels(self.fft(self.scaled(w, even))[:, :1024])

        return {"fft": depths}

    def range_doppler(self, case: Case) -> Ways:
        n, samples = case.n, case.samples
        windowed = self.windowing(case, hann(n)[:, None, None] * hann(samples))

        def maps(x: Array) -> Array:
            z = self.fft(self.fft(windowed(x.reshape(-1, n, *x.shape[1:])), 3), 1)
            return 10 * self.xp.log10(self.bin_power(z).sum(2)).reshape(-1, samples)

        return {"fft": maps}

    def down_conversion(self, case: Case) -> Ways:
        """The tone is folded into the taps, and what is left of it comes at the lower rate."""
        rows, results, reach = -(-case.records // ROW), -(-case.records // case.n), 10 * case.n
        own, following = map(self.constant, np.split(decimating_matrix(case.n), [2 * ROW]))
        turns = MIXED_FREQUENCY * ROW * np.arange(rows)[:, None]
        tone = self.complex_constant(np.exp(2j * np.pi * turns))
        before, after = (
            self.constant(np.zeros(2 * count, np.float32))
            for count in (reach, (rows + 1) * ROW - reach - case.records)
        )

        def converted(z: Array) -> Array:
            padded = self.xp.concatenate([before, self.to_pairs(z).reshape(-1), after])
            padded = padded.reshape(rows + 1, -1)
            sums = self.matmul(padded[:-1], own) + self.matmul(padded[1:, : 4 * reach], following)
            mixed = self.times(self.from_pairs(sums.reshape(rows, -1, 2)), tone)
            return self.from_pairs(self.to_pairs(mixed).reshape(-1, 1, 2)[:results])

        return {"matrix product": converted}
