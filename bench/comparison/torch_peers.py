"""PyTorch, eager and compiled."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .devices import Array, Device
from .peer import Ways, attempt_each
from .recurrences import BURST_LEVEL, RecurrencePeer
from .spectra import SpectralPeer
from .workloads import DTYPES, Case


def peak_table(x: Array, level: float) -> Array:
    record, sample = (x >= level).nonzero(as_tuple=True)
    values = x[record, sample].double()
    starts = torch.diff(record * (x.shape[1] + 1) + sample, prepend=sample.new_full((1,), -2)) > 1
    peak, first = starts.cumsum(0) - 1, starts.nonzero()[:, 0]

    def over_peaks(how: str, terms: Array) -> Array:
        return values.new_zeros(len(first)).scatter_reduce(0, peak, terms, how, include_self=False)

    height, area = over_peaks("amax", values), over_peaks("sum", values)
    position = over_peaks("amin", torch.where(values == height[peak], sample.double(), torch.inf))
    width, moment = over_peaks("sum", torch.ones_like(values)), over_peaks("sum", values * sample)
    where = record[first], torch.zeros_like(area), sample[first]
    return torch.stack([*where, width, position, height, area, moment / area], 1)


class PyTorch(SpectralPeer, RecurrencePeer):
    xp, version = torch, str(torch.__version__)

    def adopt(self, x: Array) -> Array:
        return torch.as_tensor(x).detach()

    def cast(self, x: Array, dtype: Any) -> Array:
        return x.to(dtype)

    def constant(self, values: np.ndarray) -> Array:
        return torch.as_tensor(values, device=self.device.name)

    def dense(self, x: Array) -> Array:
        return x.contiguous()

    def own_sum(self, x: Array, n: int, axis: int) -> Array:
        return x.unfold(axis, n, 1).sum(-1, dtype=x.dtype)

    def from_pairs(self, pairs: Array) -> Array:
        return torch.view_as_complex(pairs)

    def to_pairs(self, z: Array) -> Array:
        return torch.view_as_real(z)

    def bin_power(self, z: Array) -> Array:
        return self.power(z) if self.fuses else z.abs().square_()

    def less_mean(self, case: Case) -> Ways:
        return {"mean": lambda x: x - x.mean(case.axis, keepdim=True)}

    def resize(self, case: Case) -> Ways:
        ways = super().resize(case)
        if case.filter == "linear" and not self.fuses:
            ways["interpolate"] = lambda x: functional.interpolate(
                x[None, None], case.size, mode="bilinear", antialias=True
            )[0, 0]
        return ways

    def pulses(self, case: Case) -> Ways:
        accumulate = self.group_sums(4, torch.float32)["slices"]

        def pulses(x: Array) -> dict[str, Array]:
            sums = accumulate(x)
            sums -= sums[:, :256].mean(1, keepdim=True)
            gated = functional.threshold(sums, float(np.nextafter(np.float32(40), 0)), 0, True)
            return {"spectrum": gated.sum(0), "events": peak_table(gated, 60)}

        return {} if self.fuses else {"nonzero": pulses}

    def less_median(self, case: Case) -> Ways:
        def less_median(x: Array) -> Array:
            """Of an even count, PyTorch's median is the lower of the middle two."""
            lower, negated_upper = (v.median(case.axis, keepdim=True).values for v in (x, -x))
            return x - (lower - negated_upper) / 2

        return {} if self.fuses else {"two medians": less_median}

    def bursts(self, case: Case) -> Ways:
        def bursts(x: Array) -> Array:
            table = peak_table(x.T, BURST_LEVEL)
            return table[(table[:, 2] + table[:, 3]).argsort(stable=True)]

        return {} if self.fuses else {"nonzero": bursts}


class CompiledOnly(Exception):
    """Ends a call that was made to compile a graph, before the graph runs."""


class TorchCompile(PyTorch):
    """Inductor tunes a kernel at its first run, so that is put off until the GPU is quiet."""

    fuses = True

    def __init__(self, device: Device) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        if device.name == "cuda":  # Spares its trial builds for the CPU's instruction sets.
            os.environ["TORCHINDUCTOR_VEC_ISA_OK"] = "1"
        import torch._dynamo

        super().__init__(device)
        torch._dynamo.config.recompile_limit = 256  # Cases share their formulas.
        self.compiled: dict[Case, Ways] = {}
        self.is_warming = False

    def adopt(self, x: Array) -> Array:
        # Inductor makes no kernels for complex tensors.
        x = super().adopt(x)
        return torch.view_as_real(x).detach() if x.is_complex() else x

    def parts(self, x: Array) -> tuple[Array, Array]:
        return x[..., 0], x[..., 1]

    def from_pairs(self, pairs: Array) -> Array:
        return pairs

    def to_pairs(self, z: Array) -> Array:
        return z

    def complex_constant(self, values: np.ndarray) -> Array:
        return self.constant(np.stack([values.real, values.imag], -1).astype(np.float32))

    def scaled(self, z: Array, by_real: Array) -> Array:
        return z * by_real[..., None]

    def times(self, z: Array, by_complex: Array) -> Array:
        (a, b), (c, d) = self.parts(z), self.parts(by_complex)
        return torch.stack([a * c - b * d, a * d + b * c], -1)

    def fft(self, z: Array, axis: int = 1) -> Array:
        return torch.view_as_real(torch.fft.fft(torch.view_as_complex(z), dim=axis))

    def ifft(self, z: Array) -> Array:
        return torch.view_as_real(torch.fft.ifft(torch.view_as_complex(z), norm=self.inverse_norm))

    def rfft(self, x: Array, n: int | None = None) -> Array:
        return torch.view_as_real(torch.fft.rfft(x, n))

    def irfft(self, z: Array, n: int) -> Array:
        return torch.fft.irfft(torch.view_as_complex(z), n, norm=self.inverse_norm)

    def transform(self, case: Case) -> Ways:
        return {}  # There is nothing to compile.

    def _inductor(self, graph: Any, examples: list[Array]) -> Callable[..., Any]:
        compiled = torch._dynamo.lookup_backend("inductor")(graph, examples)

        def run(*inputs: Array) -> Any:
            if self.is_warming:
                raise CompiledOnly
            return compiled(*inputs)

        return run

    def ways(self, case: Case) -> Ways:
        if case not in self.compiled:
            self.compiled[case] = {
                name: torch.compile(way, backend=self._inductor, dynamic=False, fullgraph=True)
                for name, way in super().ways(case).items()
            }
        return self.compiled[case]

    def warm(self, cases: list[Case], deadline: float) -> None:
        def compile_ways(case: Case) -> None:
            if not self.ways(case):
                return
            dtype = getattr(torch, DTYPES[case.type])
            x = self.adopt(torch.empty(case.array_shape, dtype=dtype, device=self.device.name))
            self.device.release()
            for way in self.ways(case).values():
                with suppress(CompiledOnly):
                    way(x)

        self.is_warming = True
        attempt_each(compile_ways, cases, deadline)
        self.is_warming = False
