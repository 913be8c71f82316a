"""What a contestant offers, Sweepmill as one, and who runs on each device."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import sweepmill
from sweepmill import _core

from .devices import Array, Device
from .vectors import vectors
from .workloads import FLOORS, RECURRENCES, SPECTRA, Case

Ways: TypeAlias = dict[str, Callable[..., Any]]
"""Formulations by name. The sweep has time for the first alone."""


class Entry(NamedTuple):
    home: str
    """The module and class, which only a worker imports."""
    fills_output: bool = False
    """Its ways take an input and an output that exists, rather than an input alone."""
    gpu_workers: int = 1


OURS, OURS_ALLOCATING = "Sweepmill", "Sweepmill, new output"
PEERS = {
    OURS: Entry("peer:Sweepmill", fills_output=True),
    OURS_ALLOCATING: Entry("peer:SweepmillAllocating"),
    "CUB": Entry("nvidia_peers:Cub", fills_output=True),
    "NPP": Entry("nvidia_peers:Npp", fills_output=True),
    "PyTorch": Entry("torch_peers:PyTorch"),
    "CuPy": Entry("array_peers:CuPy", gpu_workers=2),
    "JAX": Entry("array_peers:Jax"),
    "JAX, border left out": Entry("array_peers:JaxWithoutBorder"),
    "torch.compile": Entry("torch_peers:TorchCompile", gpu_workers=6),
    "NumPy": Entry("array_peers:NumPy"),
    "SciPy": Entry("cpu_peers:SciPy"),
    "FFTW": Entry("fftw_peer:Fftw", fills_output=True),
    "bottleneck": Entry("cpu_peers:Bottleneck"),
    "numbagg": Entry("cpu_peers:Numbagg"),
    "OpenCV": Entry("cpu_peers:OpenCV"),
    "Pillow": Entry("cpu_peers:Pillow"),
    "Numba": Entry("numba_loops:Numba", fills_output=True),
}
TABLE_PEERS = {
    "cuda": ["PyTorch", "torch.compile", "CuPy", "JAX", "JAX, border left out", "CUB", "NPP"],
    "cpu": ["NumPy", "SciPy", "bottleneck", "numbagg", "OpenCV", "Pillow", "Numba"],
}
_ARRAY_PEERS = ["PyTorch", "torch.compile", "CuPy", "JAX"]
OWN_PEERS = {
    SPECTRA: {"cuda": _ARRAY_PEERS, "cpu": ["FFTW", "SciPy"]},
    RECURRENCES: {"cuda": _ARRAY_PEERS, "cpu": ["NumPy", "SciPy", "bottleneck"]},
    FLOORS: {"cpu": ["NumPy", "SciPy", "bottleneck"]},
}
SWEEP_PEERS = {"cuda": ["PyTorch", "CuPy"], "cpu": ["NumPy"]}
"""These compile nothing for a new shape."""


class Peer:
    version = ""
    approximations: tuple[str, ...] = ()
    """Ways that compute something close to the workload, and count all the same."""

    def __init__(self, device: Device) -> None:
        self.device = device

    def ways(self, case: Case) -> Ways:
        raise NotImplementedError

    def adopt(self, x: Array) -> Array:
        """One of the device's arrays, as the peer's kind and with no copy."""
        return x

    def part_computed(self, result: Array) -> Array:
        """What the peer computes of one of Sweepmill's results."""
        return result

    def wait(self, result: Any) -> None:
        self.device.wait()

    def warm(self, cases: list[Case], deadline: float) -> None:
        """Compiles ahead, while the other workers do."""


def attempt_each(
    step: Callable[[Case], object], cases: list[Case], deadline: float, threads: int = 1
) -> None:
    def attempt(case: Case) -> None:
        # What fails here fails again in its trial, which records why.
        with suppress(Exception):
            if time.monotonic() < deadline:
                step(case)

    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(attempt, cases))


class PairPipeline(sweepmill.Pipeline):
    """Takes pairs of int16 as `ci16`, which no array library has, by changing the plan's layout."""

    def __init__(self, case: Case, **options: Any) -> None:
        super().__init__(case.pipeline, **options)
        axes = 0b111 if case.channels > 1 else 0b101
        lengths = case.records, case.channels, case.samples
        strides = 4 * case.channels * case.samples, 4 * case.samples, 4
        self.layout = _core.layout(_core.parse_type("ci16"), axes, lengths, strides)

    def __call__(self, x: Array, **options: Any) -> Array:
        return super().__call__(x[..., 0], **options)

    def _job_for(self, request: Any, layout: bytes, where: int) -> Any:
        return super()._job_for(request, self.layout, where)


def pipeline_for(case: Case, device: Device) -> sweepmill.Pipeline:
    options = {"device": device.name, "threads": case.threads or None, "arrays": vectors(case)}
    if case.type == "ci16":
        return PairPipeline(case, **options)
    return sweepmill.Pipeline(case.pipeline, **options)


class Sweepmill(Peer):
    version = sweepmill.__version__

    def ways(self, case: Case) -> Ways:
        pipeline = pipeline_for(case, self.device)
        if case.operation == "pulses":  # A peak table cannot be an `out`.
            return {"out=": lambda x, out: pipeline(x, out={"spectrum": out["spectrum"]})}
        if case.operation in ("bursts", "peak_table"):
            return {"call": lambda x, out: pipeline(x)}
        return {"out=": lambda x, out: pipeline(x, out=out)}

    def warm(self, cases: list[Case], deadline: float) -> None:
        inputs = {case: self.device.inputs(case)[0] for case in cases}

        def plan(case: Case) -> None:
            pipeline = pipeline_for(case, self.device)
            # `explain` would plan for the array's own type.
            (pipeline if case.type == "ci16" else pipeline.explain)(inputs[case])

        attempt_each(plan, cases, deadline, 12)


class SweepmillAllocating(Sweepmill):
    def ways(self, case: Case) -> Ways:
        return {"call": pipeline_for(case, self.device)}

    def warm(self, cases: list[Case], deadline: float) -> None:
        pass
