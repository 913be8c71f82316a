"""What Dask's workers do: cut and join chunks, run a part of a pass, and merge accumulators.

Arrays here always have three axes: records, channels and samples.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._libraries import LIBRARIES, ON_HOST
from ._request import Request, device_number, plan_arguments
from ._types import DTYPES, UNKNOWN, Array

Range: TypeAlias = tuple[int, int]
Box: TypeAlias = tuple[Range, ...]
Index: TypeAlias = tuple[slice, ...]

SAMPLES_PER_PEAK = 256
"""A first guess at the size of a peak table; a denser one is searched twice."""


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(stop - first for first, stop in box)


class Sink(NamedTuple):
    output: int
    """-1 if later passes read it."""
    type: int
    shape: tuple[int, int, int]

    @property
    def is_table(self) -> bool:
        return self.shape[0] == UNKNOWN


class Accumulators(NamedTuple):
    """Partial results: a slot of bytes for each result record, and how many values it holds."""

    data: Array
    terms: Array

    @classmethod
    def empty(cls, slots: int, slot_bytes: int) -> "Accumulators":
        return cls(np.empty((slots, slot_bytes), np.uint8), np.zeros(slots, np.int64))

    def views(self, slots: slice = slice(None)) -> tuple[_core.View, _core.View]:
        return _core.view(self.data[slots]), _core.view(self.terms[slots])


@lru_cache(maxsize=64)
def parts_for(request: Request, layout: bytes) -> _core.Parts:
    return _core.parts(*plan_arguments(request, layout, ON_HOST))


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
    def sinks(self) -> list[Sink]:
        count = self.parts.describe_pass(self.index)[-1]
        return [Sink(*self.parts.describe_sink(self.index, sink)) for sink in range(count)]


def cut_out(index: Index, chunk: Array) -> Array:
    """A copy, so that the rest of the chunk need neither travel nor stay."""
    return chunk[index].copy(order="K")


def _join(
    shape: tuple[int, ...], places: list[tuple[Index, Index]], chunks: tuple[Array, ...]
) -> Array:
    pieces = [chunk[taken] for chunk, (taken, _) in zip(chunks, places, strict=True)]
    for piece, (_, place) in zip(pieces, places, strict=True):
        if piece.shape != tuple(along.stop - along.start for along in place):
            raise ValueError("a chunk is smaller than its Dask array declares")
    if len(pieces) == 1:
        return pieces[0]
    tile = np.empty_like(max(pieces, key=lambda piece: piece.size), shape=shape)
    for piece, (_, place) in zip(pieces, places, strict=True):
        tile[place] = piece
    return tile


def run_part(
    work: Pass, part: Box, places: list[tuple[Index, Index]], *chunks: Array
) -> tuple[Array | Accumulators, ...]:
    """Each sink's results or accumulators. `places` has what to take of each chunk, and where it goes."""
    reach = tuple(work.parts.reach(work.index, *axis) for axis in enumerate(part))
    tile = _join(shape_of(reach), places, chunks)
    return _run(work, part, tile, tile.size // SAMPLES_PER_PEAK + 1)


def run_on_table(work: Pass, table: Array) -> tuple[Array | Accumulators, ...]:
    """As `run_part`, for a chunk of a peak table, whose length no graph can know."""
    part = tuple((0, length) for length in table.shape)
    if table.size:
        return _run(work, part, table, 0)
    return (Accumulators.empty(1, work.parts.results(work.index, 0, part)[1]),)


def _run(work: Pass, part: Box, tile: Array, table_rows: int) -> tuple[Array | Accumulators, ...]:
    library = LIBRARIES[type(tile)]
    tile = library.adopt(tile)
    source = library.view(tile)
    _, device_name, _, threads, _ = work.request
    device = device_number(device_name, source.where)
    if device >= 0 and source.where < 0 and not source.is_dense:
        source = library.view(library.copy(tile))

    results: list[Array | Accumulators] = []
    views: list[tuple[_core.View, _core.View | None]] = []
    for index, sink in enumerate(work.sinks):
        box, slot_bytes = work.parts.results(work.index, index, part)
        shape = (table_rows, *sink.shape[1:]) if sink.is_table else shape_of(box)
        if slot_bytes:
            results.append(Accumulators.empty(shape[0], slot_bytes))
            views.append(results[-1].views())
        else:
            results.append(library.empty(tile, source.where, shape, sink.type))
            views.append((library.view(results[-1]), None))

    stream = library.current_stream(source.where) if source.where >= 0 else 0
    peaks = work.parts.run(work.index, part, source, views, device, threads or 1, stream)
    if not work.sinks[0].is_table:
        return tuple(results)
    if peaks > table_rows:
        return _run(work, part, tile, peaks)
    return (library.copy(results[0][:peaks]),)


def merge(
    work: Pass, sink: int, slots: int, places: list[tuple[slice, slice]], *partials: Accumulators
) -> Accumulators:
    """`places` says which slots to take of each partial result, and where they go."""
    merged = Accumulators.empty(slots, partials[0].data.shape[1] if partials else 0)
    for partial, (taken, place) in zip(partials, places, strict=True):
        work.parts.merge(work.index, sink, merged.views(place), partial.views(taken))
    return merged


def finish(work: Pass, sink: int, shape: tuple[int, ...], like: Any, accumulators: Accumulators) -> Array:
    results = np.empty(shape, DTYPES[work.sinks[sink].type])
    work.parts.finish(work.index, sink, accumulators.views(), _core.view(results))
    return results if isinstance(like, np.ndarray) else np.asarray(results, like=like)
