"""Random inputs on a device, and the copy that every rate is a share of.

Arrays are NumPy's on the CPU and PyTorch's on a GPU.
"""

import os
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .workloads import DTYPES, RECURRENCES, SPECTRA, Case

Array: TypeAlias = Any

UNCACHED_BYTES = 512 << 20
"""Calls go round inputs of this much in all, so that no cache holds the next one."""
ALIGNMENT = 512
CLASSES = 8
PULSE_SPACING, PULSE_HEIGHT, NOISE = 1000, 200, (96, 104)
DENSE_PULSE_SPACING = 50
KINDS = {"variety": "classes", "pulses": "pulses", "bursts": "pulses", "unwrap": "phases"}
KINDS |= {"peak_table": "pulses", "pulse_heights": "dense pulses"}
"""The operations that need something other than noise."""


class Device:
    name: str
    xp: Any
    slow_seconds: float
    """A call that takes longer is timed only once."""
    timing_seconds: float

    def __init__(self, shrink: int) -> None:
        self.uncached_bytes = max(UNCACHED_BYTES // shrink**2, 4096)
        self.supplies: dict[tuple[str, str], Array] = {}
        self.timing_seconds /= shrink

    def inputs(self, case: Case) -> list[Array]:
        span = -(-(case.offset + case.records * case.pitch) // ALIGNMENT) * ALIGNMENT
        uncached = self.uncached_bytes // np.dtype(DTYPES[case.type]).itemsize
        count = 1 if case.stays_cached else max(round(uncached / span), 1)
        supply = self._supply(case, count * span)
        return [self._view(supply[i * span :], case) for i in range(count)]

    def outputs(self, name: str, like: Array, most: int) -> list[Array]:
        """Arrays for one of a case's results, in memory that the cases share."""
        span = (like.nbytes // ALIGNMENT + 1) * ALIGNMENT
        count = min(max(self.uncached_bytes // span, 1), most)
        if len(self.supplies.get(("output", name), ())) < count * span:
            self.supplies["output", name] = self.filled(count * span)
        room = self.supplies["output", name]
        return [
            room[i * span :][: like.nbytes].view(like.dtype).reshape(like.shape)
            for i in range(count)
        ]

    @staticmethod
    def _view(values: Array, case: Case) -> Array:
        rows = values[case.offset :][: case.records * case.pitch].reshape(case.records, -1)
        x = rows[:, case.header :]
        if case.is_planar or case.type == "ci16":
            return x.reshape(case.array_shape)
        if case.channels == 1:
            return x
        return x.reshape(*case.shape, case.channels).swapaxes(1, 2)

    def _supply(self, case: Case, count: int) -> Array:
        usual = "centred" if case.workload in (SPECTRA, RECURRENCES) else ""
        key = case.type, KINDS.get(case.operation, usual)
        if len(self.supplies.get(key, ())) < count:
            self.supplies[key] = self._random(*key, count)
        return self.supplies[key]

    def _random(self, element: str, kind: str, count: int) -> Array:
        dtype = getattr(self.xp, DTYPES[element])
        if kind == "classes":
            return self.integers(0, CLASSES, count, dtype)
        if kind.endswith("pulses"):
            spacing = PULSE_SPACING if kind == "pulses" else DENSE_PULSE_SPACING
            values = self.integers(*NOISE, count, dtype)
            places = self.integers(0, count, count // spacing, self.xp.int64)
            values[places] += PULSE_HEIGHT
            return values
        if element == "u8":
            return self.integers(0, 256, count, dtype)
        if element in ("i16", "ci16"):
            return self.integers(-(2**15), 2**15, count, dtype)
        values = self.floats(count * 2 if element == "cf32" else count)
        if kind == "centred":
            values -= 0.5  # Else the bin at zero, or a running sum's trend, would dwarf an error.
        if kind == "phases":  # So coarse that rounding never decides whether a step is a jump.
            values[:] = (values * 804).round() / 128 - 402 / 128
        return values.view(dtype)

    def release(self) -> None:
        self.supplies.clear()

    def integers(self, low: int, high: int, count: int, dtype: Any) -> Array:
        raise NotImplementedError

    def floats(self, count: int) -> Array:
        raise NotImplementedError

    def filled(self, count: int) -> Array:
        """Bytes whose pages have been touched."""
        raise NotImplementedError

    def adopt(self, result: Array) -> Array:
        """A peer's result, as this device's kind of array."""
        raise NotImplementedError

    def wait(self) -> None:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def copies(self) -> tuple[int, list[Callable[[], object]]]:
        """The bytes that a large copy reads and writes, and ways to make it."""
        raise NotImplementedError


class Cpu(Device):
    name, xp = "cpu", np
    slow_seconds, timing_seconds = 0.25, 0.3
    generator = np.random.default_rng(0)
    cores = len(os.sched_getaffinity(0))

    def integers(self, low: int, high: int, count: int, dtype: Any) -> Array:
        return self.generator.integers(low, high, count, dtype)

    def floats(self, count: int) -> Array:
        return self.generator.random(dtype=np.float32, out=self.filled(4 * count).view(np.float32))

    def filled(self, count: int) -> Array:
        room = np.ones(count + ALIGNMENT, np.uint8)
        return room[-room.ctypes.data % ALIGNMENT :][:count]

    def adopt(self, result: Array) -> Array:
        return np.asarray(result)

    def wait(self) -> None:
        pass

    def describe(self) -> str:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
        return f"{next(models, platform.machine())}, {self.cores} cores"

    def copies(self) -> tuple[int, list[Callable[[], object]]]:
        source, target = np.ones((2, self.cores, self.uncached_bytes // self.cores // 8), np.int64)
        threads = ThreadPoolExecutor(self.cores)

        def on_every_core(copy: Callable[[Array, Array], object]) -> None:
            list(threads.map(copy, target, source))

        # A large memcpy writes past the caches and a loop through them; either may be the faster.
        ways = np.copyto, lambda to, values: np.positive(values, out=to)
        return 2 * source.nbytes, [partial(on_every_core, way) for way in ways]


class Gpu(Device):
    name = "cuda"
    slow_seconds, timing_seconds = 0.02, 0.01

    def __init__(self, shrink: int) -> None:
        import torch

        super().__init__(shrink)
        self.xp = torch

    def integers(self, low: int, high: int, count: int, dtype: Any) -> Array:
        return self.xp.randint(low, high, (count,), dtype=dtype, device=self.name)

    def floats(self, count: int) -> Array:
        return self.xp.rand(count, device=self.name)

    def filled(self, count: int) -> Array:
        return self.xp.ones(count, dtype=self.xp.uint8, device=self.name)

    def adopt(self, result: Array) -> Array:
        return result if self.xp.is_tensor(result) else self.xp.from_dlpack(result)

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def release(self) -> None:
        super().release()
        self.xp.cuda.empty_cache()

    def describe(self) -> str:
        return str(self.xp.cuda.get_device_name())

    def copies(self) -> tuple[int, list[Callable[[], object]]]:
        source, target = (self.floats(self.uncached_bytes // 2) for _ in range(2))
        return 2 * source.nbytes, [partial(target.copy_, source)]


DEVICES: dict[str, type[Device]] = {"cpu": Cpu, "cuda": Gpu}
