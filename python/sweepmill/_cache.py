"""Keeps the plans of recent calls, within a budget of bytes."""

import re
from collections.abc import Callable
from itertools import count
from typing import Generic, Protocol, TypeVar

from ._request import Request
from ._types import DTYPES

CACHE_BYTES = 256 << 20

# Upper bounds on what the library keeps, on the host and a GPU together.
PLAN_BYTES = 1 << 20
"""For any plan; on a GPU, it keeps its last workspace up to this size."""
BYTES_PER_VALUE = 32
"""For each use of a vector, or a filter's taps: two copies, in the widest type."""
RESIZE_BYTES_PER_INDEX, MOST_RESIZE_BYTES = 128, 16 << 20
"""For the weights of a resize along one axis."""


def plan_bytes(request: Request, explanation: str) -> int:
    """What a cached plan holds at most, its key included."""
    text, *_, bindings = request
    size = PLAN_BYTES
    for name, element, values in bindings:
        length = len(values) // DTYPES[element].itemsize
        size += len(values) + text.count(f"@{name}") * length * BYTES_PER_VALUE
    for taps in re.findall(r"weighted sum of (\d+)", explanation):
        size += int(taps) * BYTES_PER_VALUE
    if resizes := explanation.count("resize to"):
        longest = max(map(int, re.findall(r"\d+", explanation.partition("passes:")[0])))
        size += resizes * min(longest * RESIZE_BYTES_PER_INDEX, MOST_RESIZE_BYTES)
    return size


class Entry(Protocol):
    size: int
    """In bytes."""
    last_use: int


E = TypeVar("E", bound=Entry)


class PlanCache(Generic[E]):
    """Drops the entries that were used longest ago, but never the newest, however large.

    It takes no lock, so a fork or Ctrl-C cannot leave one held. A race only makes a plan twice.
    """

    def __init__(self, make: Callable[[Request, bytes, int], E]) -> None:
        self._make = make
        self._entries: dict[tuple[Request, bytes, int], E] = {}
        self._size = 0
        self._uses = count()

    def get(self, request: Request, layout: bytes, where: int) -> E:
        key = request, layout, where
        entry = self._entries.get(key)
        if entry is None:
            entry = self._make(*key)
            if self._size + entry.size > CACHE_BYTES:
                # A little more than needed, so that few calls have to sort the entries.
                self._shrink(CACHE_BYTES * 7 // 8 - entry.size)
            self._size += entry.size
            self._entries[key] = entry
        entry.last_use = next(self._uses)
        return entry

    def _shrink(self, most: int) -> None:
        entries = sorted(self._entries.copy().items(), key=lambda item: item[1].last_use)
        size = sum(entry.size for _, entry in entries)
        for key, entry in entries:
            if size > most:
                self._entries.pop(key, None)
                size -= entry.size
        self._size = size
