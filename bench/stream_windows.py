"""Long windows along records in a stream of small pushes, beside a pointwise stream and a run.

python bench/stream_windows.py [--device cuda] [--push 16] [--samples 2048] [PIPELINE...]

A GPU needs PyTorch. On the CPU, the times are the processor time of all threads.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import sweepmill

POINTWISE = "x * 2"
WINDOWS = (
    "movmean(4096, records)",
    "movmax(4096, records, reflect)",
    "movsum(10001, records, zero, align=end)",
    "movmean(600, records)",
    "movmean(400, records)",
    "movmin(64, records)",
)
RECORDS = 32768
PUSHES_BETWEEN_READS = 16


def stream_through(stream: sweepmill.Stream, buffers: list[Any], out: Any) -> None:
    """Leaves the stream open, so the results at the far edge do not come."""
    done = 0
    for first in range(0, len(buffers), PUSHES_BETWEEN_READS):
        for buffer in buffers[first : first + PUSHES_BETWEEN_READS]:
            stream.push(buffer)
        is_idle = False
        while not is_idle:
            stream.wait("idle", "stalled")
            is_idle = stream.wait("idle", timeout=0)
            while batch := stream.read(out=out[done % (len(out) // 2) :]):
                done += len(batch.values)


def least_seconds(call: Callable[[], object], device: str) -> float:
    if device == "cpu":
        clock, wait = time.process_time, int
    else:
        clock, wait = time.perf_counter, importlib.import_module("torch").cuda.synchronize
    times = []
    for _ in range(4):
        wait()
        start = clock()
        call()
        wait()
        times.append(clock() - start)
    return min(times)


def measure(text: str, x: Any, device: str, push: int) -> tuple[float, float]:
    """Microseconds for each push of a stream, and for as many records of a run."""
    buffers = [x[first : first + push] for first in range(0, len(x), push)]
    pipeline = sweepmill.Pipeline(text, device=device, threads=1)
    whole = pipeline(x)
    out = x[: 4 * PUSHES_BETWEEN_READS * push] * 0
    with sweepmill.Stream(
        text,
        dtype="f32",
        samples=x.shape[1],
        device=device,
        place="host" if device == "cpu" else "device",
        threads=1,
        queue_depth=2 * PUSHES_BETWEEN_READS,
    ) as stream:
        streamed = least_seconds(lambda: stream_through(stream, buffers, out), device)
    run = least_seconds(lambda: pipeline(x, out=whole), device)
    return streamed / len(buffers) * 1e6, run / len(whole) * push * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", default=WINDOWS)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--push", type=int, default=16, help="records in a push")
    parser.add_argument("--samples", type=int, default=2048)
    given = parser.parse_args()
    x = np.random.default_rng(0).random((RECORDS, given.samples), np.float32)
    if given.device != "cpu":
        x = importlib.import_module("torch").tensor(x, device="cuda")
    pointwise, _ = measure(POINTWISE, x, given.device, given.push)
    print(f"A push of `{POINTWISE}` takes {pointwise:.1f} µs.\n")
    print("| Pipeline | A push, µs | Over a pointwise push | Over a run |\n|---|--:|--:|--:|")
    for text in given.pipelines:
        push, run = measure(text, x, given.device, given.push)
        print(f"| `{text}` | {push:.1f} | {push / pointwise:.2f} | {push / run:.2f} |")


if __name__ == "__main__":
    main()
