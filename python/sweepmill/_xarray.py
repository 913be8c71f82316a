"""Puts an xarray.DataArray's dimension names and coordinates on its results."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from . import _core
from ._libraries import ON_HOST
from ._request import Request, plan_arguments
from ._types import (
    RECORDS,
    SAMPLES,
    Array,
    Grid,
    Output,
    axes_of,
    by_name,
    dense_layout,
    read_outputs,
)

NEW_DIMENSIONS = {RECORDS: "slot", SAMPLES: "bin"}
"""For the axes of a cycle and of a histogram, which do not lie along the input."""


def label(request: Request, x: Any, results: Array) -> Array:
    layout = dense_layout(x.dtype, x.shape)
    outputs = read_outputs(_core.parts(*plan_arguments(request, layout, ON_HOST)).output)
    labelled = [_label(x, out, results[out.name] if out.name else results) for out in outputs]
    return by_name(outputs, labelled)


def _label(x: Any, output: Output, values: Array) -> Any:
    name = output.name or x.name
    if output.columns and math.isnan(values.shape[0]):
        return values  # a DataArray cannot be of unknown length
    if output.columns:
        return xr.DataArray(values, {"column": list(output.columns)}, ("peak", "column"), name)

    names = dict(zip(axes_of(x.ndim), x.dims, strict=True))
    dimensions: list[Hashable] = []
    positions = {}
    for axis, length in zip(output.axes, output.shape, strict=True):
        grid = output.grids[axis]
        if grid.source:
            dimensions.append(names[grid.source])
            positions[names[grid.source]] = _positions(grid, length)
        else:
            dimensions.append(_unused(NEW_DIMENSIONS[axis], x.dims))

    coordinates = {}
    for key, coordinate in x.coords.items():
        if (
            positions.keys() >= set(coordinate.dims)
            and key not in set(dimensions) - positions.keys()
        ):
            variable = coordinate.variable.to_base_variable()
            for dimension in variable.dims:
                variable = _values_at(variable, dimension, positions[dimension])
            coordinates[key] = variable.transpose(*dimensions, missing_dims="ignore")
    return xr.DataArray(values, coordinates, dimensions, name)


def _unused(name: str, taken: tuple[Hashable, ...]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _positions(grid: Grid, length: int) -> Array:
    return grid.origin + grid.step * np.arange(length)


def _values_at(variable: Any, dimension: Hashable, positions: Array) -> Any:
    """Numbers and times are interpolated, and go on straight past the ends; labels are not."""
    last = variable.sizes[dimension] - 1
    nearest = np.clip(np.floor(positions + 0.5), 0, last).astype(int)
    if variable.dtype.kind not in "iufmM" or last < 1 or np.array_equal(nearest, positions):
        return variable.isel({dimension: nearest})

    if variable.dtype.kind in "iu":
        variable = variable.astype(float)
    elif variable.dtype.kind in "mM":  # in whole seconds, a centre could not lie between two
        variable = variable.astype(f"{variable.dtype.kind}8[ns]")
    lower = np.clip(np.floor(positions), 0, last - 1).astype(int)
    below, above = (variable.isel({dimension: indices}) for indices in (lower, lower + 1))
    between = below + (above - below) * xr.Variable((dimension,), positions - lower)
    between.attrs = variable.attrs
    return between
