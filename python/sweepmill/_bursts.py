"""Peaks along records on Dask, where one may be open through any number of parts.

Each part first sums up what its own rows leave open. Only those small summaries are chained, and
then each part is searched from the state that all earlier ones leave.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ._tasks import Accumulators, Pass, merge
from ._types import Array

WHOLE = (slice(None), slice(None))


def chain(work: Pass, layer: dict[Any, Any], parts: list[tuple[Any, ...]]) -> None:
    """If the pass finds bursts, gives each of its parts the state that the earlier ones leave."""
    state_bytes = work.parts.burst_state_bytes(work.index)
    if not state_bytes:
        return
    join = partial(merge, work, 0, 1, [WHOLE, WHOLE])
    state = None
    for key in parts:
        name, *at = key
        run_part, *chunks = layer[key]
        if state:
            layer[key] = partial(_search, run_part), state, *chunks
        if key == parts[-1]:
            break
        summary, joined = (f"summary_{name}", *at), (f"state_{name}", *at)
        layer[summary] = partial(_sum_up, run_part, state_bytes), *chunks
        if state:
            layer[joined] = join, state, summary
        state = joined if state else summary


def _sum_up(run_part: Callable[..., Any], state_bytes: int, *chunks: Array) -> Accumulators:
    summary = Accumulators.empty(1, state_bytes)
    run_part(*chunks, bursts=summary)
    return summary


def _search(run_part: Callable[..., Any], state: Accumulators, *chunks: Array) -> Any:
    return run_part(*chunks, bursts=state)
