"""Compiles jobs side by side, and then times them one at a time in a worker process.

A job that crashes or hangs costs only its own result: a new worker takes the rest.
"""

import itertools
import json
import math
import multiprocessing
import os
import time
import warnings
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import sweepmill
from comparison.devices import DEVICES, Device
from comparison.trials import Outcome, Referee, describe, named, seconds_per_call
from comparison.workers import PROCESSES

from .inputs import Inputs, JobPipeline
from .jobs import Job
from .model import Flow, Rates

COMPILING_SHARE = 0.6
"""Of the time limit. What is not compiled by then is compiled at its turn."""
START_SECONDS = 60
PATIENCE_SECONDS = {"cpu": 20, "cuda": 6}

CHAINS, ROUNDS = 4, 4096
MULTIPLY_ADDS = f"""
T a = x, b = x + 1, c = x + 2, d = x + 3;
#pragma unroll 64
for (int k = 0; k < {ROUNDS}; k++) {{ a = a * x + x; b = b * x + x; c = c * x + x; d = d * x + x; }}
y = a + b + c + d;
"""


def multiply_add_rate(device: Device, dtype: str) -> float:
    """A product of matrices nears a CPU's peak, but on a GPU it may use tensor cores."""
    if device.name == "cpu":
        square = np.ones((1536, 1536), dtype)
        call, count = partial(np.matmul, square, square), len(square) ** 3
    else:
        import cupy

        kernel = cupy.ElementwiseKernel("T x", "T y", MULTIPLY_ADDS, "multiply_adds")
        x = cupy.full(1 << 22, 0.5, dtype)
        call, count = partial(kernel, x), x.size * CHAINS * ROUNDS
    call()
    device.wait()
    return count / seconds_per_call(call, lambda _: device.wait(), math.inf, device.timing_seconds)


def measure_rates(device: Device) -> Rates:
    copy = Referee(device).copy_rate()
    return Rates(copy, multiply_add_rate(device, "float32"), multiply_add_rate(device, "float64"))


def time_job(device: Device, inputs: Inputs, job: Job) -> Outcome:
    pipeline, arrays = JobPipeline(job, device.name), inputs.of(job)
    results = pipeline(arrays[0])
    device.wait()
    out = None if job.steps[-1].kind == "peaks" else results  # A peak table cannot be an `out`.
    turns = itertools.cycle(arrays[::-1])
    seconds = seconds_per_call(
        lambda: pipeline(next(turns), out=out),
        lambda _: device.wait(),
        device.slow_seconds,
        device.timing_seconds / 3,
    )
    return {"seconds": seconds, "output_bytes": sum(x.nbytes for x in named(results).values())}


def serve(pipe: Connection, name: str, jobs: list[Job]) -> None:
    warnings.simplefilter("ignore", sweepmill.DataWarning)
    device = DEVICES[name](1)
    inputs = Inputs(device, jobs)
    pipe.send(device.describe())
    while True:
        job = pipe.recv()
        if job == "rates":
            pipe.send(measure_rates(device))
            continue
        try:
            outcome = time_job(device, inputs, job)
        except Exception as error:
            outcome = {"failure": describe(error)}
        # After a kernel's fault this raises, and the worker gives way to one with a sound context.
        device.wait()
        pipe.send(outcome)


class Worker:
    def __init__(self, device: str, jobs: list[Job], deadline: float) -> None:
        self.deadline = deadline
        self.pipe, far_end = PROCESSES.Pipe()
        self.process = PROCESSES.Process(target=serve, args=(far_end, device, jobs))
        self.process.start()
        far_end.close()

    def receive(self, patience: float) -> Any:
        """None if the worker has died, or stays silent."""
        patience = min(self.deadline - time.monotonic(), patience)
        with suppress(EOFError, ConnectionError):
            return self.pipe.recv() if patience > 0 and self.pipe.poll(patience) else None
        return None

    def ask(self, question: Job | str, patience: float) -> Any:
        with suppress(ConnectionError):
            self.pipe.send(question)
        return self.receive(patience)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def compile_job(job: Job) -> None:
    with suppress(Exception):  # It fails again at its turn, which records why.
        JobPipeline(job, "cuda").plan(0)


def compile_ahead(jobs: list[Job], deadline: float) -> None:
    """Fills the kernel cache, which all processes share."""
    with PROCESSES.Pool(len(os.sched_getaffinity(0))) as pool:
        done = pool.imap_unordered(compile_job, jobs)
        with suppress(multiprocessing.TimeoutError):
            for _ in jobs:
                done.next(max(min(deadline - time.monotonic(), START_SECONDS), 0))


def raw_result(index: int, job: Job, outcome: Outcome, rates: Rates) -> Outcome:
    flow = Flow(job)
    moving, computing = flow.seconds(outcome.get("output_bytes", 0), rates)
    return {
        "job": index // 2,
        "is_neighbour": index % 2 == 1,
        "pipeline": flow.text,
        "input": str(job),
        "vectors": flow.vectors,
        "kinds": [step.kind for step in job.steps],
        "bytes_seconds": moving,
        "arithmetic_seconds": computing,
    } | outcome


def search(device: str, pairs: list[tuple[Job, Job]], seconds: float, path: Path) -> None:
    """Writes a line of JSON for the device, and then one for each job as it ends."""
    started, jobs = time.monotonic(), [job for pair in pairs for job in pair]
    deadline, patience = started + seconds, PATIENCE_SECONDS[device]
    turns = list(enumerate(jobs))
    if device == "cuda":
        # If time runs short, only neighbours are lost. A CPU is too noisy to part the pairs.
        turns = turns[::2] + turns[1::2]
        PROCESSES.set_forkserver_preload(["torch", "sweepmill"])  # Neither starts CUDA.
    worker = Worker(device, jobs, deadline)
    try:
        if device == "cuda":
            compile_ahead([job for _, job in turns], started + COMPILING_SHARE * seconds)
        setting = {"jobs": len(pairs), "compiling_seconds": time.monotonic() - started}
        hardware = worker.receive(START_SECONDS)
        if not (rates := hardware and worker.ask("rates", START_SECONDS)):
            raise SystemExit("nothing was measured: the device failed, or the time was too short")
        with path.open("w", buffering=1) as file:
            print(json.dumps(setting | {"hardware": hardware} | rates._asdict()), file=file)
            for index, job in turns:
                outcome = worker.ask(job, patience)
                if not outcome and time.monotonic() >= deadline:
                    return
                lost = {"failure": f"it crashed, or took over {patience} s"}
                print(json.dumps(raw_result(index, job, outcome or lost, rates)), file=file)
                if not outcome:
                    worker.stop()
                    worker = Worker(device, jobs, deadline)
                    if not worker.receive(START_SECONDS):
                        return
    finally:
        worker.stop()
