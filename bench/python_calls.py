"""What a repeated call from Python costs, and the mean of host floats beside NumPy's.

python bench/python_calls.py [--largest 1e9]
"""

import argparse
import importlib
import importlib.util
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sweepmill


def seconds(call: Callable[[], object], between_rounds: Callable[[], object] = int) -> float:
    """The median of seven rounds. A round is too short to fill a GPU's queue of launches."""
    call()
    number = int(np.clip(0.02 / timeit.timeit(call, number=1), 1, 200))
    return statistics.median(timeit.repeat(call, between_rounds, number=number, repeat=7)) / number


def small_inputs() -> dict[str, tuple[Any, Callable[[], object]]]:
    """An array of each library at hand, and how to wait for its device."""
    x = np.ones((8, 64), np.int16)
    inputs: dict[str, tuple[Any, Callable[[], object]]] = {"NumPy": (x, int)}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        inputs["PyTorch, CPU"] = torch.tensor(x), int
        if torch.cuda.is_available():
            inputs["PyTorch, CUDA"] = torch.tensor(x, device="cuda"), torch.cuda.synchronize
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        inputs["CuPy"] = cupy.array(x), cupy.cuda.runtime.deviceSynchronize
    return inputs


def print_call_costs() -> None:
    print(
        "| Input | Pipeline | `run`, µs | `Pipeline`, µs | with `out=`, µs |\n|---|---|---|---|---|"
    )
    for name, (x, wait) in small_inputs().items():
        for text in ("accumulate(2) | cast(f32)", "mean"):
            pipeline = sweepmill.Pipeline(text)
            calls = (
                partial(sweepmill.run, text, x),
                partial(pipeline, x),
                partial(pipeline, x, out=pipeline(x)),
            )
            costs = " | ".join(f"{seconds(call, wait) * 1e6:.1f}" for call in calls)
            shown = text.replace("|", r"\|")
            print(f"| {name} | `{shown}` | {costs} |")


def print_means(largest: int) -> None:
    print("\n| Floats | `auto`, µs | `cpu`, µs | NumPy, µs |\n|---|---|---|---|")
    values = np.resize(np.random.default_rng(0).random(1_000_003, np.float32), largest)
    for size in (10**3, 10**4, 10**5, 10**6, 6_400_000, 10**8, 10**9):
        if size > largest:
            return
        x = values[:size]
        calls = [partial(sweepmill.run, "mean", x, device=device) for device in ("auto", "cpu")]
        np.testing.assert_allclose(calls[0](), x.mean(dtype=np.float64), 1e-6)
        times = " | ".join(f"{seconds(call) * 1e6:,.1f}" for call in (*calls, x.mean))
        print(f"| {size:,} | {times} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=float, default=1e8, help="the most floats in a mean")
    largest = int(parser.parse_args().largest)
    print_call_costs()
    print_means(largest)
