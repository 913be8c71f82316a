"""The CPU libraries that offer some of the workloads. Each is imported only when it is to run."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .devices import Array, Device
from .floors import filter_ways, in_turn
from .formulas import cut, resize_matrix, whole_windows
from .peer import Peer, Ways
from .recurrences import CUTS, LONG, SHORT, sections, signal_ways
from .spectra import SpectralPeer
from .workloads import RECORDS, SAMPLES, SPECTRA, Case


def power(x: Array) -> Array:
    return x.real * x.real + x.imag * x.imag


def rectified_groups(x: Array) -> Array:
    """`accumulate(4) | abs`."""
    sums = np.add(x[0::4], x[1::4], dtype=np.float32)
    sums += x[2::4]
    sums += x[3::4]
    return np.abs(sums, out=sums)


class Library(Peer):
    """Workloads that rest on a moving mean or a maximum, with NumPy for the steps round them."""

    module: str

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.library: Any = importlib.import_module(self.module)
        self.version = importlib.import_module(self.module.partition(".")[0]).__version__

    def ways(self, case: Case) -> Ways:
        way = self.way(case)
        return {self.module: way} if way else {}

    def way(self, case: Case) -> Callable[[Array], Any] | None:
        match case.operation:
            case "movmean":
                return lambda x: self.moving_mean(x, case.n, case.axis)
            case "movmean_both_ways":
                return in_turn(case, self.moving_mean)
            case "movpower":
                return lambda x: self.moving_sum(power(x), case.n, case.axis)
            case "chain":
                return lambda x: self.moving_mean(
                    rectified_groups(x[: len(x) // 4 * 4]), 32, SAMPLES
                ).max(SAMPLES)
            case "sta_lta":
                return self.sta_lta
        return None

    def moving_mean(self, x: Array, n: int, axis: int) -> Array:
        raise NotImplementedError

    def trailing_mean(self, x: Array, n: int) -> Array:
        """Along records, with zeros before the first."""
        return self.moving_mean(np.pad(x, [(n - 1, 0), (0, 0)]), n, RECORDS)

    def sta_lta(self, x: Array) -> Array:
        squares = x * x
        return self.trailing_mean(squares, SHORT) / self.trailing_mean(squares, LONG)

    def moving_sum(self, x: Array, n: int, axis: int) -> Array:
        means = self.moving_mean(x, n, axis)
        return np.multiply(means, n, out=means)


class SciPyTransforms(SpectralPeer):
    """They take one thread unless told otherwise."""

    xp = np

    @property
    def transforms(self) -> Any:
        return importlib.import_module("scipy.fft")


class SciPy(Library):
    module = "scipy.ndimage"

    def moving_mean(self, x: Array, n: int, axis: int) -> Array:
        return whole_windows(self.library.uniform_filter1d(x, n, axis), n, axis)

    def trailing_mean(self, x: Array, n: int) -> Array:
        return self.library.uniform_filter1d(x, n, RECORDS, mode="constant", origin=(n - 1) // 2)

    def moving_median(self, x: Array, n: int) -> Array:
        """Along samples. It is far quicker in one dimension, so the records are joined."""
        return whole_windows(self.library.median_filter(x.ravel(), n).reshape(x.shape), n, SAMPLES)

    def ways(self, case: Case) -> Ways:
        if case.workload == SPECTRA:
            return SciPyTransforms(self.device).ways(case)
        if case.operation in CUTS:
            from scipy import signal

            return signal_ways(case, signal, signal.sosfilt_zi(sections(case)), np.asarray)
        if case.operation in ("fir", "decimate", "gaussian"):
            return filter_ways(case)
        if case.operation == "movmedian" and case.axis == SAMPLES:
            return {self.module: lambda x: self.moving_median(x, case.n)}
        if case.operation == "less_movmean":
            means = self.library.uniform_filter1d
            return {self.module: lambda x: x - means(x, case.n, case.axis)}
        if case.operation != "resize":
            return super().ways(case)
        from scipy.sparse import csr_array

        left, right = (
            csr_array(resize_matrix(length, size, case.filter))
            for length, size in zip(case.shape, case.size, strict=True)
        )
        return {"sparse matrices": lambda x: (right @ (left @ x).T).T}


class Bottleneck(Library):
    module = "bottleneck"

    def moving_mean(self, x: Array, n: int, axis: int) -> Array:
        return cut(self.library.move_mean(x, window=n, axis=axis), axis, n - 1)

    def moving_sum(self, x: Array, n: int, axis: int) -> Array:
        return cut(self.library.move_sum(x, window=n, axis=axis), axis, n - 1)

    def trailing_mean(self, x: Array, n: int) -> Array:
        sums = self.library.move_sum(x, window=n, min_count=1, axis=RECORDS)
        return np.multiply(sums, 1 / n, out=sums)

    def way(self, case: Case) -> Callable[[Array], Any] | None:
        greatest, n, axis = self.library.nanmax, case.n, case.axis
        match case.operation:
            case "less_median":
                return lambda x: x - np.expand_dims(self.library.median(x, axis=axis), axis)
            case "movmedian":
                return lambda x: cut(self.library.move_median(x, window=n, axis=axis), axis, n - 1)
            case "mean":
                return self.library.nanmean
            case "max":
                return lambda x: greatest(x, axis=case.axis)
            case "both_cuts":
                return lambda x: {"a": greatest(x, axis=RECORDS), "b": greatest(x, axis=SAMPLES)}
        return super().way(case)


class Numbagg(Bottleneck):
    module = "numbagg"


class OpenCV(Library):
    """Its linear and Lanczos resizes are not anti-aliased, so they are another operation."""

    module = "cv2"

    def moving_sum(self, x: Array, n: int, axis: int, normalize: bool = False) -> Array:
        window = (1, n) if axis == RECORDS else (n, 1)
        return whole_windows(self.library.boxFilter(x, -1, window, normalize=normalize), n, axis)

    def moving_mean(self, x: Array, n: int, axis: int) -> Array:
        return self.moving_sum(x, n, axis, normalize=True)

    def greatest(self, x: Array, axis: int) -> Array:
        return self.library.reduce(x, axis % 2, self.library.REDUCE_MAX).ravel()

    def way(self, case: Case) -> Callable[[Array], Any] | None:
        cv2 = self.library
        match case.operation:
            case "accumulate_floats" if case.n == 2:
                return lambda x: cv2.add(x[:-1:2], x[1::2], dtype=cv2.CV_32F)
            case "mean":
                return lambda x: cv2.mean(x)[0]
            case "max":
                return lambda x: self.greatest(x, case.axis)
            case "both_cuts":
                return lambda x: {"a": self.greatest(x, RECORDS), "b": self.greatest(x, SAMPLES)}
            case "transpose":
                return cv2.transpose
        return super().way(case)


class Pillow(Library):
    """Its inputs are made into images beforehand, and its results are left as images."""

    module = "PIL.Image"

    def adopt(self, x: Array) -> Array:
        return self.library.fromarray(x)

    def way(self, case: Case) -> Callable[[Array], Any] | None:
        if case.operation != "resize":
            return None
        name = "BILINEAR" if case.filter == "linear" else case.filter.upper()
        return lambda image: image.resize(case.size[::-1], self.library.Resampling[name])
