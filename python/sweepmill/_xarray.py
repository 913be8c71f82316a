"""Runs on an xarray.DataArray by its dimension names, and labels the results."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr

from . import _core
from ._attributes import attributes_of, result_attributes
from ._coordinates import values_at
from ._libraries import ON_HOST
from ._request import READING, Request, plan_arguments
from ._rulers import UNITS, Declarations, Declared
from ._spacing import coordinates_along, spacing_of
from ._types import (
    AXES,
    AXES_OF_DIMENSIONS,
    AXIS_NAMES,
    Array,
    Output,
    axes_named,
    by_name,
    dense_layout,
    read_outputs,
)


def values_of(x: Any) -> Array:
    """A view of the values, as records x channels x samples or the fewest of those that will do."""
    axes = axes_named(x.dims)
    needed = next(some for some in AXES_OF_DIMENSIONS.values() if set(some) >= set(axes))
    return _rearranged(x.data, axes, needed)


def axes_of(x: Any, given: Declarations, keeps_starts: bool) -> Declarations:
    """What the dimensions and coordinates say of the axes, unless the caller's steps say it."""
    axes = dict(zip(x.dims, (AXIS_NAMES[axis] for axis in axes_named(x.dims)), strict=True))
    own = {axes.get(one.axis, one.axis): one for one in given}
    if len(own) < len(given):
        raise ValueError("steps names one axis twice")
    for unknown in own.keys() - axes.values():
        raise ValueError(f"steps names {unknown!r}, but the dimensions are {x.dims}")
    declared = []
    for dimension, axis in axes.items():
        one: Declared = own.get(axis) or spacing_of(x, dimension)
        # Only ranges of frequencies need the start. Without it, slices of a recording share a plan.
        if not (keeps_starts or axis in own or UNITS[one.unit] in ("Hz", "1/m")):
            one = one._replace(start=0)
        is_word = isinstance(dimension, str) and dimension.isidentifier()
        declared.append(one._replace(axis=axis, name=dimension if is_word else None))
    return tuple(declared)


def run(request: Request, x: Any, values: Array, out: Any, run_on: Callable[[Any], Array]) -> Array:
    """`values` are those of `x` as the library reads them. `run_on` takes a plain `out`."""
    layout = dense_layout(values.dtype, values.shape)
    parts = _core.parts(plan_arguments(request, layout, ON_HOST), False)
    outputs = read_outputs(parts.output)
    names = dict(zip(axes_named(x.dims), x.dims, strict=True))
    if isinstance(out, dict):
        out = out | {o.name: _plain_out(out[o.name], o, names) for o in outputs if o.name in out}
    elif not outputs[0].name:
        out = _plain_out(out, outputs[0], names)
    results = run_on(out)
    attributes = attributes_of(x)
    labelled = []
    for output in outputs:
        result = results[output.name] if output.name else results
        result = _label(x, names, output, result)
        if not output.columns:
            result.attrs = result_attributes(request[READING], attributes, x.dtype, output)
        labelled.append(result)
    return by_name(outputs, labelled)


def _rearranged(array: Array, axes: tuple[int, ...], wanted: tuple[int, ...]) -> Array:
    """A view with the wanted axes. Those that come or go have length 1."""
    if axes == wanted:
        return array
    kept = [axis for axis in axes if axis in wanted]
    array = array[(*(slice(None) if axis in wanted else 0 for axis in axes), ...)]
    array = array.transpose([kept.index(axis) for axis in wanted if axis in kept])
    return array[(*(slice(None) if axis in kept else None for axis in wanted), ...)]


def _shown_axes(output: Output, names: dict[int, Hashable]) -> tuple[int, ...]:
    """An output's axes in the input's order, without those that only `values_of` gave it."""
    shown = [
        axis
        for axis, length in zip(output.axes, output.shape, strict=True)
        if length != 1 or output.grids[axis].source in (0, *names)
    ]
    in_order = iter(axis for axis in names if axis in shown)
    return tuple(next(in_order) if axis in names else axis for axis in shown)


def _plain_out(out: Array, output: Output, names: dict[int, Hashable]) -> Array:
    """The caller's `out` is shaped like the labelled result."""
    axes = _shown_axes(output, names)
    if out is None or output.columns or axes == output.axes:
        return out
    shape = tuple(output.lengths[AXES.index(axis)] for axis in axes)
    if np.shape(out) != shape:
        raise ValueError(f"out has the shape {np.shape(out)}, but the result has {shape}")
    return _rearranged(out, axes, output.axes)


def _label(x: Any, names: dict[int, Hashable], output: Output, values: Array) -> Any:
    name = output.name or x.name
    if output.columns and math.isnan(values.shape[0]):
        return values  # a DataArray cannot be of unknown length
    if output.columns:
        return xr.DataArray(values, {"column": list(output.columns)}, ("peak", "column"), name)

    axes = _shown_axes(output, names)
    dimensions: list[Hashable] = []
    positions = {}
    coordinates = {}
    for axis in axes:
        source, origin, step = output.grids[axis]
        # A formula can lay one dimension along both axes, and xarray needs two names.
        if source in names and names[source] not in dimensions:
            dimensions.append(names[source])
            positions[names[source]] = origin + step * np.arange(output.lengths[AXES.index(axis)])
        else:
            new = AXIS_NAMES[source] if source else output.axis_names[axis] or AXIS_NAMES[axis]
            dimensions.append(_unused(new, (*x.dims, *dimensions)))
        ruler = output.rulers.get(axis)
        if ruler and not (source in names and coordinates_along(x, names[source])):
            attributes = {"units": ruler.unit} if ruler.unit else {}
            coordinates[dimensions[-1]] = xr.Variable(dimensions[-1:], ruler.values(), attributes)

    for key, coordinate in x.coords.items():
        if (
            positions.keys() >= set(coordinate.dims)
            and key not in set(dimensions) - positions.keys()
            and key not in coordinates
        ):
            variable = coordinate.variable.to_base_variable()
            for dimension in variable.dims:
                variable = values_at(variable, dimension, positions[dimension])
            coordinates[key] = variable.transpose(*dimensions, missing_dims="ignore")
    return xr.DataArray(_rearranged(values, output.axes, axes), coordinates, dimensions, name)


def _unused(name: str, taken: tuple[Hashable, ...]) -> str:
    return _unused(name + "_", taken) if name in taken else name
