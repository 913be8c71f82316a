"""Runs a pipeline on an array that is in memory. Every call goes through here, so it is lean."""

import sys
import warnings
from collections.abc import Mapping
from functools import lru_cache
from types import FrameType
from typing import Any

from . import _core
from ._libraries import LIBRARIES, Library, stream_handle
from ._request import Request, plan_arguments
from ._types import Array, Output, by_name, read_outputs

FIRST_TABLE_ROWS = 4096


class DataWarning(UserWarning):
    """Part of the input is in no result: records were left over, or values missed every bin."""


class Job:
    """A plan, and what a call needs to know of it."""

    def __init__(self, request: Request, layout: bytes, where: int) -> None:
        self.plan = _core.plan(*plan_arguments(request, layout, where))
        self.outputs = read_outputs(self.plan.output)
        self.tables = [index for index, output in enumerate(self.outputs) if output.columns]
        # A table's shape is a guess, which grows to what the last call needed.
        self.rooms = [
            (output.shape_with(FIRST_TABLE_ROWS) if output.columns else output.shape, output.type)
            for output in self.outputs
        ]
        # To count what misses a histogram on the GPU, the host would have to wait.
        self.counts = where < 0 or "histogram" not in request[0]

    def grow_tables(self, rooms: list[tuple[tuple[int, ...], int]], records: list[int]) -> bool:
        """Whether any table was too small."""
        short = [index for index in self.tables if records[index] > rooms[index][0][0]]
        for index in short:
            output = self.outputs[index]
            self.rooms[index] = output.shape_with(records[index] * 5 // 4), output.type
        return bool(short)


job_for = lru_cache(maxsize=256)(Job)


def run(request: Request, library: Library, x: Array, out: Any, stream: Any) -> Array:
    x = library.adopt(x)
    queue = 0 if stream is None else stream_handle(stream)
    source = library.view(x, queue)
    where = source.where
    job = job_for(request, source.layout, where)
    if out is not None or job.tables or not library.is_ordered:
        return _run_in_general(job, library, x, source, out, stream)

    results, views = [], []
    for shape, element in job.rooms:
        result = library.empty(x, where, shape, element)
        results.append(result)
        views.append(library.view(result))
    _launch(job, library, source, views, stream)
    return by_name(job.outputs, results)


def _launch(
    job: Job, library: Library, source: _core.View, views: list[_core.View], stream: Any
) -> tuple[int, ...]:
    """Runs in the order of the library's current stream, and gives each output's records."""
    gpu = source.where
    current = queue = library.current_stream(gpu) if gpu >= 0 else 0
    if stream is not None:
        queue = stream_handle(stream)
    # The library's allocator knows only its current stream, so a detour leaves it and rejoins it.
    is_detour = gpu >= 0 and queue != current and library.is_ordered
    if is_detour:
        _core.order(gpu, current, queue)
    try:
        counts = job.plan.run(queue, job.counts, source, *views)
    finally:
        if is_detour:
            _core.order(gpu, queue, current)
        elif gpu >= 0 and not library.is_ordered:
            _core.wait(gpu, queue)
    if counts[0] or counts[1]:
        report(counts[0], counts[1])
    return counts[2:]


def report(records_left_over: int, values_outside: int) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    if records_left_over:
        message = f"{records_left_over} records were left over: too few for a group or window"
        warnings.warn(message, DataWarning, stacklevel=level)
    if values_outside:
        warnings.warn("some values fell outside the histogram", DataWarning, stacklevel=level)


def _run_in_general(
    job: Job, library: Library, x: Array, source: _core.View, out: Any, stream: Any
) -> Array:
    """With `out`, with tables of unknown length, or with results that another library adopts."""
    queue = 0 if stream is None else stream_handle(stream)
    wanted = _outs_in_order(job.outputs, out)
    direct = _direct_views(job.outputs, library, source, wanted, queue)
    while True:
        rooms = list(job.rooms)
        results = [
            target if view else library.empty(x, source.where, *room)
            for target, view, room in zip(wanted, direct, rooms, strict=True)
        ]
        views = [view or _view(y) for view, y in zip(direct, results, strict=True)]
        records = list(_launch(job, library, source, views, stream))
        if not job.grow_tables(rooms, records):
            break

    for index, target in enumerate(wanted):
        result: Array = results[index]
        if index in job.tables:
            result = result[: records[index]]
            if 2 * records[index] < rooms[index][0][0]:
                result = library.copy(result)
        if target is None:
            results[index] = library.deliver(x, result)
        elif not direct[index]:
            target[...] = library.deliver(x, result)
            results[index] = target
    return by_name(job.outputs, results)


def _view(array: Array, stream: int = 0) -> _core.View:
    return LIBRARIES[type(array)].view(array, stream)


def _outs_in_order(outputs: tuple[Output, ...], out: Any) -> list[Array | None]:
    if out is None or not (outputs[0].name or isinstance(out, Mapping)):
        return [out] * len(outputs)
    names = [output.name for output in outputs]
    if not outputs[0].name:
        raise TypeError("the pipeline has no branches, so out= takes one array")
    if not isinstance(out, Mapping) or not out.keys() <= set(names):
        raise TypeError(f"out= takes a dict with any of the keys {', '.join(names)}")
    return [out.get(name) for name in names]


def _direct_views(
    outputs: tuple[Output, ...],
    library: Library,
    source: _core.View,
    wanted: list[Array | None],
    stream: int,
) -> list[_core.View | None]:
    """The view of each `out` that the run can write itself; the others are filled afterwards."""
    views: list[_core.View | None] = []
    for output, target in zip(outputs, wanted, strict=True):
        if target is None:
            views.append(None)
            continue
        if output.columns:
            raise ValueError("out= cannot take a peak table, whose length is not known beforehand")
        view = writable_view(target, output, stream)
        if view.shape != output.shape:
            raise ValueError(f"out has the shape {view.shape}, but the result has {output.shape}")
        is_foreign = source.where >= 0 and type(LIBRARIES[type(target)]) is not type(library)
        if is_foreign or max(view.where, -1) != max(source.where, -1):
            raise ValueError("out must be the same kind of array as the input, on its device")
        overlaps = any(other and view.may_overlap(other) for other in (source, *views))
        views.append(view if view.takes_results and not overlaps else None)
    return views


def writable_view(target: Array, output: Output, stream: int) -> _core.View:
    library = LIBRARIES[type(target)]
    if not hasattr(target, "__dlpack__") or not library.is_mutable(target):
        raise TypeError(f"out= cannot write to this {type(target).__name__}")
    view = library.view(target, stream)
    if not view.is_writable:
        raise ValueError("out is read-only")
    if view.type != output.type:
        raise TypeError(f"out has the type {target.dtype}, but the result has {output.dtype}")
    return view
