"""Builds the Dask graph of a pipeline: a task for each part of each pass, and trees of merges.

The planner says where a pass can be cut, what each part reads and which results it bears on.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise, product
from operator import itemgetter
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from . import _tasks
from ._eager import warn
from ._request import Request
from ._tasks import Box, Index, Pass, Range, Sink, shape_of
from ._types import (
    AXES,
    DTYPES,
    UNKNOWN,
    Array,
    axes_of,
    by_name,
    dense_layout,
    listed,
    read_outputs,
)

Key: TypeAlias = tuple[Any, ...]
Layer: TypeAlias = dict[Key, Any]

INPUT = -1
MERGED_AT_ONCE = 8
EVERYTHING = slice(None)


def run(request: Request, x: Array) -> Array:
    if any(math.isnan(length) for length in x.shape):
        raise ValueError(
            "the array's chunk sizes are unknown; call its compute_chunk_sizes() first"
        )
    layout = dense_layout(x.dtype, x.shape)
    parts = _tasks.parts_for(request, layout)
    outputs = read_outputs(parts.output)
    token = tokenize(request, x)

    present = axes_of(x.ndim)
    sources = {(INPUT, 0): x[tuple(EVERYTHING if axis in present else None for axis in AXES)]}
    results = [None] * len(outputs)
    passes = list(listed(parts.describe_pass))
    warn(max(left_over for *_, left_over, _ in passes), 0)
    for index, (origin, is_transposed, totals, least, *_) in enumerate(passes):
        source = sources[origin].transpose() if is_transposed else sources[origin]
        work = Pass(request, layout, index)
        graph = PassGraph(work, source, f"{index}-{token}", totals, least)
        for number, sink in enumerate(work.sinks):
            array = sources[index, number] = graph.array_of(number, sink)
            if sink.output >= 0:
                kept = outputs[sink.output].axes
                results[sink.output] = array[tuple(EVERYTHING if a in kept else 0 for a in AXES)]
    return by_name(outputs, results)


def _ranges(cuts: Iterable[int], total: int, least: int) -> list[Range]:
    """Cuts an axis wherever that leaves nothing shorter than `least`."""
    kept = [0]
    for cut in sorted(cuts):
        if cut - kept[-1] >= least and total - cut >= least:
            kept.append(cut)
    return list(pairwise([*kept, total])) if total else []


def _overlaps(edges: list[int], wanted: Range) -> Iterator[tuple[int, slice, slice]]:
    """Each chunk that a range meets, what it takes of that, and where that lies in the range."""
    first, stop = wanted
    for chunk in range(
        max(bisect_right(edges, first) - 1, 0), min(bisect_left(edges, stop), len(edges) - 1)
    ):
        start = edges[chunk]
        low, high = max(first, start), min(stop, edges[chunk + 1])
        if low < high:
            yield chunk, slice(low - start, high - start), slice(low - first, high - first)


class PassGraph:
    """The tasks of one pass. Its sinks share them, and so share one read of the source."""

    def __init__(
        self, work: Pass, source: Array, token: str, totals: tuple[int, ...], least: tuple[int, ...]
    ) -> None:
        self.work, self.source, self.token = work, source, token
        self.name = f"sweepmill-{token}"
        self.layer: Layer = {}
        self.boxes: dict[tuple[int, ...], Box] = {}
        if totals[0] == UNKNOWN:
            self._add_table_parts()
        else:
            self._add_parts(totals, least)
        self.graph = HighLevelGraph.from_collections(
            self.name, self.layer, [source] * bool(self.layer)
        )

    def _add_table_parts(self) -> None:
        for chunk in range(self.source.numblocks[0]):
            task = partial(_tasks.run_on_table, self.work)
            self.layer[self.name, chunk, 0, 0] = task, (self.source.name, chunk, 0, 0)
            self.boxes[chunk, 0, 0] = tuple((0, length) for length in (1, *self.source.shape[1:]))

    def _add_parts(self, totals: tuple[int, ...], least: tuple[int, ...]) -> None:
        edges = [[0, *accumulate(lengths)] for lengths in self.source.chunks]
        ranges = self._cut(edges, totals, least)
        pieces = [
            [list(_overlaps(edges[axis], self._reach(axis, one))) for one in ranges[axis]]
            for axis in range(3)
        ]
        for at in product(*(range(len(along)) for along in ranges)):
            box = self.boxes[at] = tuple(ranges[axis][i] for axis, i in enumerate(at))
            keys, places = [], []
            for piece in product(*(pieces[axis][i] for axis, i in enumerate(at))):
                chunk, taken, place = zip(*piece, strict=True)
                key, taken = self._piece(chunk, taken)
                keys.append(key)
                places.append((taken, place))
            self.layer[self.name, *at] = partial(_tasks.run_part, self.work, box, places), *keys

    def _reach(self, axis: int, along: Range) -> Range:
        return self.work.parts.reach(self.work.index, axis, along)

    def _cut(
        self, edges: list[list[int]], totals: tuple[int, ...], least: tuple[int, ...]
    ) -> list[list[Range]]:
        """Parts follow the source's chunks, and are divided where that makes them too large."""
        follow = partial(self.work.parts.cut, self.work.index)
        ranges = [
            _ranges((follow(axis, edge) for edge in edges[axis]), totals[axis], least[axis])
            for axis in range(3)
        ]
        if not all(ranges):
            return ranges
        size = self.source.dtype.itemsize
        usual = max(
            math.prod(self.source.chunksize) * size,
            parse_bytes(dask.config.get("array.chunk-size")),
        )
        for axis in (0, 2, 1):
            read = (
                max(shape_of(tuple(self._reach(a, one) for one in ranges[a]))) for a in range(3)
            )
            made = (max(shape_of(tuple(along))) for along in ranges)
            excess = max(math.prod(read), math.prod(made)) * size // usual
            if excess >= 2:
                step = max(max(shape_of(tuple(ranges[axis]))) // excess, least[axis])
                cuts = (cut for first, stop in ranges[axis] for cut in range(first, stop, step))
                ranges[axis] = _ranges(cuts, totals[axis], least[axis])
        return ranges

    def _piece(self, chunk: tuple[int, ...], taken: Index) -> tuple[Key, Index]:
        """What a part depends on for a piece of a chunk. A small piece is cut out where it lies."""
        whole = math.prod(lengths[i] for lengths, i in zip(self.source.chunks, chunk, strict=True))
        if 2 * math.prod(along.stop - along.start for along in taken) > whole:
            return (self.source.name, *chunk), taken
        bounds = (bound for along in taken for bound in (along.start, along.stop))
        key = (f"sweepmill_overlap-{self.token}", *chunk, *bounds)
        self.layer[key] = partial(_tasks.cut_out, taken), (self.source.name, *chunk)
        return key, ()

    def array_of(self, number: int, sink: Sink) -> Array:
        """The results of a sink."""
        name = f"sweepmill_result-{number}-{self.token}"
        meta = np.empty_like(self.source._meta, DTYPES[sink.type], shape=(0, 0, 0))
        results = {
            at: self.work.parts.results(self.work.index, number, box)
            for at, box in self.boxes.items()
        }
        boxes = {at: box for at, (box, _) in results.items()}
        layer: Layer = {}
        if not results:
            shape = (max(sink.shape[0], 0), *sink.shape[1:])
            ranges = [[(0, length)] for length in shape]
            nothing = _tasks.Accumulators.empty(shape[0], 0)
            layer[name, 0, 0, 0] = (
                partial(_tasks.finish, self.work, number, shape, meta, nothing),
            )
        else:
            ranges = [sorted({box[axis] for box in boxes.values()}) for axis in range(3)]
            if any(slot_bytes for _, slot_bytes in results.values()):
                ranges[0] = self._merge(layer, name, number, sink, boxes, ranges, meta)
            else:
                layer.update({(name, *at): (itemgetter(number), (self.name, *at)) for at in boxes})

        chunks: list[tuple[float, ...]] = [shape_of(tuple(along)) for along in ranges]
        if sink.is_table:
            chunks[0] = (math.nan,) * len(chunks[0])
        layers = {**self.graph.layers, name: layer}
        graph = HighLevelGraph(layers, {**self.graph.dependencies, name: {self.name}})
        return da.Array(graph, name, tuple(chunks), meta=meta)

    def _merge(
        self,
        layer: Layer,
        name: str,
        number: int,
        sink: Sink,
        boxes: dict[tuple[int, ...], Box],
        ranges: list[list[Range]],
        meta: Array,
    ) -> list[Range]:
        """Adds a tree for each chunk of the result, and gives the chunks' records."""
        total = sink.shape[0]
        records = _ranges((first for first, _ in ranges[0]), total, max(shape_of(tuple(ranges[0]))))
        edges = [0, *(stop for _, stop in records)]
        channels, samples = ({one: i for i, one in enumerate(along)} for along in ranges[1:])
        leaves = defaultdict(list)
        for at, ((first, stop), channel_range, sample_range) in boxes.items():
            key = (f"sweepmill_accumulators-{number}-{self.token}", *at)
            layer[key] = itemgetter(number), (self.name, *at)
            for turn in (0, total):  # the slots of a cycle wrap round
                for chunk, place, taken in _overlaps(edges, (first - turn, stop - turn)):
                    leaves[chunk, channels[channel_range], samples[sample_range]].append(
                        (key, (taken, place))
                    )

        for at in product(range(len(records)), channels.values(), samples.values()):
            shape = shape_of((records[at[0]], ranges[1][at[1]], ranges[2][at[2]]))
            merge = partial(_tasks.merge, self.work, number, shape[0])
            root = _add_tree(
                layer, (f"sweepmill_merge-{number}-{self.token}", *at), merge, leaves[at]
            )
            layer[name, *at] = partial(_tasks.finish, self.work, number, shape, meta), root
        return records


def _add_tree(
    layer: Layer, stem: Key, merge: Any, nodes: list[tuple[Key, tuple[slice, slice]]]
) -> Key:
    """Merges neighbours, level by level, and gives the root."""
    level = 0
    while level == 0 or len(nodes) > 1:
        groups = [
            nodes[i : i + MERGED_AT_ONCE] for i in range(0, max(len(nodes), 1), MERGED_AT_ONCE)
        ]
        nodes = [((*stem, level, i), (EVERYTHING, EVERYTHING)) for i in range(len(groups))]
        for (key, _), group in zip(nodes, groups, strict=True):
            layer[key] = partial(merge, [place for _, place in group]), *(leaf for leaf, _ in group)
        level += 1
    return nodes[0][0]
