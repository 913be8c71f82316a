"""One peer on one case: each of its ways is checked against Sweepmill, and timed."""

import importlib
import itertools
import math
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from .devices import Array, Device
from .peer import OURS, PEERS, Peer, pipeline_for
from .workloads import SWEEPS, Case

Outcome: TypeAlias = dict[str, Any]

BATCH_SECONDS = 0.002
"""Long enough that the wait at its end does not count."""
TOLERANCE, APPROXIMATE_TOLERANCE = 2e-3, 0.25
"""Of the greatest result. A difference of cumulative sums in f32 needs this much."""
COMPARED_AT_ONCE = 1 << 25


class Trial(NamedTuple):
    peer: str
    case: Case


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def seconds_per_call(
    call: Callable[[], Any], wait: Callable[[Any], object], slow: float, budget: float
) -> float:
    """The median over batches of queued calls."""

    def batch(calls: int) -> float:
        started = time.perf_counter()
        for _ in range(calls - 1):
            call()
        wait(call())
        return (time.perf_counter() - started) / calls

    once = batch(1)
    if once > slow:
        return once
    calls, times = math.ceil(BATCH_SECONDS / once), []
    while len(times) < 3 or calls * sum(times) < budget:
        times.append(batch(calls))
    return statistics.median(times)


def named(result: Any) -> dict[str, Array]:
    return result if isinstance(result, dict) else {"": result}


def difference(found: Array, expected: Array, are_decibels: bool = False) -> float:
    """The greatest, as a share of the greatest value. Integers have to be equal.

    Decibels are compared as amplitudes, since a bin near zero has no stable level.
    """
    if "complex" in str(expected.dtype) and found.ndim > expected.ndim:
        found = found[..., 0] + 1j * found[..., 1]
    if tuple(found.shape) != tuple(expected.shape):
        return math.inf
    found, expected = found.reshape(-1), expected.reshape(-1)
    error = scale = 0.0
    for start in range(0, len(expected), COMPARED_AT_ONCE):
        theirs, ours = (x[start : start + COMPARED_AT_ONCE] for x in (found, expected))
        if are_decibels:
            theirs, ours = 10 ** (theirs / 20), 10 ** (ours / 20)
        if "float" in str(ours.dtype) or "complex" in str(ours.dtype):
            gap = float(abs(theirs - ours).max())
            error = math.inf if math.isnan(gap) else max(error, gap)
            scale = max(scale, float(abs(ours).max()))
        elif not (theirs == ours).all():
            return math.inf
    return error / (scale or 1)


class Referee:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.peers: dict[str, Peer | str] = {}

    def peer(self, name: str) -> Peer | str:
        """Or why it cannot run here."""
        if name not in self.peers:
            module, _, cls = PEERS[name].home.partition(":")
            try:
                home = importlib.import_module(f".{module}", __package__)
                self.peers[name] = getattr(home, cls)(self.device)
            except Exception as error:
                self.peers[name] = describe(error)
        return self.peers[name]

    def copy_rate(self) -> float:
        device = self.device
        moved, copies = device.copies()
        return moved / min(
            seconds_per_call(copy, lambda _: device.wait(), math.inf, 3 * device.timing_seconds)
            for copy in copies
        )

    def judge(self, trial: Trial) -> Outcome:
        peer = self.peer(trial.peer)
        if isinstance(peer, str):
            return {"absent": peer}
        try:
            return {"version": peer.version} | self._judge_ways(peer, trial)
        except Exception as error:
            return {"failure": describe(error)}

    def _judge_ways(self, peer: Peer, trial: Trial) -> Outcome:
        case = trial.case
        ways = list(peer.ways(case).items())[: 1 if case.workload in SWEEPS else None]
        if not ways:
            return {}
        inputs = self.device.inputs(case)
        ours = named(pipeline_for(case, self.device)(inputs[0]))
        expected = {name: peer.part_computed(result) for name, result in ours.items()}
        arguments = [[peer.adopt(x)] for x in inputs]
        if PEERS[trial.peer].fills_output:
            self._add_outputs(arguments, expected)
        outcomes = {}
        for name, way in ways:
            tolerance = APPROXIMATE_TOLERANCE if name in peer.approximations else TOLERANCE
            try:
                is_reference = trial.peer == OURS and case.workload in SWEEPS
                error = 0 if is_reference else self._error(peer, way, arguments[0], expected, case)
                seconds = self._time(peer, way, arguments, trial)
                outcomes[name] = {"seconds": seconds, "error": error, "agrees": error <= tolerance}
            except Exception as failure:
                outcomes[name] = {"failure": describe(failure)}
        moved = inputs[0].nbytes + sum(result.nbytes for result in expected.values())
        return {"bytes": moved, "ways": outcomes}

    def _add_outputs(self, arguments: list[list[Any]], expected: dict[str, Array]) -> None:
        rooms = {
            name: self.device.outputs(name, like, len(arguments)) for name, like in expected.items()
        }
        for i, call in enumerate(arguments):
            outputs = {name: arrays[i % len(arrays)] for name, arrays in rooms.items()}
            call.append(outputs.get("", outputs))

    def _error(
        self,
        peer: Peer,
        way: Callable[..., Any],
        call: list[Any],
        expected: dict[str, Array],
        case: Case,
    ) -> float:
        for outputs in call[1:]:
            for output in named(outputs).values():
                output[...] = 0  # It may hold another's result.
        self.device.wait()
        result = way(*call)
        peer.wait(result)
        return max(
            difference(
                self.device.adopt(named(result)[name]), values, case.pipeline.endswith("| db")
            )
            for name, values in expected.items()
        )

    def _time(
        self, peer: Peer, way: Callable[..., Any], arguments: list[list[Any]], trial: Trial
    ) -> float:
        slow, budget = self.device.slow_seconds, self.device.timing_seconds
        if trial.case.workload in SWEEPS:
            # A sweep is judged by Sweepmill's worst case, which one disturbed call must not set.
            slow, budget = math.inf if trial.peer == OURS else slow / 10, 0
        turns = itertools.cycle(arguments[::-1])
        self.device.wait()
        return seconds_per_call(lambda: way(*next(turns)), peer.wait, slow, budget)
