"""Element types, and the description of a pipeline's outputs."""

from collections.abc import Callable, Hashable, Iterator
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._rulers import UNITS, Ruler

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy, JAX, Dask or xarray, or anything with DLPack."""

# Both in the order of swm_type.
TYPE_NAMES = ("u8", "i8", "u16", "i16", "u32", "i32", "i64", "f32", "f64", "cf32", "cf64")
DTYPES = tuple(map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8", "c8", "c16")))

RECORDS, CHANNELS, SAMPLES = AXES = (1, 2, 4)
AXES_OF_DIMENSIONS = {1: (SAMPLES,), 2: (RECORDS, SAMPLES), 3: AXES}
AXIS_NAMES = {RECORDS: "records", CHANNELS: "channels", SAMPLES: "samples"}
UNKNOWN = -1


def unsupported(dtype: object) -> TypeError:
    supported = ", ".join(known.name for known in DTYPES)
    return TypeError(f"arrays of {dtype} are not supported; convert to one of {supported}")


def type_name(dtype: Any) -> str:
    """The library's name for a NumPy dtype. A string is such a name already, or a long one
    of NumPy's, such as "int16"; the short ones differ, since NumPy's count bytes."""
    if isinstance(dtype, str) and not dtype.startswith(("int", "uint", "float", "complex")):
        return dtype
    dtype = np.dtype(dtype)
    native = dtype.newbyteorder("=")
    if native not in DTYPES:
        raise unsupported(dtype)
    return TYPE_NAMES[DTYPES.index(native)] + ("" if dtype.isnative else "be")


def axes_of(dimensions: int) -> tuple[int, ...]:
    if dimensions not in AXES_OF_DIMENSIONS:
        raise ValueError(
            f"the input has {dimensions} dimensions; it must be samples, records x samples "
            "or records x channels x samples"
        )
    return AXES_OF_DIMENSIONS[dimensions]


def axes_named(names: tuple[Hashable, ...]) -> tuple[int, ...]:
    """The axis of each of xarray's dimensions: by its name if that is an axis's, else in order."""
    by_place = axes_of(len(names))
    named = {names.index(name): axis for axis, name in AXIS_NAMES.items() if name in names}
    bands = [place for place, name in enumerate(names) if name in ("band", "channel")]
    if len(names) == 3 and CHANNELS not in named.values() and bands:
        # Of two such, the one in the middle is in the channels' place already.
        named[1 if len(bands) > 1 and 1 in bands else bands[0]] = CHANNELS
    if len(names) == 2 and named == {0: CHANNELS}:
        return CHANNELS, SAMPLES
    others = iter(axis for axis in by_place if axis not in named.values())
    return tuple(named.get(place) or next(others) for place in range(len(names)))


def dense_layout(dtype: Any, shape: tuple[int, ...]) -> bytes:
    """The layout of a C-ordered array that is not at hand."""
    lengths = dict(zip(axes_of(len(shape)), shape, strict=True))
    records, channels, samples = (lengths.get(axis, 1) for axis in AXES)
    size = np.dtype(dtype).itemsize
    strides = (channels * samples * size, samples * size, size)
    element = _core.parse_type(type_name(dtype))
    return _core.layout(element, sum(lengths), (records, channels, samples), strides)


class Grid(NamedTuple):
    """Result i is centred on index origin + i * step of the input axis `source`, if not 0."""

    source: int
    origin: float
    step: float


class Output(NamedTuple):
    """A swm_output."""

    name: str
    type: int
    axes: tuple[int, ...]
    lengths: tuple[int, int, int]
    shape: tuple[int, ...]
    """The lengths of the axes that are left."""
    columns: tuple[str, ...]
    grids: dict[int, Grid]
    rulers: dict[int, Ruler]
    """Of the axes that have one."""
    axis_names: dict[int, str | None]
    nodata: float | None
    """What marks a missing value, if there may be any."""
    holds_codes: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.type]

    def axes_by_name(self) -> dict[str, Ruler]:
        """An axis with no ruler of its own is measured in the input's indices."""
        rulers = {}
        for axis, length in zip(self.axes, self.shape, strict=True):
            ruler = self.rulers.get(axis) or Ruler("", *self.grids[axis][1:])
            rulers[AXIS_NAMES[axis]] = ruler._replace(length=None if length == UNKNOWN else length)
        return rulers

    def shape_with(self, records: int) -> tuple[int, ...]:
        return (records, *self.shape[1:]) if RECORDS in self.axes else self.shape


def listed(describe: Callable[[int], Any]) -> Iterator[Any]:
    """The items of a list of the library's, which gives None past the last."""
    return takewhile(bool, map(describe, count()))


def read_outputs(describe: Callable[[int], Any]) -> tuple[Output, ...]:
    outputs = []
    for name, element, mask, lengths, columns, meanings, nodata, holds_codes in listed(describe):
        axes = tuple(axis for axis in AXES if axis & mask)
        shape = tuple(lengths[AXES.index(axis)] for axis in axes)
        grids, rulers, names = {}, {}, {}
        for axis, length, meaning in zip(AXES, lengths, meanings, strict=True):
            grid, (unit, start, step), wrapping, names[axis] = meaning
            grids[axis] = Grid(*grid)
            if step:
                rulers[axis] = Ruler(UNITS[unit], start, step, length, *wrapping)
        if nodata is not None and DTYPES[element].kind in "iu":
            nodata = int(nodata)
        outputs.append(
            Output(
                name,
                element,
                axes,
                lengths,
                shape,
                columns,
                grids,
                rulers,
                names,
                nodata,
                holds_codes,
            )
        )
    return tuple(outputs)


def by_name(outputs: tuple[Output, ...], results: list[Array]) -> Array:
    """Results as the caller gets them: a dict for branches, else the one array."""
    if not outputs[0].name:
        return results[0]
    return {output.name: result for output, result in zip(outputs, results, strict=True)}
