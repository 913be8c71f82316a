"""How each array library shows its memory, names its CUDA stream and makes a result.

No library but NumPy is imported until one of its arrays arrives.
"""

import math
import sys
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._types import DTYPES, Array, unsupported

ON_HOST, ON_PINNED_HOST = -1, -2
"""Where an array lies: one of these, or the number of a GPU."""

Room: TypeAlias = _core.View | int
"""Where a run writes an output: a view, or the address of a dense array of the output's shape."""

DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
DLPACK_DEFAULT_STREAM, DLPACK_NO_ORDERING = 1, -1


def stream_handle(stream: Any) -> int:
    """The CUstream of an integer, or of a stream of PyTorch, CuPy or cuda.core."""
    if isinstance(stream, int):
        return stream
    for attribute in ("cuda_stream", "ptr"):
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    raise TypeError(f"stream= takes a CUDA stream or its handle, not {type(stream).__name__}")


class Library:
    """NumPy, and the base of the others."""

    is_ordered = True
    """Whether the library keeps memory alive for the work on its current stream."""

    def adopt(self, x: Any) -> Array:
        """`x`, or an array of the same values that `export` can take."""
        return x

    def export(self, x: Array, stream: int) -> object:
        """Something with the buffer protocol, or a DLPack capsule."""
        return x

    def view(self, x: Array, stream: int = 0) -> _core.View:
        """A library with no current stream makes `x` ready for work on `stream`."""
        exported = self.export(x, stream)
        try:
            return _core.view(exported)
        except TypeError:
            raise unsupported(getattr(x, "dtype", "this type")) from None

    def is_mutable(self, x: Array) -> bool:
        return True

    def current_stream(self, gpu: int) -> int:
        return 0

    def empty(self, like: Array, where: int, shape: tuple[int, ...], element: int) -> Array:
        return np.empty(shape, DTYPES[element])

    def room(self, made: Array) -> Room:
        """Of an array from `empty`. An address is quicker to get than a DLPack capsule."""
        return self.view(made)

    def copy(self, x: Array) -> Array:
        """In C order."""
        return x.copy()

    def deliver(self, like: Array, result: Array) -> Array:
        """What `empty` made, filled, as the caller gets it."""
        return result


class ArrayLike(Library):
    """Lists, HDF5 datasets, bytes and whatever else NumPy can read."""

    def adopt(self, x: Any) -> Array:
        """Keeps a mask, such as a netCDF variable gives, for the caller to deal with."""
        values = np.asanyarray(memoryview(x) if isinstance(x, bytes) else x)
        return values if is_masked(values) else np.asarray(values)


class PyTorch(Library):
    def __init__(self) -> None:
        import torch

        self.to_dlpack = torch.utils.dlpack.to_dlpack
        self.dtypes = [getattr(torch, dtype.name, None) for dtype in DTYPES]
        self.c_order = torch.contiguous_format
        # torch.cuda.current_stream builds an object and takes several microseconds.
        self.raw_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)

    def adopt(self, x: Any) -> Array:
        # DLPack does not carry these flags.
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def is_mutable(self, x: Array) -> bool:
        return not (x.requires_grad or x.is_conj() or x.is_neg())

    def view(self, x: Array, stream: int = 0) -> _core.View:
        capsule = self.to_dlpack(x)
        try:
            view = _core.view(capsule)
        except TypeError:
            raise unsupported(x.dtype) from None
        if view.where == ON_HOST and x.is_pinned():
            view.where = ON_PINNED_HOST
        return view

    def current_stream(self, gpu: int) -> int:
        return self.raw_stream(gpu)  # type: ignore[no-any-return]

    def empty(self, like: Array, where: int, shape: tuple[int, ...], element: int) -> Array:
        dtype = self.dtypes[element]
        # PyTorch is slow to read a keyword.
        return like.new_empty(shape) if dtype is like.dtype else like.new_empty(shape, dtype=dtype)

    def room(self, made: Array) -> Room:
        return made.data_ptr()  # type: ignore[no-any-return]

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=self.c_order)


class CuPy(Library):
    def __init__(self) -> None:
        import cupy

        self.cupy = cupy

    def export(self, x: Array, stream: int) -> object:
        return x.__dlpack__(stream=DLPACK_NO_ORDERING)

    def current_stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)

    def empty(self, like: Array, where: int, shape: tuple[int, ...], element: int) -> Array:
        with like.device:
            return self.cupy.empty(shape, DTYPES[element])

    def room(self, made: Array) -> Room:
        return made.data.ptr  # type: ignore[no-any-return]


class DLPackArray:
    """A finished result in memory of Sweepmill's own, for any `from_dlpack` to take over."""

    def __init__(self, memory: _core.Memory, gpu: int, shape: tuple[int, ...], element: int):
        self._memory, self._gpu, self._element = memory, gpu, element
        self.shape = shape
        self.dtype = DTYPES[element]

    def __getitem__(self, first_records: slice) -> "DLPackArray":
        if first_records != slice(first_records.stop):
            raise IndexError("convert the array with from_dlpack to index it")
        shape = (len(range(self.shape[0])[first_records]), *self.shape[1:])
        return DLPackArray(self._memory, self._gpu, shape, self._element)

    def __dlpack__(self, *, stream: Any = None, max_version: Any = None, **requests: Any) -> object:
        here = self.__dlpack_device__()
        if requests.get("copy") or requests.get("dl_device") not in (None, here):
            raise BufferError("this array can only be shared where it lies")
        return self._memory.export(self._element, *self.shape)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._gpu


class DLPack(Library):
    """Any other producer. We allocate its results, and finish them before it gets them."""

    is_ordered = False

    def export(self, x: Array, stream: int) -> object:
        on_gpu = x.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)
        consumer = (stream or DLPACK_DEFAULT_STREAM) if on_gpu else None
        try:
            return x.__dlpack__(stream=consumer, max_version=(1, 0))
        except TypeError:  # from before DLPack 1
            return x.__dlpack__(stream=consumer)

    def empty(self, like: Array, where: int, shape: tuple[int, ...], element: int) -> Array:
        # On the host too, since JAX would copy an array that is only as aligned as NumPy's.
        size = math.prod(shape) * DTYPES[element].itemsize
        if where < 0:
            return np.ndarray(shape, DTYPES[element], _core.allocate(ON_HOST, size))
        return DLPackArray(_core.allocate(where, size), where, shape, element)

    def copy(self, x: Array) -> Array:
        return x

    def deliver(self, like: Array, result: Array) -> Array:
        if not hasattr(like, "__array_namespace__"):
            return result
        return like.__array_namespace__().from_dlpack(result)


class Jax(DLPack):
    def is_mutable(self, x: Array) -> bool:
        return False

    def deliver(self, like: Array, result: Array) -> Array:
        import jax

        # Otherwise JAX would quietly cut a 64-bit result to 32 bits.
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            return jax.numpy.from_dlpack(result)


def is_subclass(cls: type, module: str, name: str) -> bool:
    """Of a class in a module that need not be installed."""
    return issubclass(cls, getattr(sys.modules.get(module), name, ()))


def is_lazy(x: Array) -> bool:
    return is_subclass(type(x), "dask.array", "Array")


def is_labelled(x: Array) -> bool:
    return is_subclass(type(x), "xarray", "DataArray")


def is_masked(x: Array) -> bool:
    return is_subclass(type(x), "numpy.ma", "MaskedArray")


class Libraries(dict[type, Library]):
    """The library of each class of array, worked out when the class is first seen."""

    def __missing__(self, cls: type) -> Library:
        library: Library
        if is_subclass(cls, "torch", "Tensor"):
            library = PyTorch()
        elif is_subclass(cls, "cupy", "ndarray"):
            library = CuPy()
        elif cls.__module__.partition(".")[0] in ("jax", "jaxlib"):
            library = Jax()
        elif hasattr(cls, "__dlpack__") and not issubclass(cls, np.ndarray):
            library = DLPack()
        else:
            library = ARRAY_LIKE
        self[cls] = library
        return library


ARRAY_LIKE = ArrayLike()
LIBRARIES = Libraries({np.ndarray: Library()})
