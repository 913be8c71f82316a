"""A job's input on a device, and its pipeline."""

from typing import Any

import numpy as np
import sweepmill
from comparison.devices import ALIGNMENT, Array, Device
from sweepmill import _core

from .jobs import PARTS, PULSE_LEVEL, Job
from .model import Flow

BLOCK_BYTES = 16 * 65537
"""An input repeats a random block. The prime keeps it out of step with the records."""
CLASSES, PULSE_SPACING = 12, 1000
COMPLEX_TYPES = {"cf32": "complex64", "cf64": "complex128"}


def random_block(job: Job) -> np.ndarray:
    random, dtype, data = np.random.default_rng(0), np.dtype(PARTS[job.type]), Flow(job).data
    count = BLOCK_BYTES // dtype.itemsize
    if data == "noise":
        values = random.uniform(*job.span, count)
    else:
        values = random.integers(0, CLASSES, count).astype(float)
    if data == "pulses":
        values[random.random(count) < 1 / PULSE_SPACING] += PULSE_LEVEL
    if job.has_missing:
        values[random.random(count) < 0.1] = job.nodata
    return (values if dtype.kind == "f" else np.floor(values)).astype(dtype).view(np.uint8)


class Inputs:
    """Every job's input lies in the same memory, as many times over as keeps it out of caches."""

    def __init__(self, device: Device, jobs: list[Job]) -> None:
        self.device = device
        most = max(device.uncached_bytes, *map(self._span, jobs))
        self.room = device.filled((most // BLOCK_BYTES + 2) * BLOCK_BYTES)

    def of(self, job: Job) -> list[Array]:
        span = self._span(job)
        count = max(self.device.uncached_bytes // span, 1)
        blocks = self.room.reshape(-1, BLOCK_BYTES)[: count * span // BLOCK_BYTES + 1]
        blocks[0] = self.device.adopt(random_block(job))
        blocks[1:] = blocks[0]
        return [self._view(self.room[i * span :][:span], job) for i in range(count)]

    @staticmethod
    def _span(job: Job) -> int:
        return -(-job.records * job.pitch * job.value_bytes // ALIGNMENT) * ALIGNMENT

    def _view(self, room: Array, job: Job) -> Array:
        values = room.view(getattr(self.device.xp, COMPLEX_TYPES.get(job.type, PARTS[job.type])))
        if job.is_complex and job.type not in COMPLEX_TYPES:
            values = values[::2]
        x = values[: job.records * job.pitch].reshape(job.records, -1)[:, job.header :]
        if job.alternates:
            return x.reshape(job.records, job.samples, job.channels).swapaxes(1, 2)
        return x.reshape(job.records, job.channels, job.samples) if job.channels > 1 else x


def make_vector(name: str, length: int) -> np.ndarray:
    t = np.linspace(0, 1, length)
    if name.startswith("positions"):
        return (length - 1) * t * (0.9 + 0.1 * t)
    return np.random.default_rng(0).uniform(0.5, 1, length).astype(np.float32)


class JobPipeline(sweepmill.Pipeline):
    """Plans from the job's own layout. So it can plan with no array, and takes the first parts of
    pairs of integers as complex values, which no array library has."""

    def __init__(self, job: Job, device: str) -> None:
        flow = Flow(job)
        arrays = {name: make_vector(name, length) for name, length in flow.vectors.items()}
        super().__init__(flow.text, device=device, arrays=arrays, nodata=job.nodata)
        steps = (1, job.channels) if job.alternates else (job.samples, 1)
        self.layout = _core.layout(
            _core.parse_type(job.type),
            0b111 if job.channels > 1 else 0b101,
            (job.records, job.channels, job.samples),
            tuple(step * job.value_bytes for step in (job.pitch, *steps)),
        )

    def plan(self, where: int) -> Any:
        """For an input on that GPU, or with -1 on the host."""
        return self._job_for(self._request, self.layout, where)

    def _job_for(self, request: Any, layout: bytes, where: int) -> Any:
        return super()._job_for(request, self.layout, where)
