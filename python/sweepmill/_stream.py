"""Streams: an input of any length, in fixed memory."""

import atexit
import math
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._attributes import check_pushed, has_attributes
from ._eager import writable_view
from ._libraries import ARRAY_LIKE, LIBRARIES, ON_HOST, ON_PINNED_HOST, is_masked, stream_handle
from ._missing import Nodata, filled, reading_of, renew_mask
from ._request import bind, device_number, plan_arguments
from ._rulers import Ruler, Steps, declare
from ._types import (
    DTYPES,
    RECORDS,
    UNKNOWN,
    Array,
    Output,
    read_outputs,
    type_name,
)
from ._widening import name_of_type, read_as, widened, widened_reading, widening_type

Event = Literal["room", "lending", "results", "free", "idle", "stalled"]
ROOM, LENDING, RESULTS, FREE, IDLE, STALLED = 1, 2, 4, 8, 16, 32
EVENTS = {
    "room": ROOM,
    "lending": LENDING,
    "results": RESULTS,
    "free": FREE,
    "idle": IDLE,
    "stalled": STALLED,
}

SLICE_SECONDS = 0.05
"""A long wait is cut into these, so that Ctrl-C and `close` can end it."""
PATIENCE_SECONDS = 2.0
"""How long a stalled wait gives another thread to start reading."""
BATCH_BYTES = 1 << 22
FAILURES = (ValueError, RuntimeError, MemoryError)
"""What a stream whose work has failed raises."""

T = TypeVar("T")
Held: TypeAlias = deque[tuple[Array, object]]
"""Each pushed buffer, oldest first, with what keeps the memory that the library reads alive."""
Undelivered: TypeAlias = tuple[Array, bool, list[int]]
"""A batch that an exception kept from the caller: its array, whether we made that, and the
library's report of its records, first index, terms and end."""


class Batch(NamedTuple):
    """Consecutive results of one output."""

    name: str
    """The output's name, or "" if the pipeline has no branches."""
    values: Array
    first: int
    """The index of the first result record, which jumps after a gap."""
    terms: int
    """How many input records each result record holds."""


class Snapshot(NamedTuple):
    """The result so far of a running output."""

    values: Array
    terms: NDArray[np.int64]
    """How many input records each result record holds."""


class Counters(NamedTuple):
    """What has become of a stream's input."""

    buffers_pushed: int
    buffers_released: int
    """Buffers are released in the order pushed."""
    records_in: int
    records_lost: int
    records_left_over: int
    """At the end: too few for a last group, or for any window."""
    bytes_left_over: int
    """Of a record that was cut short, at the end or at a gap."""
    values_outside: int
    """Of any histogram's range."""
    longest_hold: float
    """Seconds from a push to its release."""


class Stream:
    """Runs a pipeline on buffers as they arrive, in the background and in fixed memory.

    One thread may push while others read. Use it in a ``with`` block::

        with Stream("accumulate(2)", dtype="i16", samples=45000) as stream:
            for buffer in buffers:
                stream.push(buffer)
                for batch in stream.results(): ...
            stream.finish()
            for batch in stream.results(): ...

    Args:
        pipeline: The stages, as text.
        dtype: A NumPy dtype, or a name of Sweepmill's such as ``"i16be"``, ``"ci8"`` or ``"i12p"``.
        samples: The samples in each channel of a record.
        channels: The number of channels, if there is a channel axis.
        planar: Channels follow each other in a record; otherwise they alternate.
        header: The bytes before each record.
        footer: The bytes after each record.
        channel_stride: For a card whose buffers hold all of one channel's records first: the
            bytes of one channel's share of a buffer.
        records: The most records that will come. Only `resize` and `transpose` need it.
        place: Where the pushed buffers will lie, which is where ``device="auto"`` works.
        chunk: The records in a block.
        nodata: The value that marks missing ones, which may be NaN. A masked buffer needs one.
        codes: Takes buffers whose attributes say that they are packed, as they are stored.
        queue_depth: The most buffers that are held at once.
        lent_buffers: How many buffers `borrow` has to lend.
        stream: The CUDA stream on which GPU buffers are pushed and read.
        released: Called with each pushed buffer once it is free, on a thread of the library's.

    The other arguments are those of `run`.
    """

    def __init__(
        self,
        pipeline: str,
        *,
        dtype: str | DTypeLike,
        samples: int,
        channels: int | None = None,
        planar: bool = False,
        header: int = 0,
        footer: int = 0,
        channel_stride: int | None = None,
        records: int | None = None,
        device: str = "auto",
        place: Literal["host", "pinned", "device"] = "host",
        memory: int | str | None = None,
        threads: int | None = None,
        chunk: int | None = None,
        arrays: Mapping[str, Array] | None = None,
        steps: Steps | None = None,
        nodata: Nodata = None,
        codes: bool = False,
        queue_depth: int | None = None,
        lent_buffers: int = 0,
        stream: Any = None,
        released: Callable[[Array], object] | None = None,
    ) -> None:
        self._widens = widening_type(dtype)
        if self._widens is not None:
            if header or footer or channel_stride or lent_buffers:
                raise ValueError(
                    f"a stream of {self._widens} takes only arrays, so it has no header, footer, "
                    "channel_stride or lent_buffers"
                )
            dtype = read_as(self._widens)
        self._element = _core.parse_type(type_name(dtype))
        layout = _core.framed_layout(
            self._element,
            (UNKNOWN if records is None else records, channels or 0, samples),
            (planar, header, footer, channel_stride or 0),
        )
        self._record_shape: tuple[int, ...] = ()
        if not (header or footer or channel_stride):
            self._record_shape = _record_shape(channels, samples, planar)
        places = {
            "host": ON_HOST,
            "pinned": ON_PINNED_HOST,
            "device": max(device_number(device, ON_HOST), 0),
        }
        reading = self._input_reading = widened_reading(reading_of(nodata, codes), self._widens)
        request = (
            pipeline,
            device,
            memory,
            threads,
            reading,
            declare(steps),
            bind(arrays, reading),
        )
        plan = _core.plan(
            *plan_arguments(request, layout, _choose(places, place, "place"), chunk or 0)
        )

        self._plan = plan
        self._outputs = read_outputs(plan.output)
        self._has_ended = [False] * len(self._outputs)
        self._undelivered: list[Undelivered | None] = [None] * len(self._outputs)
        # The library lets one thread at a time read an output.
        self._reading = [threading.RLock() for _ in self._outputs]
        self._lends = lent_buffers > 0
        self._cuda_stream = 0 if stream is None else stream_handle(stream)
        self._process = os.getpid()
        self._readers: set[int] = set()
        self._pushing = threading.Lock()
        self._reports_release = released is not None
        # Only the extension keeps these, so they go just when the library is done with them.
        held: Held = deque()
        on_release = None if released is None else partial(_release_oldest, held, released)
        self._stream = plan.open(
            queue_depth or 0, lent_buffers, self._cuda_stream, held, on_release
        )
        _open_streams.add(self)

    @property
    def names(self) -> tuple[str, ...]:
        """The outputs' names; just "" if the pipeline has no branches."""
        return tuple(output.name for output in self._outputs)

    @property
    def counters(self) -> Counters:
        """What has become of the input so far. After `close`, how it ended."""
        return Counters(*self._open().counters())

    def nodata(self, name: str | None = None) -> float | None:
        """What marks a missing value in an output: NaN, a code, or None if it has none."""
        return self._output(name)[1].nodata

    def axes(self, name: str | None = None) -> dict[str, Ruler]:
        """A `Ruler` for each axis of an output, by the axis's name and in order.

        A batch's records lie at ``ruler.at(batch.first + np.arange(len(batch.values)))``.
        """
        return self._output(name)[1].axes_by_name()

    def explain(self) -> str:
        """Shapes, types, passes, the device and why, and memory."""
        return self._plan.explain()

    def push(self, buffer: Array, timeout: float | None = None) -> None:
        """Queues the next part of the input, which may end anywhere, even within a sample.

        `buffer` is bytes, or an array of the stream's type, on the host or the GPU. It is not
        copied, so it must stay as it is until it is released.

        Raises:
            TimeoutError: The queue had no room within `timeout` seconds. Nothing was taken.
        """
        view, memory = self._view_to_push(buffer)
        self._follow_producer(buffer, view)
        with self._pushing:  # `held` must keep the order of the library's queue
            pushed, released = self._open().counters()[:2]
            while not self._reports_release and len(self._open().held) > pushed - released:
                self._open().held.popleft()
            entry = (buffer, memory)
            try:
                self._open().held.append(entry)
                self._block(lambda left: self._open().push(view, left), timeout, "no room came")
            except BaseException:
                if self.counters.buffers_pushed == pushed:
                    self._withdraw(entry)
                raise

    def borrow(self, timeout: float | None = None) -> NDArray[np.uint8]:
        """Lends bytes for whole records, pinned on a GPU. A push of any part gives them back.

        Raises:
            TimeoutError: No buffer came free within `timeout` seconds.
        """
        lent = self._block(lambda seconds: self._open().borrow(seconds), timeout, "no buffer came")
        return np.frombuffer(lent, np.uint8)

    def gap(self, records: int) -> None:
        """Declares that the next `records` records were lost."""
        self._open().gap(records)

    def finish(self) -> None:
        """Declares the end of the input. `results` then gives all that remain."""
        self._open().finish()

    def results(self) -> Iterator[Batch]:
        """The results of every output, until the next `push` and `borrow` would not wait.

        After `finish`, until the end. A loop that is left early leaves the rest for the next. If
        the work has failed, the error comes after all the results from before it.
        """
        try:
            while not self.has_ended():
                has_read = False
                for index, output in enumerate(self._outputs):
                    if not self._has_ended[index] and (batch := self.read(output.name)):
                        has_read = True
                        yield batch
                if not has_read and not self._await_results():
                    return
        except FAILURES:
            for name in self.names:
                with suppress(*FAILURES):
                    while batch := self.read(name):
                        yield batch
            raise

    def read(self, name: str | None = None, *, out: Array | None = None) -> Batch | None:
        """The results of one output that are ready, or None. It does not wait.

        They come in a new NumPy array, or in the first records of `out`, which may be on the GPU.
        If an exception such as Ctrl-C ends a read, the next one gives its batch.
        """
        index, output = self._output(name)
        self._readers.add(threading.get_ident())
        # Python raises Ctrl-C only at a call or in a loop. So there is none between taking a batch
        # and `try`, nor in `except`, nor between `try` and the caller.
        values, is_ours, report = self._undelivered[index] or (out, out is None, [])
        self._undelivered[index] = None
        try:
            if out is not None and out is not values:
                raise ValueError(
                    "an interrupted read left its batch in another array; read once without out="
                )
            values = _room_for_batch(output) if values is None else values
            with self._writing(values, output) as view, self._reading[index]:
                if not report:
                    self._open().read(index, view, report)
            records, first, terms, has_ended = report
            batch = None
            if records:
                ready = values
                if RECORDS in output.axes and records < values.shape[0]:
                    ready = values[:records].copy() if is_ours else values[:records]
                batch = Batch(output.name, ready, first, terms)
        except BaseException:
            if report and report[0]:
                self._undelivered[index] = values, is_ours, report
            raise
        self._has_ended[index] |= has_ended != 0
        return batch

    def has_ended(self, name: str | None = None) -> bool:
        """Whether an output has been read to its end; with no name, whether all have."""
        return all(self._has_ended) if name is None else self._has_ended[self._output(name)[0]]

    def wait(self, *events: Event, timeout: float | None = None) -> bool:
        """Waits until any of the events holds. False if `timeout` seconds pass first.

        ``"room"``: a push would not wait. ``"lending"``: a borrow would not wait.
        ``"results"``: some output has results. ``"free"``: every pushed buffer is released.
        ``"idle"``: all that was pushed has been worked through.
        ``"stalled"``: the work cannot go on until results are read.
        """
        mask = sum({_choose(EVENTS, event, "an event") for event in events})
        if mask & RESULTS and any(self._undelivered):
            return True
        with suppress(TimeoutError):
            return self._block(lambda seconds: self._open().wait(mask, seconds), timeout, "")
        return False

    def snapshot(self, name: str | None = None, *, out: Array | None = None) -> Snapshot:
        """The result so far of an output that comes from a reduction, `cycle` or `histogram`."""
        index, output = self._output(name)
        records = max(output.lengths[0], 0)
        values = np.empty(output.shape_with(records), output.dtype) if out is None else out
        terms = np.zeros(records, np.int64)
        with self._writing(values, output) as view:
            self._open().snapshot(index, view, _core.view(terms))
        return Snapshot(values, terms if RECORDS in output.axes else terms.reshape(()))

    def reset(self, name: str | None = None) -> None:
        """Starts such an output afresh, from the next push on."""
        self._open().reset(self._output(name)[0])

    def close(self) -> None:
        """Drops unfinished work. Every pushed buffer is free on return."""
        _open_streams.discard(self)
        if self._process == os.getpid():
            self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> _core.Stream:
        if self._process != os.getpid():
            raise RuntimeError("a stream does not survive fork; open one in this process")
        return self._stream

    def _output(self, name: str | None) -> tuple[int, Output]:
        if name is None and len(self._outputs) == 1:
            return 0, self._outputs[0]
        return _choose({o.name: (i, o) for i, o in enumerate(self._outputs)}, name, "the output")

    def _await_results(self) -> bool:
        """Waits a moment for results. False if `results` need give no more for now."""
        is_finished = self._open().is_finished
        for events in [IDLE] if is_finished else [ROOM] + [LENDING | FREE] * self._lends:
            if not self._open().wait(events, 0):
                self._open().wait(events | RESULTS, SLICE_SECONDS)
                return True
        return is_finished

    def _block(
        self, attempt: Callable[[float], T | Literal[False]], timeout: float | None, failure: str
    ) -> T:
        start = time.monotonic()
        while True:
            waited = time.monotonic() - start
            left = math.inf if timeout is None else max(timeout - waited, 0)
            if result := attempt(min(left, SLICE_SECONDS)):
                return result
            if left <= SLICE_SECONDS:
                raise TimeoutError(f"{failure} within {timeout} seconds")
            reads_alone = self._readers <= {threading.get_ident()}
            if (
                timeout is None
                and waited > PATIENCE_SECONDS
                and reads_alone
                and self._open().wait(STALLED, 0)
            ):
                raise RuntimeError(
                    "the stream is stalled until its results are read; "
                    "go through stream.results() after each push"
                )

    def _withdraw(self, entry: tuple[Array, object]) -> None:
        """Forgets a buffer that the library did not take."""
        with suppress(ValueError, IndexError):  # the stream is closed, or holds none
            if self._stream.held[-1] is entry:
                self._stream.held.pop()

    def _view_to_push(self, buffer: Array) -> tuple[_core.View, object]:
        """The view, and what keeps its memory alive."""
        library = LIBRARIES[type(buffer)]
        if library is ARRAY_LIKE:
            array = self._unmasked(buffer)
        else:
            array = self._widened(library.adopt(buffer))
        if isinstance(array, np.ndarray) and array.dtype.kind == "V":  # records with their framing
            array = np.ascontiguousarray(array).view(np.uint8)
        view = library.view(array, self._cuda_stream)
        is_packed = self._element[0] >= len(DTYPES)
        is_bytes = DTYPES[view.type] == np.uint8
        if not (
            is_bytes
            or (
                DTYPES[view.type].kind in "iu"
                if is_packed
                else (view.type, view.big_endian) == self._element
            )
        ):
            raise TypeError(f"an array of {array.dtype} does not match the stream's dtype")
        if self._record_shape and (view.type, view.big_endian) == self._element:
            _check_shape(view.shape, self._record_shape)
        if not view.is_dense:
            array = library.copy(array)
            view = library.view(array, self._cuda_stream)
        if not view.is_dense:
            raise ValueError("a pushed array must be in C order")
        if view.where >= 0 and view.where != self._plan.device():
            raise ValueError(f"the array is on cuda:{view.where}; open the stream with that device")
        return view, _base_of(array) if isinstance(array, np.ndarray) else view

    def _widened(self, array: Array) -> Array:
        if self._widens is None:
            return array
        if name_of_type(array) != self._widens.name:
            raise TypeError(f"a stream of {self._widens} takes only arrays of that type")
        return widened(array)

    def _unmasked(self, buffer: Array) -> Array:
        if has_attributes(buffer):
            check_pushed(self._input_reading, buffer)
        array = self._widened(ARRAY_LIKE.adopt(buffer))
        if not is_masked(array):
            return array
        if array.dtype.kind == "V" or _core.parse_type(type_name(array.dtype)) != self._element:
            raise TypeError(f"a masked array of {array.dtype} does not match the stream's dtype")
        return filled(self._input_reading, array, "open the stream with nodata=")

    def _follow_producer(self, array: Array, view: _core.View) -> int | None:
        """Puts our CUDA stream behind the current one of a GPU array's library, and gives that."""
        library = LIBRARIES[type(array)]
        if view.where < 0 or not library.is_ordered:
            return None
        current = library.current_stream(view.where)
        _core.order(view.where, current, self._cuda_stream)
        return current

    @contextmanager
    def _writing(self, array: Array, output: Output) -> Iterator[_core.View]:
        view = writable_view(array, output, self._cuda_stream)
        if view.is_copy:
            raise TypeError(
                f"out= cannot write to this {type(array).__name__}, which exports a copy"
            )
        if not view.takes_results or view.shape != output.shape_with((*view.shape, 1)[0]):
            shape = str(output.shape_with(UNKNOWN)).replace(str(UNKNOWN), "any")
            raise ValueError(f"out must be an aligned array in C order, of shape {shape}")
        if view.where >= 0 and view.where != self._plan.device():
            raise ValueError(f"out is on cuda:{view.where}; open the stream with that device")
        current = self._follow_producer(array, view)
        yield view
        renew_mask(array, output)
        if current is not None:
            _core.order(view.where, self._cuda_stream, current)
        elif view.where >= 0:
            _core.wait(view.where, self._cuda_stream)


def _room_for_batch(output: Output) -> Array:
    record_bytes = math.prod(output.lengths[1:]) * output.dtype.itemsize
    return np.empty(output.shape_with(max(1, BATCH_BYTES // max(record_bytes, 1))), output.dtype)


def _record_shape(channels: int | None, samples: int, planar: bool) -> tuple[int, ...]:
    if channels is None or channels <= 1:
        return (samples,)
    return (channels, samples) if planar else (samples, channels)


def _check_shape(shape: tuple[int, ...], record: tuple[int, ...]) -> None:
    """Rows must be whole records, or a record's last axis; else the array would be misread."""
    row = next((length for length in reversed(shape[1:]) if length != 1), 0)
    if row != record[-1] and row % max(math.prod(record), 1):
        hint = "check planar=, or " if len(record) > 1 else ""
        raise ValueError(
            f"the stream's records have the shape {record}, which an array of {shape} does not "
            f"hold; {hint}push array.ravel() if only the order of its values matters"
        )


def _choose(choices: Mapping[str, T], name: object, what: str) -> T:
    if not isinstance(name, str) or name not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {name!r}")
    return choices[name]


def _base_of(array: Array) -> object:
    """What a NumPy array is a view of. The array itself would hide a cycle from the collector."""
    while type(array) is np.ndarray and array.base is not None:
        array = array.base
    return array


def _release_oldest(held: Held, released: Callable[[Array], object]) -> None:
    released(held.popleft()[0])


_open_streams: weakref.WeakSet[Stream] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """The library's threads must not call into an interpreter that is ending."""
    for stream in list(_open_streams):
        stream.close()
