"""Recurrences along records on Dask, where each part goes on from the carry of the one before.

Parts first summarise their own rows, side by side, and only those small summaries are chained.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._tasks import Box, Pass, shape_of
from ._types import Array


def chain(work: Pass, layer: dict[Any, Any], name: str, boxes: dict[tuple[int, ...], Box]) -> None:
    """If the pass has a carry, gives it to each of its parts. Those of earlier rows come first."""
    carry_bytes = work.parts.carry_bytes(work.index)
    for at, box in boxes.items() if carry_bytes else ():
        run_part, *chunks = layer[name, *at]
        before, after = (f"carry_{name}", at[0] - 1, *at[1:]), (f"carry_{name}", *at)
        if at[0] > 0:
            layer[name, *at] = partial(_go_on, run_part), before, *chunks
        if (at[0] + 1, *at[1:]) not in boxes:
            continue
        rows, channels, samples = shape_of(box)
        summary = (f"summary_{name}", *at) if at[0] > 0 else after
        layer[summary] = partial(_summarise, run_part, (channels * samples, carry_bytes)), *chunks
        if at[0] > 0:
            layer[after] = partial(_join, work, rows), before, summary


def _summarise(run_part: Callable[..., Any], shape: tuple[int, int], *chunks: Array) -> Array:
    summary = np.empty(shape, np.uint8)
    run_part(*chunks, carry=summary, summarises=True)
    return summary


def _join(work: Pass, rows: int, before: Array, summary: Array) -> Array:
    # Copies are aligned, which an array that has been sent may not be.
    after = summary.copy()
    work.parts.chain(work.index, _core.view(before.copy()), _core.view(after), rows)
    return after


def _go_on(run_part: Callable[..., Any], carry: Array, *chunks: Array) -> Any:
    return run_part(*chunks, carry=carry)
