"""Keeps the plans of recent calls, within a budget of bytes."""

from collections.abc import Callable
from itertools import count
from typing import Generic, Protocol, TypeVar

from ._request import Request

CACHE_BYTES = 256 << 20

PLAN_BYTES = 1 << 20
"""For any plan, beyond its own count; on a GPU, it keeps its last workspace up to this size."""


def entry_bytes(request: Request, plan_bytes: int) -> int:
    """What a cached plan holds at most, on the host and a GPU together, its key included."""
    return PLAN_BYTES + plan_bytes + sum(len(values) for _, _, values, _ in request[-1])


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
