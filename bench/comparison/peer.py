"""What a contestant offers, Sweepmill as one, and who runs on each device."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import sweepmill

from .devices import Array, Device
from .workloads import Case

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


class Sweepmill(Peer):
    version = sweepmill.__version__

    def pipeline(self, case: Case) -> sweepmill.Pipeline:
        return sweepmill.Pipeline(case.pipeline, device=self.device.name)

    def ways(self, case: Case) -> Ways:
        pipeline = self.pipeline(case)
        if case.operation == "pulses":  # A peak table cannot be an `out`.
            return {"out=": lambda x, out: pipeline(x, out={"spectrum": out["spectrum"]})}
        return {"out=": lambda x, out: pipeline(x, out=out)}

    def warm(self, cases: list[Case], deadline: float) -> None:
        inputs = {case: self.device.inputs(case)[0] for case in cases}
        attempt_each(lambda case: self.pipeline(case).explain(inputs[case]), cases, deadline, 12)


class SweepmillAllocating(Sweepmill):
    def ways(self, case: Case) -> Ways:
        return {"call": self.pipeline(case)}

    def warm(self, cases: list[Case], deadline: float) -> None:
        pass
