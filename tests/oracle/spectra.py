"""Transforms, frames, mixing and interpolation."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from .flow import stage


def blocks_of(f, axis, n):
    """The terms of each transform, along the last axis."""
    x = f.wide * 1.0
    if f.axis(axis) == 2:
        return x[..., :n]
    n = n or len(x)
    return np.moveaxis(x[: len(x) // n * n].reshape(len(x) // n, n, *x.shape[1:]), 1, -1)


def from_blocks(y, axis):
    if axis == "samples":
        return y
    return np.moveaxis(y, -1, 1).reshape(len(y) * y.shape[-1], *y.shape[1:-1])


def window_of(window, terms):
    if not isinstance(window, str):
        return window * np.float64(1)
    return signal.get_window(window.replace("none", "boxcar"), terms)


def transform(f, axis, n, window, function):
    x = blocks_of(f, axis, n)
    return f.floats(from_blocks(function(x * window_of(window, x.shape[-1]), n), axis))


def centred_fft(x, n=None):
    return np.fft.fftshift(np.fft.fft(x, n), -1)


@stage
def fft(f, axis, n=None, window="none", center="false"):
    return transform(f, axis, n, window, centred_fft if center == "true" else np.fft.fft)


@stage
def rfft(f, axis, n=None, window="none"):
    return transform(f, axis, n, window, np.fft.rfft)


@stage
def ifft(f, axis, n=None):
    return transform(f, axis, n, "none", np.fft.ifft)


@stage
def irfft(f, axis, n=None):
    return f.floats(np.fft.irfft(f.wide * 1.0, n, f.axis(axis)))


@stage
def hilbert(f, axis):
    return f.floats(signal.hilbert(f.wide * 1.0, axis=f.axis(axis)))


@stage
def frame(f, n, axis, step=None):
    x, step = f.data, step or n
    if f.axis(axis) == 2:
        frames = sliding_window_view(x, n, 2)[:, :, ::step].swapaxes(1, 2)
        return replace(f, data=frames.reshape(-1, x.shape[1], n), gone=f.gone - {0})
    lines = x.reshape(len(x), x.shape[1] * x.shape[2])
    starts = np.arange(0, len(x) - n + 1, step)
    frames = lines[starts[:, None] + np.arange(n)].swapaxes(1, 2)
    return replace(f, data=frames, gone=f.gone - ({2} if x.shape[2] == 1 else {1, 2}))


def density_gains(n, window, is_real):
    gains = np.ones(n // 2 + 1 if is_real else n) / (abs(window_of(window, n)) ** 2).sum()
    gains[1 : (n + 1) // 2] *= 1 + is_real
    return gains


@stage
def psd(f, n, axis, step=None, window="hann"):
    f, is_real = frame(f, n, axis, step or n - n // 2), not np.iscomplexobj(f.data)
    x = f.wide * window_of(window, n)
    spectrum = np.fft.fft(x)[..., : n // 2 + 1] if is_real else centred_fft(x)
    return f.floats(abs(spectrum) ** 2 * density_gains(n, window, is_real))


@stage
def mix(f, frequency, axis):
    along = f.axis(axis)
    k = np.arange(f.data.shape[along]).reshape([-1 if a == along else 1 for a in range(3)])
    coarse = round(frequency * 2**26) / 2**26  # whose products with k are exact
    turns = coarse % 1 * k % 1 + (frequency - coarse) * k
    return f.floats(f.wide * np.exp(2j * np.pi * turns))


def round_positions(f, positions):
    """The values below and above each position, and how far it lies between them."""
    last = f.data.shape[f.axis("samples")] - 1
    places = np.clip(positions * np.float64(1), 0, last)
    below = np.nan_to_num(places).astype(int)
    return f.wide[..., below], f.wide[..., np.minimum(below + 1, last)], places - below


@stage
def interp(f, positions):
    below, above, share = round_positions(f, positions)
    return f.floats(np.where(share == 0, below, below * (1 - share) + above * share))
