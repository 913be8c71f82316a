"""Medians, which skip NaN if the data has missing values."""

from dataclasses import replace

import numpy as np

from .flow import stage
from .stages import windows


def middle(f, terms):
    """Along the last axis."""
    if terms.shape[-1] == 0:
        return np.full(terms.shape[:-1], np.nan)
    ordered, present = np.sort(terms), (terms == terms).sum(-1, keepdims=True)
    low, high = (
        f.floats(np.take_along_axis(ordered, rank, -1)).wide
        for rank in ((present - 1) // 2, present // 2)
    )
    is_spoiled = present < (1 if f.has_missing else terms.shape[-1])
    mean = np.where(np.isfinite(low + high), (low + high) / 2, low / 2 + high / 2)
    return np.where(is_spoiled, np.nan, mean)[..., 0]


@stage
def median(f, axis):
    along = f.axis(axis)
    found = np.expand_dims(middle(f, np.moveaxis(f.wide, along, -1)), along)
    return replace(f, gone=f.gone | {along}).floats(found)


@stage
def movmedian(f, n, axis, edge="valid", step=1, align="center"):
    return f.floats(middle(f, windows(f, n, axis, edge, step, n - 1 if align == "end" else n // 2)))
