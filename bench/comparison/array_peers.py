"""NumPy, and the two libraries that follow it onto the GPU."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import floors
from .devices import Array, Device
from .formulas import WIDE, variety_inside, whole_windows
from .peer import Ways, attempt_each
from .recurrences import RecurrencePeer, burst_table, sections, signal_ways, steady_levels
from .spectra import SpectralPeer
from .workloads import DTYPES, FLOORS, RECORDS, RECURRENCES, SPECTRA, SWEEPS, Case

MOST_STEPS = 1 << 16
"""Of a loop in JAX, which launches kernels for each."""


class StridedPeer(SpectralPeer, RecurrencePeer):
    def own_sum(self, x: Array, n: int, axis: int) -> Array:
        shape = list(x.shape)
        shape[axis] -= n - 1
        windows = self.xp.lib.stride_tricks.as_strided(
            x, (*shape, n), (*x.strides, x.strides[axis])
        )
        return windows.sum(-1, dtype=x.dtype)


class NumPy(StridedPeer):
    xp, version = np, np.__version__

    def ways(self, case: Case) -> Ways:
        return floors.numpy_ways(case) if case.workload == FLOORS else super().ways(case)

    def cumsum(self, case: Case) -> Ways:
        def by_records(x: Array) -> Array:
            sums = np.empty_like(x)
            sums[0] = x[0]
            for i in range(1, len(x)):
                np.add(sums[i - 1], x[i], out=sums[i])
            return sums

        is_wide = case.axis == RECORDS and case.samples > 1
        return super().cumsum(case) | ({"record by record": by_records} if is_wide else {})

    def bursts(self, case: Case) -> Ways:
        return {"nonzero": burst_table}


class CuPy(StridedPeer):
    def __init__(self, device: Device) -> None:
        import cupy

        super().__init__(device)
        self.xp, self.version = cupy, cupy.__version__
        self.norm = cupy.ElementwiseKernel(
            "complex64 z", "float32 p", "p = z.real() * z.real() + z.imag() * z.imag()", "bin_power"
        )

    def ways(self, case: Case) -> Ways:
        # Earlier cases hold gigabytes, which PyTorch cannot claim.
        if case.workload in (SPECTRA, RECURRENCES):
            self.xp.fft.config.get_plan_cache().clear()
            self.xp.get_default_memory_pool().free_all_blocks()
        return super().ways(case)

    def bin_power(self, z: Array) -> Array:
        return self.norm(z)

    def adopt(self, x: Array) -> Array:
        return self.xp.from_dlpack(x)

    def less_movmean(self, case: Case) -> Ways:
        def by_filter(x: Array) -> Array:
            from cupyx.scipy.ndimage import uniform_filter1d

            return x - uniform_filter1d(x, case.n, case.axis)

        return super().less_movmean(case) | {"uniform_filter1d": by_filter}

    def filter_ways(self, case: Case) -> Ways:
        from cupyx.scipy import signal

        # Its state is each section's last two inputs and last two results.
        steady = steady_levels(sections(case)).repeat(2, 1)
        ways = signal_ways(case, signal, steady, self.constant)
        # sosfiltfilt gives a reversed view, which PyTorch cannot take.
        return {name: lambda x, way=way: self.dense(way(x)) for name, way in ways.items()}

    def movmedian(self, case: Case) -> Ways:
        from cupyx.scipy.ndimage import median_filter

        def by_filter(x: Array) -> Array:
            size = (case.n, 1) if case.axis == RECORDS else (1, case.n)
            return whole_windows(median_filter(x, size), case.n, case.axis)

        return super().movmedian(case) | {"median_filter": by_filter}

    def warm(self, cases: list[Case], deadline: float) -> None:
        def call_small(case: Case) -> None:
            records, samples = (min(length, WIDE + 8) for length in case.shape)
            if case.workload == SPECTRA:
                records, samples = 2 * (case.n or 1), case.samples
            case = replace(case, records=records, samples=samples, stays_cached=True)
            x = self.adopt(self.device.inputs(case)[0])
            for way in list(self.ways(case).values())[: 1 if case.workload in SWEEPS else None]:
                with suppress(Exception):
                    self.wait(way(x))

        # Its kernels depend on the types and on little else, so a sweep needs only a sample.
        is_sweep = cases[0].workload in SWEEPS
        attempt_each(call_small, cases[:: 10 if is_sweep else 1], deadline)


class Jax(SpectralPeer, RecurrencePeer):
    fuses = True
    inverse_norm = "backward"  # XLA scales in any case.

    def __init__(self, device: Device) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        super().__init__(device)
        jax.config.update("jax_platforms", device.name)
        self.jax, self.xp, self.version = jax, jax.numpy, jax.__version__
        self.compiled: dict[Case, Ways] = {}

    def adopt(self, x: Array) -> Array:
        return self.xp.from_dlpack(x)

    def wait(self, result: Any) -> None:
        self.jax.block_until_ready(result)

    def dense(self, x: Array) -> Array:
        return x

    def from_pairs(self, pairs: Array) -> Array:
        return self.jax.lax.complex(pairs[..., 0], pairs[..., 1])

    def to_pairs(self, z: Array) -> Array:
        return self.xp.stack([z.real, z.imag], -1)

    def matmul(self, a: Array, b: Array) -> Array:
        return self.xp.matmul(a, b, precision="highest")

    def own_sum(self, x: Array, n: int, axis: int) -> Array:
        window = [1] * x.ndim
        window[axis] = n
        lax = self.jax.lax
        return lax.reduce_window(x, x.dtype.type(0), lax.add, window, [1] * x.ndim, "VALID")

    def filter_ways(self, case: Case) -> Ways:
        if case.operation == "zero_phase" or case.shape[case.axis] > MOST_STEPS:
            return {}
        from scipy.signal import sosfilt_zi

        sos = sections(case)

        def step(states: list[Any], x: Array) -> tuple[list[Any], Array]:
            following = []
            for (b0, b1, b2, _, a1, a2), (first, second) in zip(sos.tolist(), states, strict=True):
                y = b0 * x + first
                following.append((b1 * x - a1 * y + second, b2 * x - a2 * y))
                x = y
            return following, x

        def by_scan(x: Array) -> Array:
            x = self.xp.moveaxis(x, case.axis, 0)
            steady = [(a * x[0], b * x[0]) for a, b in sosfilt_zi(sos).tolist()]
            return self.xp.moveaxis(self.jax.lax.scan(step, steady, x, unroll=4)[1], 0, case.axis)

        return {"scan": by_scan}

    def ways(self, case: Case) -> Ways:
        if case not in self.compiled:
            x = self.jax.ShapeDtypeStruct(case.array_shape, DTYPES[case.type])
            self.compiled[case] = {
                name: self.jax.jit(way).lower(x).compile()
                for name, way in super().ways(case).items()
            }
        return self.compiled[case]

    def warm(self, cases: list[Case], deadline: float) -> None:
        attempt_each(self.ways, cases, deadline, threads=6)


class JaxWithoutBorder(Jax):
    """`variety` of all but the outermost cells, which spares it a padded copy of the input."""

    def ways(self, case: Case) -> Ways:
        return super().ways(case) if (case.operation, case.type) == ("variety", "i32") else {}

    def variety(self, case: Case) -> Ways:
        to_bytes = partial(self.cast, dtype=self.xp.uint8)
        return {"comparisons": lambda x: variety_inside(x, to_bytes)}

    def part_computed(self, result: Array) -> Array:
        return result[1:-1, 1:-1]
