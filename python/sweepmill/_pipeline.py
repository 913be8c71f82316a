"""The ways to run a pipeline on a whole array."""

from collections.abc import Mapping
from typing import Any

from . import _eager
from ._libraries import ARRAY_LIKE, LIBRARIES, ON_HOST, is_subclass
from ._request import Request, bind
from ._types import Array, dense_layout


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
    """
    request = (pipeline, device, memory, threads, bind(arrays) if arrays else ())
    return _dispatch(request, x, out, stream, _eager.job_for)


def explain(
    pipeline: str,
    x: Array,
    *,
    device: str = "auto",
    memory: int | str | None = None,
    threads: int | None = None,
    arrays: Mapping[str, Array] | None = None,
) -> str:
    """What `run` would do: shapes, types, passes, the device and why, and memory."""
    return Pipeline(pipeline, device=device, memory=memory, threads=threads, arrays=arrays).explain(
        x
    )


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
    ) -> None:
        self._request: Request = (pipeline, device, memory, threads, bind(arrays))

    def __call__(
        self, x: Array, *, out: Array | dict[str, Array] | None = None, stream: Any = None
    ) -> Array:
        """Runs the pipeline on `x`."""
        return _dispatch(self._request, x, out, stream, self._job_for)

    def explain(self, x: Array) -> str:
        """What a call on `x` would do."""
        if is_labelled(x):
            from . import _xarray

            x = _xarray.values_of(x)
        if is_lazy(x):
            layout, where = dense_layout(x.dtype, x.shape), ON_HOST
        else:
            library = LIBRARIES[type(x)]
            view = library.view(library.adopt(x))
            layout, where = view.layout, view.where
        return _eager.job_for(self._request, layout, where).plan.explain()

    def __repr__(self) -> str:
        return f"Pipeline({self._request[0]!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_job": None}

    def _job_for(self, request: Request, layout: bytes, where: int) -> _eager.Job:
        """Pipelines with long vectors would otherwise push each other out of the cache."""
        job = self._last_job
        if job is None or job.layout != layout or job.where != where:
            job = self._last_job = _eager.job_for(request, layout, where)
        return job


def is_lazy(x: Array) -> bool:
    return is_subclass(type(x), "dask.array", "Array")


def is_labelled(x: Array) -> bool:
    return is_subclass(type(x), "xarray", "DataArray")


def _dispatch(
    request: Request, x: Array, out: Any, stream: Any, find_job: _eager.JobFinder
) -> Array:
    if not isinstance(request[0], str):
        raise TypeError(f"the pipeline comes first and is text, not {type(request[0]).__name__}")
    library = LIBRARIES[type(x)]
    if library is ARRAY_LIKE and is_labelled(x):
        from . import _xarray

        return _xarray.run(
            request, x, out, lambda x, out: _dispatch(request, x, out, stream, find_job)
        )
    if library is ARRAY_LIKE and is_lazy(x):
        from . import _dask

        if out is not None or stream is not None:
            raise TypeError("out= and stream= do not apply to a Dask array")
        return _dask.run(request, x)
    return _eager.run(request, library, x, out, stream, find_job)
