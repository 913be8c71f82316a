"""Runs trials in worker processes, which compile side by side and then measure in turn.

A peer that crashes or hangs costs one trial: a new worker takes the rest of its list.
"""

import multiprocessing
import time
import warnings
from collections import deque
from multiprocessing.connection import Connection
from typing import Any

import sweepmill

from .devices import DEVICES
from .peer import OURS, PEERS
from .results import Results
from .trials import Referee, Trial

WARMING_SHARE = 0.45
"""Of the time limit. What is not compiled by then is compiled at its trial."""
PATIENCE_SECONDS = 30


def serve(pipe: Connection, device: str, shrink: int, trials: list[Trial], warm_by: float) -> None:
    warnings.simplefilter("ignore", sweepmill.DataWarning)
    referee = Referee(DEVICES[device](shrink))
    for name in dict.fromkeys(trial.peer for trial in trials):
        peer = referee.peer(name)
        if not isinstance(peer, str) and device == "cuda":
            peer.warm([trial.case for trial in trials if trial.peer == name], warm_by)
    referee.device.wait()
    referee.device.release()
    pipe.send("ready")
    if pipe.recv() == "with the copy":
        pipe.send({"hardware": referee.device.describe(), "copy": referee.copy_rate()})
    for trial in trials:
        outcome = referee.judge(trial)
        # After a kernel's fault this raises, and the worker gives way to one with a sound context.
        referee.device.wait()
        pipe.send(outcome)


class Worker:
    def __init__(self, device: str, shrink: int, trials: list[Trial], warm_by: float) -> None:
        context = multiprocessing.get_context("spawn")
        self.trials, self.is_ready = deque(trials), False
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=serve, args=(far_end, device, shrink, trials, warm_by)
        )
        self.process.start()
        far_end.close()

    def receive(self, deadline: float) -> Any:
        """None if the worker has died, or is silent until the deadline."""
        try:
            return self.pipe.recv() if self.pipe.poll(max(deadline - time.monotonic(), 0)) else None
        except (EOFError, ConnectionError):
            return None

    def await_ready(self, deadline: float) -> bool:
        self.is_ready = self.is_ready or bool(self.receive(deadline))
        return self.is_ready

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def deal(device: str, trials: list[Trial]) -> list[list[Trial]]:
    """On the CPU one worker does all, so that a case's peers meet the same noise."""
    if device == "cpu":
        return [trials]
    hands = []
    for name, entry in PEERS.items():
        own = [trial for trial in trials if trial.peer == name]
        hands += [own[i :: entry.gpu_workers] for i in range(entry.gpu_workers)]
    return [hand for hand in hands if hand]


class Contest:
    def __init__(self, results: Results, seconds: float) -> None:
        self.results = results
        self.deadline = time.monotonic() + seconds
        self.warm_by = time.monotonic() + WARMING_SHARE * seconds
        self.workers: list[Worker] = []

    def run(self, trials: list[Trial]) -> None:
        try:
            for hand in deal(self.results.device, trials):
                self._hire(hand, self.warm_by)
            for worker in self.workers:
                worker.await_ready(self.warm_by + PATIENCE_SECONDS / 3)
            # The peers' checks need the plans that the first worker has compiled.
            self.workers[0].await_ready(self.deadline)
            while self.workers and time.monotonic() < self.deadline:
                worker = next((w for w in self.workers if w.await_ready(0)), self.workers[0])
                self._take_turn(worker)
                self.workers.remove(worker)
        finally:
            for worker in self.workers:
                worker.stop()

    def _hire(self, trials: list[Trial], warm_by: float) -> None:
        self.workers.append(Worker(self.results.device, self.results.shrink, trials, warm_by))

    def _take_turn(self, worker: Worker) -> None:
        # No peer may take more than half of the time that the others still need.
        is_rationed = len(self.workers) > 1 and worker.trials[0].peer != OURS
        end = (time.monotonic() + self.deadline) / 2 if is_rationed else self.deadline
        is_running = worker.await_ready(end) and worker.process.is_alive()
        if is_running:
            self._collect(worker, end)
        worker.stop()
        if not worker.trials or time.monotonic() >= end:
            return
        if not is_running:
            for trial in worker.trials:
                self.results.add(trial, {"absent": "its worker did not start"})
            return
        self.results.add(worker.trials.popleft(), {"failure": "it crashed or hung"})
        if worker.trials:
            self._hire(list(worker.trials), 0)

    def _collect(self, worker: Worker, end: float) -> None:
        def receive() -> Any:
            return worker.receive(min(time.monotonic() + PATIENCE_SECONDS, end))

        worker.pipe.send("go" if self.results.copy else "with the copy")
        if not self.results.copy:
            self.results.note(receive() or {})
        while worker.trials and time.monotonic() < end and (outcome := receive()) is not None:
            self.results.add(worker.trials.popleft(), outcome)
