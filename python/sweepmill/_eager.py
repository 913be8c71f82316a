"""Runs a pipeline on an array that is in memory. Every call goes through here, so it is lean."""

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeAlias

from . import _core
from ._cache import PlanCache, entry_bytes
from ._libraries import LIBRARIES, Library, Room, stream_handle
from ._missing import renew_mask
from ._request import DECLARED, READING, Request, plan_arguments
from ._types import Array, Output, by_name, read_outputs

FIRST_TABLE_ROWS = 4096


class DataWarning(UserWarning):
    """Part of the input is in no result: records were left over, or values missed every bin."""


class Job:
    """A plan, and what a call needs to know of it."""

    def __init__(self, request: Request, layout: bytes, where: int) -> None:
        self.plan = _core.plan(*plan_arguments(request, layout, where))
        self.layout, self.where, self.reading = layout, where, request[READING]
        self.declared = request[DECLARED]
        self.size, self.last_use = entry_bytes(request, self.plan.size()), 0
        self.outputs = read_outputs(self.plan.output)
        self.tables = [index for index, output in enumerate(self.outputs) if output.columns]
        self.has_one_array = not self.tables and not self.outputs[0].name
        # A table's shape is a guess, which grows to what the last call needed.
        self.rooms = [
            (output.shape_with(FIRST_TABLE_ROWS) if output.columns else output.shape, output.type)
            for output in self.outputs
        ]
        # To count what misses a histogram on the GPU, the host would have to wait.
        self.counts = where < 0 or "histogram" not in request[0]

    def make_room(self, records: tuple[int, ...]) -> None:
        for index in self.tables:
            output = self.outputs[index]
            rows = max(records[index] * 5 // 4, FIRST_TABLE_ROWS)
            self.rooms[index] = output.shape_with(rows), output.type


JobFinder: TypeAlias = Callable[[Request, bytes, int], Job]
job_for: JobFinder = PlanCache(Job).get


def run(
    request: Request, library: Library, x: Array, out: Any, stream: Any, find_job: JobFinder
) -> Array:
    x = library.adopt(x)
    queue = None if stream is None else stream_handle(stream)
    source = library.view(x, queue or 0)
    job = find_job(request, source.layout, source.where)
    is_plain = library.is_ordered and job.has_one_array
    if is_plain and out is None:
        shape, element = job.rooms[0]
        result = library.empty(x, source.where, shape, element)
        _launch(job, library, queue, source, [library.room(result)])
        return result
    if is_plain and not isinstance(out, dict):
        view = _direct_view(out, job.outputs[0], library, [source], queue)
        if view:
            _launch(job, library, queue, source, [view])
            renew_mask(out, job.outputs[0])
            return out
    targets = _outs_in_order(job.outputs, out)
    return by_name(job.outputs, _run_in_general(job, library, queue, x, source, targets))


def _launch(
    job: Job, library: Library, queue: int | None, source: _core.View, rooms: list[Room]
) -> tuple[int, ...]:
    """Runs in the order of the library's current stream, and gives each output's records."""
    gpu = source.where
    current = library.current_stream(gpu) if gpu >= 0 else 0
    if queue is None:
        queue = current
    # The library's allocator knows only its current stream, so a detour leaves it and rejoins it.
    is_detour = queue != current and gpu >= 0 and library.is_ordered
    if is_detour:
        _core.order(gpu, current, queue)
    try:
        counts = job.plan.run(queue, job.counts, source, rooms)
    finally:
        if is_detour:
            _core.order(gpu, queue, current)
        elif gpu >= 0 and not library.is_ordered:
            _core.wait(gpu, queue)
    if counts[0] or counts[1]:
        warn(counts[0], counts[1])
    return counts[2:]


def warn(records_left_over: int, values_outside: int) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    if records_left_over:
        records = "record was" if records_left_over == 1 else "records were"
        message = f"{records_left_over} {records} left over: too few for a group or window"
        warnings.warn(message, DataWarning, stacklevel=level)
    if values_outside:
        warnings.warn("some values fell outside the histogram", DataWarning, stacklevel=level)


def _run_in_general(
    job: Job,
    library: Library,
    queue: int | None,
    x: Array,
    source: _core.View,
    targets: list[Array],
) -> list[Array]:
    """With branches, tables of unknown length, or results that are handed over afterwards."""
    results, views = list(targets), [source]
    rooms = list(job.rooms)
    for index, target in enumerate(targets):
        view = None
        if target is not None:
            view = _direct_view(target, job.outputs[index], library, views, queue)
        if view is None:
            result = results[index] = library.empty(x, source.where, *rooms[index])
            view = LIBRARIES[type(result)].view(result)
        views.append(view)

    records = _launch(job, library, queue, source, [*views[1:]])
    for index in job.tables:
        needed, room = records[index], rooms[index][0][0]
        if needed > room:
            job.make_room(records)
            return _run_in_general(job, library, queue, x, source, targets)
        table = results[index][:needed]
        results[index] = library.copy(table) if 2 * needed < room else table

    for index, target in enumerate(targets):
        if target is None:
            results[index] = library.deliver(x, results[index])
        elif results[index] is not target:
            target[...] = library.deliver(x, results[index])
            results[index] = target
        renew_mask(target, job.outputs[index])
    return results


def _outs_in_order(outputs: tuple[Output, ...], out: Any) -> list[Array]:
    """None stands for an output that the caller gave no array for."""
    if out is None or not (outputs[0].name or isinstance(out, dict)):
        return [out] * len(outputs)
    names = [output.name for output in outputs]
    if not outputs[0].name:
        raise TypeError("the pipeline has no branches, so out= takes one array")
    if not isinstance(out, dict) or not out.keys() <= set(names):
        raise TypeError(f"out= takes a dict with any of the keys {', '.join(names)}")
    return [out.get(name) for name in names]


def _direct_view(
    target: Array, output: Output, library: Library, in_use: list[_core.View], queue: int | None
) -> _core.View | None:
    """None if the run cannot write an `out` itself. The input is the first view in use."""
    if output.columns:
        raise ValueError("out= cannot take a peak table, whose length is not known beforehand")
    view = writable_view(target, output, queue or 0)
    if view.shape != output.shape:
        raise ValueError(f"out has the shape {view.shape}, but the result has {output.shape}")
    gpu = in_use[0].where
    if (view.where >= 0 or gpu >= 0) and (
        view.where != gpu or type(LIBRARIES[type(target)]) is not type(library)
    ):
        raise ValueError("out must be the same kind of array as the input, on its device")
    return view if view.takes_results and not any(map(view.may_overlap, in_use)) else None


def writable_view(target: Array, output: Output, stream: int) -> _core.View:
    library = LIBRARIES[type(target)]
    if not hasattr(target, "__dlpack__") or not library.is_mutable(target):
        raise TypeError(f"out= cannot write to this {type(target).__name__}")
    view = library.view(target, stream)
    if not view.is_writable:
        raise ValueError("out is read-only")
    if view.is_copy and not hasattr(target, "__setitem__"):
        raise TypeError(f"out= cannot write to this {type(target).__name__}, which exports a copy")
    if view.type != output.type:
        raise TypeError(f"out has the type {target.dtype}, but the result has {output.dtype}")
    return view
