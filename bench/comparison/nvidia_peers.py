"""CUB and NPP, through ctypes, on the memory of PyTorch's tensors and on the default stream."""

import ctypes
import subprocess
import tempfile
from ctypes import c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import torch

from .devices import Array, Device
from .peer import Peer, Ways
from .workloads import RECORDS, SAMPLES, Case

NPPI_INTER_SUPER = 8


def address(x: Array) -> c_void_p:
    return c_void_p(x.data_ptr())


class Cub(Peer):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        architecture = "-arch=sm_{}{}".format(*torch.cuda.get_device_capability())
        with tempfile.TemporaryDirectory() as folder:
            source, built = Path(__file__).with_name("cub.cu"), f"{folder}/cub.so"
            options = "-O3", architecture, "-shared", "-Xcompiler", "-fPIC"
            subprocess.run(["nvcc", *options, source, "-o", built], check=True)
            self.library = ctypes.CDLL(built)
        number = self.library.version()
        self.version = f"{number // 100000}.{number // 100 % 1000}"

    def ways(self, case: Case) -> Ways:
        along_samples = case.operation in ("max", "argmax") and case.axis == SAMPLES
        if not along_samples and case.operation != "mean":
            return {}
        function, needed = self.library[f"{case.operation}_{case.type}"], c_size_t()
        size = ctypes.byref(needed)
        function(None, size, None, None, *case.shape)
        scratch = torch.empty(needed.value + 1, dtype=torch.uint8, device="cuda")

        def reduce(x: Array, out: Array) -> Array:
            if status := function(address(scratch), size, address(x), address(out), *case.shape):
                raise RuntimeError(f"CUDA error {status}")
            # ArgMax fills each 64 bits with an index of 32, and then the value.
            return out.view(torch.int32)[::2] if case.operation == "argmax" else out

        return {"DeviceSegmentedReduce" if along_samples else "DeviceReduce": reduce}


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = ("x", c_int), ("y", c_int)


class Rectangle(ctypes.Structure):
    _fields_ = ("corner", Pair), ("size", Pair)


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", c_int),
    )


@cache
def npp_library(name: str) -> ctypes.CDLL:
    """From the CUDA toolkit, NVIDIA's wheel or the loader's path."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    return ctypes.CDLL(load_nvidia_dynamic_lib(name).abs_path)


def image(x: Array) -> tuple[c_void_p, int]:
    return address(x), x.stride(0) * x.element_size()


def extent(x: Array) -> Pair:
    return Pair(x.shape[1], x.shape[0])


class Npp(Peer):
    # It weighs the inputs at a box's border by area, so it differs unless the ratio is whole.
    approximations = ("area average",)

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        get_version = npp_library("nppc").nppGetLibVersion
        get_version.restype = ctypes.POINTER(Pair)
        self.version = f"{get_version()[0].x}.{get_version()[0].y}"
        gpu = torch.cuda.get_device_properties(0)
        threads = gpu.max_threads_per_multi_processor, 1024
        self.context = StreamContext(
            None, 0, gpu.multi_processor_count, *threads, 48 << 10, gpu.major, gpu.minor
        )

    def call(self, library: str, function: str, *arguments: Any) -> None:
        status = getattr(npp_library(library), f"nppi{function}_32f_C1R_Ctx")(
            *arguments, self.context
        )
        if status < 0:
            raise RuntimeError(f"NPP status {status}")

    def ways(self, case: Case) -> Ways:
        if case.operation == "resize" and case.filter == "box":
            return {"area average": self.area_average}
        return self.window_means(case) if case.operation == "movmean" else {}

    def area_average(self, x: Array, out: Array) -> Array:
        source, target = (
            (*image(array), extent(array), Rectangle(Pair(), extent(array))) for array in (x, out)
        )
        self.call("nppig", "Resize", *source, *target, NPPI_INTER_SUPER)
        return out

    def window_means(self, case: Case) -> Ways:
        half, is_down = case.n // 2, case.axis == RECORDS
        taps = torch.full((case.n,), 1 / case.n, device="cuda")

        def apply(function: str, x: Array, out: Array, *window: Any) -> Array:
            centres = x[half:] if is_down else x[:, half:]
            self.call("nppif", function, *image(centres), *image(out), extent(out), *window)
            return out

        box = (Pair(1, case.n), Pair(0, half)) if is_down else (Pair(case.n, 1), Pair(half, 0))
        line = "FilterColumn" if is_down else "FilterRow"
        return {
            "FilterBox": lambda x, out: apply("FilterBox", x, out, *box),
            line: lambda x, out: apply(line, x, out, address(taps), case.n, half),
        }
