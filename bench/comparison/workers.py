"""Runs trials in worker processes, which compile side by side and measure one at a time.

A worker takes its turn as soon as it is ready, and the others are suspended meanwhile, since
compilers use the GPU too. A peer that crashes or hangs costs one trial: a new worker takes the
rest of its list.
"""

import multiprocessing
import os
import signal
import time
import warnings
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import sweepmill

from .devices import DEVICES
from .peer import OURS, PEERS
from .results import Results
from .trials import Referee, Trial

WARMING_SHARE = 0.75
"""Of the time limit. What is not compiled by then is compiled at its trial."""
PATIENCE_SECONDS = 25
SETTLING_SECONDS = 0.1
"""For the kernels that suspended workers have queued."""

PROCESSES = multiprocessing.get_context("forkserver")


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
    pipe.recv()
    time.sleep(SETTLING_SECONDS)
    pipe.send({"hardware": referee.device.describe(), "copy": referee.copy_rate()})
    for trial in trials:
        outcome = referee.judge(trial)
        # After a kernel's fault this raises, and the worker gives way to one with a sound context.
        referee.device.wait()
        pipe.send(outcome)


class Worker:
    def __init__(self, device: str, shrink: int, trials: list[Trial], warm_by: float) -> None:
        self.trials = deque(trials)
        self.pipe, far_end = PROCESSES.Pipe()
        self.process = PROCESSES.Process(
            target=serve, args=(far_end, device, shrink, trials, warm_by)
        )
        self.process.start()
        far_end.close()

    def receive(self, deadline: float) -> Any:
        """None if the worker has died, or is silent until the deadline."""
        patience = min(deadline - time.monotonic(), PATIENCE_SECONDS)
        try:
            return self.pipe.recv() if patience > 0 and self.pipe.poll(patience) else None
        except (EOFError, ConnectionError):
            return None

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            if self.process.pid and self.process.is_alive():
                os.kill(self.process.pid, number)

    def stop(self) -> None:
        self.signal(signal.SIGKILL)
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
        if self.results.device == "cuda":
            PROCESSES.set_forkserver_preload(["torch", "sympy"])  # Neither starts CUDA.
        try:
            for hand in deal(self.results.device, trials):
                self._hire(hand, self.warm_by)
            # The peers' checks need the plans that the first worker compiles.
            worker = self._next_ready(self.workers[:1])
            while worker:
                self._take_turn(worker)
                worker = self._next_ready(self.workers)
        finally:
            for worker in self.workers:
                worker.stop()

    def _hire(self, trials: list[Trial], warm_by: float) -> None:
        self.workers.append(Worker(self.results.device, self.results.shrink, trials, warm_by))

    def _next_ready(self, workers: list[Worker]) -> Worker | None:
        left = self.deadline - time.monotonic()
        ready = wait([worker.pipe for worker in workers], left) if workers and left > 0 else []
        return next((worker for worker in workers if worker.pipe in ready), None)

    def _take_turn(self, worker: Worker) -> None:
        # A peer may take twice its even share of the time that is left.
        share = 1 if worker.trials[0].peer == OURS else 2 / (len(self.workers) + 1)
        end = time.monotonic() + share * (self.deadline - time.monotonic())
        others = [other for other in self.workers if other is not worker]
        for other in others:
            other.signal(signal.SIGSTOP)
        has_started = self._collect(worker, end)
        worker.stop()
        self.workers = others
        for other in others:
            other.signal(signal.SIGCONT)
        if worker.trials and time.monotonic() < end:
            self._replace(worker, has_started)

    def _collect(self, worker: Worker, end: float) -> bool:
        if not worker.receive(end):
            return False
        worker.pipe.send("go")
        if not (setting := worker.receive(end)):
            return False
        self.results.note(setting)
        while worker.trials and (outcome := worker.receive(end)) is not None:
            self.results.add(worker.trials.popleft(), outcome)
        return True

    def _replace(self, worker: Worker, has_started: bool) -> None:
        if not has_started:
            for trial in worker.trials:
                self.results.add(trial, {"absent": "its worker did not start"})
            return
        self.results.add(worker.trials.popleft(), {"failure": "it crashed or hung"})
        if worker.trials:
            self._hire(list(worker.trials), self.warm_by)
