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

from . import _bursts, _carries, _tasks
from ._eager import warn
from ._missing import with_mask
from ._request import Request
from ._tasks import Box, Division, Index, Pass, Places, Range, Sink, shape_of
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

INPUT = 0
"""The source that is the pipeline's input."""
MERGED_AT_ONCE = 8
EVERYTHING = slice(None)


def run(request: Request, x: Array, gives_masks: bool) -> Array:
    if any(math.isnan(length) for length in x.shape):
        raise ValueError(
            "the array's chunk sizes are unknown; call its compute_chunk_sizes() first"
        )
    layout = dense_layout(x.dtype, x.shape)
    parts = _tasks.parts_for(request, layout)
    outputs = read_outputs(parts.output)
    token = tokenize(request, x)

    present = axes_of(x.ndim)
    sources = {INPUT: x[tuple(EVERYTHING if axis in present else None for axis in AXES)]}
    if parts.is_split(-1):  # one record, which some stages would otherwise need whole
        sources[INPUT] = sources[INPUT].transpose()
    results: list[Array] = [None] * len(outputs)
    divisions = [Division(*one) for one in listed(parts.describe_pass)]
    warn(max(division.records_left_over for division in divisions), 0)
    for index, division in enumerate(divisions):
        work = Pass(request, layout, index)
        inputs = [
            sources[source].transpose() if is_transposed else sources[source]
            for source, is_transposed in work.inputs
        ]
        graph = PassGraph(work, inputs, f"{index}-{token}", division)
        for number, sink in enumerate(work.sinks):
            array = graph.array_of(number, sink)
            if sink.output < 0:
                sources[sink.source] = array
            else:
                kept = outputs[sink.output].axes
                array = array[tuple(EVERYTHING if axis in kept else 0 for axis in AXES)]
                results[sink.output] = array.transpose() if parts.is_split(sink.output) else array
    if gives_masks:
        results = [
            result.map_blocks(with_mask, output.nodata, meta=np.ma.MaskedArray(result._meta))
            for result, output in zip(results, outputs, strict=True)
        ]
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


def _edges(array: Array, axis: int) -> list[int]:
    return [0, *accumulate(array.chunks[axis])]


def _longest(ranges: Iterable[Range]) -> int:
    return max(stop - first for first, stop in ranges)


class PassGraph:
    """The tasks of one pass. Its sinks share them, and so share one read of the inputs."""

    def __init__(self, work: Pass, inputs: list[Array], token: str, division: Division) -> None:
        self.work, self.inputs, self.token = work, inputs, token
        self.name = f"sweepmill-{token}"
        self.layer: Layer = {}
        self.boxes: dict[tuple[int, ...], Box] = {}
        if division.totals[0] == UNKNOWN:
            self._add_table_parts(inputs[0])
        else:
            self._add_parts(self._cut(division))
            _bursts.chain(work, self.layer, [(self.name, *at) for at in self.boxes])
            _carries.chain(work, self.layer, self.name, self.boxes)
        self.graph = HighLevelGraph.from_collections(
            self.name, self.layer, inputs if self.layer else []
        )

    def _add_table_parts(self, table: Array) -> None:
        for chunk in range(table.numblocks[0]):
            task = partial(_tasks.run_on_table, self.work)
            self.layer[self.name, chunk, 0, 0] = task, (table.name, chunk, 0, 0)
            self.boxes[chunk, 0, 0] = tuple((0, length) for length in (1, *table.shape[1:]))

    def _add_parts(self, ranges: list[list[Range]]) -> None:
        overlaps = [
            [self._chunks_met(number, axis, ranges[axis]) for axis in range(3)]
            for number in range(len(self.inputs))
        ]
        for at in product(*(range(len(along)) for along in ranges)):
            box = self.boxes[at] = tuple(ranges[axis][i] for axis, i in enumerate(at))
            keys = []
            places: list[Places] = [[] for _ in self.inputs]
            for number, met in enumerate(overlaps):
                for piece in product(*(met[axis][i] for axis, i in enumerate(at))):
                    chunk, taken, place = zip(*piece, strict=True)
                    key, taken = self._piece(number, chunk, taken)
                    keys.append(key)
                    places[number].append((taken, place))
            self.layer[self.name, *at] = partial(_tasks.run_part, self.work, box, places), *keys

    def _reaches(self, number: int, axis: int, ranges: list[Range]) -> list[Range]:
        """What each range reads of an input."""
        reach = partial(self.work.parts.reach, self.work.index, number, axis)
        return [reach(one) for one in ranges]

    def _chunks_met(
        self, number: int, axis: int, ranges: list[Range]
    ) -> list[list[tuple[int, slice, slice]]]:
        edges = _edges(self.inputs[number], axis)
        return [list(_overlaps(edges, reach)) for reach in self._reaches(number, axis, ranges)]

    def _cut(self, division: Division) -> list[list[Range]]:
        """Parts follow the inputs' chunks, and are divided where that makes them too large."""
        totals, least, guides, _ = division
        ranges = []
        for axis, guide in enumerate(guides):
            follow = partial(self.work.parts.cut, self.work.index, axis)
            cuts = map(follow, _edges(self.inputs[guide], axis))
            ranges.append(_ranges(cuts, totals[axis], least[axis]))
        if not all(ranges):
            return [[], [], []]
        usual = max(
            *(math.prod(array.chunksize) * array.dtype.itemsize for array in self.inputs),
            parse_bytes(dask.config.get("array.chunk-size")),
        )
        for axis in (0, 2, 1):
            excess = self._largest_tile_bytes(ranges) // usual
            if excess >= 2:
                step = max(_longest(ranges[axis]) // excess, least[axis])
                finer = (cut for first, stop in ranges[axis] for cut in range(first, stop, step))
                ranges[axis] = _ranges(finer, totals[axis], least[axis])
        return ranges

    def _largest_tile_bytes(self, ranges: list[list[Range]]) -> int:
        """Of what a part reads of an input, or of its rows in the main input's type."""
        made = math.prod(map(_longest, ranges))
        sizes = []
        for number, array in enumerate(self.inputs):
            read = math.prod(_longest(self._reaches(number, *along)) for along in enumerate(ranges))
            sizes.append(read * int(array.dtype.itemsize))
        return max(*sizes, made * int(self.inputs[0].dtype.itemsize))

    def _piece(self, number: int, chunk: tuple[int, ...], taken: Index) -> tuple[Key, Index]:
        """What a part depends on for a piece of a chunk. A small piece is cut out where it lies."""
        array = self.inputs[number]
        whole = math.prod(lengths[i] for lengths, i in zip(array.chunks, chunk, strict=True))
        if 2 * math.prod(along.stop - along.start for along in taken) > whole:
            return (array.name, *chunk), taken
        bounds = (bound for along in taken for bound in (along.start, along.stop))
        key = (f"sweepmill_overlap-{self.token}", number, *chunk, *bounds)
        self.layer[key] = partial(_tasks.cut_out, taken), (array.name, *chunk)
        return key, ()

    def array_of(self, number: int, sink: Sink) -> Array:
        """The results of a sink."""
        name = f"sweepmill_result-{number}-{self.token}"
        meta = np.empty_like(self.inputs[0]._meta, DTYPES[sink.type], shape=(0, 0, 0))
        results = {
            at: self.work.parts.results(self.work.index, number, box)
            for at, box in self.boxes.items()
        }
        boxes = {at: box for at, (box, _) in results.items()}
        layer: Layer = {}
        if not results:
            shape = (max(sink.shape[0], 0), *sink.shape[1:])
            ranges = [[(0, length)] for length in shape]
            nothing = _tasks.Accumulators.empty(shape[0] // sink.slot_records, 0)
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
            chunks[0] = (math.nan,) * max(len(boxes), 1)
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
        total = sink.shape[0] // sink.slot_records
        slots = _ranges((first for first, _ in ranges[0]), total, _longest(ranges[0]))
        records = [(first * sink.slot_records, stop * sink.slot_records) for first, stop in slots]
        edges = [0, *(stop for _, stop in slots)]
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
            merge = partial(_tasks.merge, self.work, number, shape[0] // sink.slot_records)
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
