"""The ways to run a pipeline on a whole array."""

from collections.abc import Mapping
from typing import Any

from . import _eager
from ._attributes import applied, attributes_of, has_attributes
from ._libraries import ARRAY_LIKE, LIBRARIES, ON_HOST, is_labelled, is_lazy, is_masked
from ._missing import Nodata, has_mask, reading_of, unmasked, with_mask
from ._request import DECLARED, READING, Request, bind, with_declared, with_reading
from ._rulers import Steps, declare
from ._types import Array, by_name, dense_layout
from ._widening import needs_widening, widened, widened_reading


def run(
    pipeline: str,
    x: Array,
    *,
    device: str = "auto",
    out: Array | dict[str, Array] | None = None,
    stream: Any = None,
    memory: int | str | None = None,
    threads: int | None = None,
    arrays: Mapping[str, Array] | None = None,
    steps: Steps | None = None,
    nodata: Nodata = None,
    codes: bool = False,
) -> Array:
    """Runs a pipeline, such as ``"power | movsum(16, records)"``, on an array.

    The result is the same kind of array as `x`, on the same device; branches give a dict of them.
    The plan is cached, so a repeated call does no more than the work.

    Args:
        pipeline: The stages, as text.
        x: Records x samples, records x channels x samples, or one record. An array of NumPy,
            PyTorch, CuPy, JAX, Dask or xarray, or anything with DLPack, with any strides.
        device: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"cuda:N"``.
        out: An array to hold the result, or for branches a dict of arrays.
        stream: The CUDA stream to run on, if not the current one of the array's library.
        memory: The budget for working memory, in bytes or as text such as ``"256M"``.
        threads: How many threads to use; every core by default.
        arrays: The vectors that the text calls ``@name``.
        steps: The step or the rate of any axis, as in ``{"records": "48kHz", "samples": "2m"}``,
            in place of what xarray's coordinates say. The text may then use units.
        nodata: The value that marks missing ones, which may be NaN, in place of what the array's
            attributes say. ``"none"`` turns those off, and a mask too.
        codes: Reads packed values as they are stored.
    """
    reading = reading_of(nodata, codes)
    declared = () if steps is None else declare(steps)
    bindings = bind(arrays, reading) if arrays else ()
    request = (pipeline, device, memory, threads, reading, declared, bindings)
    return _dispatch(request, x, out, stream, _eager.job_for)


def explain(
    pipeline: str,
    x: Array,
    *,
    device: str = "auto",
    memory: int | str | None = None,
    threads: int | None = None,
    arrays: Mapping[str, Array] | None = None,
    steps: Steps | None = None,
    nodata: Nodata = None,
    codes: bool = False,
) -> str:
    """What `run` would do: shapes, types, passes, the device and why, and memory."""
    return Pipeline(
        pipeline,
        device=device,
        memory=memory,
        threads=threads,
        arrays=arrays,
        steps=steps,
        nodata=nodata,
        codes=codes,
    ).explain(x)


class Pipeline:
    """A pipeline with its options, to be called on many arrays. The arguments are those of `run`.

    It keeps its own copy of `arrays`, and its last plan. Threads may share it, and it can be
    pickled.
    """

    _last_job: _eager.Job | None = None

    def __init__(
        self,
        pipeline: str,
        *,
        device: str = "auto",
        memory: int | str | None = None,
        threads: int | None = None,
        arrays: Mapping[str, Array] | None = None,
        steps: Steps | None = None,
        nodata: Nodata = None,
        codes: bool = False,
    ) -> None:
        reading = reading_of(nodata, codes)
        declared, bindings = declare(steps), bind(arrays, reading)
        self._request: Request = (pipeline, device, memory, threads, reading, declared, bindings)

    def __call__(
        self, x: Array, *, out: Array | dict[str, Array] | None = None, stream: Any = None
    ) -> Array:
        """Runs the pipeline on `x`."""
        return _dispatch(self._request, x, out, stream, self._job_for)

    def explain(self, x: Array) -> str:
        """What a call on `x` would do."""
        return self._planned(x).plan.explain()

    def axes(self, x: Array) -> dict[str, Any]:
        """A `Ruler` for each axis of the result of a call on `x`, by the axis's name and in order.

        Branches give such a dict for each output. Nothing is computed.
        """
        outputs = self._planned(x).outputs
        return dict(by_name(outputs, [output.axes_by_name() for output in outputs]))

    def _planned(self, x: Array) -> _eager.Job:
        request = self._request
        if LIBRARIES[type(x)] is ARRAY_LIKE:
            request, x, _ = _read(request, x, keeps_starts=True)
        request, x = _widened(request, x)
        if is_lazy(x):
            layout, where = dense_layout(x.dtype, x.shape), ON_HOST
        else:
            library = LIBRARIES[type(x)]
            view = library.view(library.adopt(x))
            layout, where = view.layout, view.where
        return _eager.job_for(request, layout, where)

    def __repr__(self) -> str:
        return f"Pipeline({self._request[0]!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_job": None}

    def _job_for(self, request: Request, layout: bytes, where: int) -> _eager.Job:
        """Pipelines with long vectors would otherwise push each other out of the cache."""
        job = self._last_job
        if (
            job is None
            or job.layout != layout
            or job.where != where
            or job.reading != request[READING]
            or job.declared != request[DECLARED]
        ):
            job = self._last_job = _eager.job_for(request, layout, where)
        return job


def _widened(request: Request, x: Array) -> tuple[Request, Array]:
    if not needs_widening(x):
        return request, x
    return with_reading(request, widened_reading(request[READING], x.dtype)), widened(x)


def _read(request: Request, x: Array, keeps_starts: bool = False) -> tuple[Request, Array, bool]:
    """Puts what an array says of itself into the request. Also gives its values, with no labels or
    mask, and whether its results get a mask."""
    if is_labelled(x):
        from . import _xarray

        values = _xarray.values_of(x)
        request = with_declared(request, _xarray.axes_of(x, request[DECLARED], keeps_starts))
    else:
        values = x if is_lazy(x) else ARRAY_LIKE.adopt(x)
    if has_attributes(x):
        reading, values = applied(request[READING], attributes_of(x), values)
        return with_reading(request, reading), values, False
    if has_mask(values):
        reading, values = unmasked(request[READING], values)
        return with_reading(request, reading), values, True
    return request, values, False


def _dispatch(
    request: Request, x: Array, out: Any, stream: Any, find_job: _eager.JobFinder
) -> Array:
    if not isinstance(request[0], str):
        raise TypeError(f"the pipeline comes first and is text, not {type(request[0]).__name__}")
    library = LIBRARIES[type(x)]
    if library is not ARRAY_LIKE:
        try:
            return _eager.run(request, library, x, out, stream, find_job)
        except TypeError:  # so that the usual types pay for no test
            if not needs_widening(x):
                raise
        return _dispatch(*_widened(request, x), out, stream, find_job)
    request, values, gives_masks = _read(request, x)
    request, values = _widened(request, values)

    def run_on(out: Any) -> Array:
        if is_lazy(values):
            from . import _dask

            if out is not None or stream is not None:
                raise TypeError("out= and stream= do not apply to a Dask array")
            return _dask.run(request, values, gives_masks)
        results = _eager.run(request, LIBRARIES[type(values)], values, out, stream, find_job)
        return _masked(request, values, results, find_job) if gives_masks else results

    if is_labelled(x):
        from . import _xarray

        return _xarray.run(request, x, values, out, run_on)
    return run_on(out)


def _masked(request: Request, x: Array, results: Array, find_job: _eager.JobFinder) -> Array:
    outputs = find_job(request, ARRAY_LIKE.view(x).layout, ON_HOST).outputs
    arrays = [results[output.name] if output.name else results for output in outputs]
    return by_name(
        outputs,
        [
            array if is_masked(array) else with_mask(array, output.nodata)
            for array, output in zip(arrays, outputs, strict=True)
        ],
    )
