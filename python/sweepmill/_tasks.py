"""What Dask's workers do: cut and join chunks, run a part of a pass, and merge accumulators.

Arrays here always have three axes: records, channels and samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._cache import PlanCache, entry_bytes
from ._libraries import LIBRARIES, ON_HOST, is_masked
from ._missing import filled
from ._request import READING, Request, device_number, plan_arguments
from ._types import DTYPES, UNKNOWN, Array, listed

Range: TypeAlias = tuple[int, int]
Box: TypeAlias = tuple[Range, ...]
Index: TypeAlias = tuple[slice, ...]
Places: TypeAlias = list[tuple[Index, Index]]
"""For each of some chunks, what to take of it and where that goes."""

SAMPLES_PER_PEAK = 256
"""A first guess at the size of a peak table; a denser one is searched twice."""
UNDECLARED_MASK = "give the Dask array a masked meta=, as dask.array.ma.masked_array(x) does"


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(stop - first for first, stop in box)


class Division(NamedTuple):
    """How a pass can be cut along each axis; see plan/part.h."""

    totals: tuple[int, ...]
    least: tuple[int, ...]
    guides: tuple[int, ...]
    records_left_over: int


class Input(NamedTuple):
    source: int
    is_transposed: bool


class Sink(NamedTuple):
    output: int
    """-1 if later passes read it, as `source`."""
    source: int
    type: int
    shape: tuple[int, int, int]
    slot_records: int
    """The result records that one slot of accumulators gives."""

    @property
    def is_table(self) -> bool:
        return self.shape[0] == UNKNOWN


class Accumulators(NamedTuple):
    """Partial results: slots of bytes, and how many values each holds."""

    data: Array
    terms: Array

    @classmethod
    def empty(cls, slots: int, slot_bytes: int) -> "Accumulators":
        return cls(np.empty((slots, slot_bytes), np.uint8), np.zeros(slots, np.int64))

    def views(self, slots: slice = slice(None)) -> tuple[_core.View, _core.View]:
        return _core.view(self.data[slots]), _core.view(self.terms[slots])


class CachedParts:
    def __init__(self, request: Request, layout: bytes, where: int) -> None:
        self.parts = _core.parts(plan_arguments(request, layout, where), True)
        self.size, self.last_use = entry_bytes(request, self.parts.size()), 0


_CACHE = PlanCache(CachedParts)


def parts_for(request: Request, layout: bytes) -> _core.Parts:
    return _CACHE.get(request, layout, ON_HOST).parts


@dataclass(frozen=True)
class Pass:
    """Names a pass in a form that can be sent to a worker, which plans the pipeline again."""

    request: Request
    layout: bytes
    index: int

    @property
    def parts(self) -> _core.Parts:
        return parts_for(self.request, self.layout)

    @property
    def inputs(self) -> list[Input]:
        return [Input(*one) for one in listed(partial(self.parts.describe_input, self.index))]

    @property
    def sinks(self) -> list[Sink]:
        return [Sink(*one) for one in listed(partial(self.parts.describe_sink, self.index))]


def cut_out(index: Index, chunk: Array) -> Array:
    """A copy, so that the rest of the chunk need neither travel nor stay."""
    return chunk[index].copy(order="K")


def _join(places: Places, chunks: Iterator[Array]) -> Array:
    """Takes the next chunk for each place. The last place is the far corner of the result."""
    pieces = [next(chunks)[taken] for taken, _ in places]
    for piece, (_, place) in zip(pieces, places, strict=True):
        if piece.shape != tuple(along.stop - along.start for along in place):
            raise ValueError("a chunk is smaller than its Dask array declares")
    if len(pieces) == 1:
        return pieces[0]
    shape = tuple(along.stop for along in places[-1][1])
    tile = np.empty_like(max(pieces, key=lambda piece: piece.size), shape=shape)
    for piece, (_, place) in zip(pieces, places, strict=True):
        tile[place] = piece
    return tile


def run_part(
    work: Pass, part: Box, places: list[Places], *chunks: Array, **state: Any
) -> tuple[Array | Accumulators, ...]:
    """Each sink's results or accumulators. The chunks are those of each input's places in turn."""
    reading = work.request[READING]
    remaining = (filled(reading, one, UNDECLARED_MASK) if is_masked(one) else one for one in chunks)
    tiles = [_join(own, remaining) for own in places]
    return _run(work, part, tiles, tiles[0].size // SAMPLES_PER_PEAK + 1, **state)


def run_on_table(work: Pass, table: Array) -> tuple[Array | Accumulators, ...]:
    """As `run_part`, for a chunk of a peak table, whose length no graph can know."""
    if work.sinks[0].is_table:  # a branch that gives the table as it is
        return (table,) * len(work.sinks)
    part = tuple((0, length) for length in table.shape)
    if table.size:
        return _run(work, part, [table], 0)
    return (Accumulators.empty(1, work.parts.results(work.index, 0, part)[1]),)


def _view_for(device: int, tile: Array) -> _core.View:
    """What goes from the host to a GPU must be dense."""
    library = LIBRARIES[type(tile)]
    view = library.view(tile)
    if device >= 0 and view.where < 0 and not view.is_dense:
        return library.view(library.copy(tile))
    return view


def _run(
    work: Pass,
    part: Box,
    tiles: list[Array],
    table_rows: int,
    bursts: Accumulators | None = None,
    carry: Array = None,
    summarises: bool = False,
) -> tuple[Array | Accumulators, ...]:
    tiles = [LIBRARIES[type(tile)].adopt(tile) for tile in tiles]
    library = LIBRARIES[type(tiles[0])]
    where = library.view(tiles[0]).where
    _, device_name, _, threads, *_ = work.request
    device = device_number(device_name, where)
    inputs = [_view_for(device, tile) for tile in tiles]

    results: list[Array | Accumulators] = []
    views: list[tuple[_core.View, _core.View | None]] = []
    for index, sink in enumerate([] if summarises else work.sinks):
        box, slot_bytes = work.parts.results(work.index, index, part)
        shape = (table_rows, *sink.shape[1:]) if sink.is_table else shape_of(box)
        if slot_bytes:
            results.append(Accumulators.empty(shape[0], slot_bytes))
            views.append(results[-1].views())
        else:
            results.append(library.empty(tiles[0], where, shape, sink.type))
            views.append((library.view(results[-1]), None))
    if bursts is not None:
        views.append(bursts.views())

    stream = library.current_stream(where) if where >= 0 else 0
    carried = None if carry is None else _core.view(carry)
    peaks = work.parts.run(work.index, part, inputs, views, device, threads or 1, stream, carried)
    if not work.sinks[0].is_table:
        return tuple(results)
    if peaks > table_rows:
        return _run(work, part, tiles, peaks, bursts)
    return (library.copy(results[0][:peaks]),)


def merge(
    work: Pass, sink: int, slots: int, places: list[tuple[slice, slice]], *partials: Accumulators
) -> Accumulators:
    """`places` says which slots to take of each partial result, and where they go."""
    merged = Accumulators.empty(slots, partials[0].data.shape[1] if partials else 0)
    for one, (taken, place) in zip(partials, places, strict=True):
        work.parts.merge(work.index, sink, merged.views(place), one.views(taken))
    return merged


def finish(
    work: Pass, sink: int, shape: tuple[int, ...], like: Any, accumulators: Accumulators
) -> Array:
    results = np.empty(shape, DTYPES[work.sinks[sink].type])
    work.parts.finish(work.index, sink, accumulators.views(), _core.view(results))
    return results if isinstance(like, np.ndarray) else np.asarray(results, like=like)
