"""How long a process's first plan of each workload takes, with the kernel cache empty and filled.

    python bench/planning.py --device cuda

Each figure comes from a new process in which CuPy has started CUDA.
"""

import argparse
import importlib
import multiprocessing
import os
import tempfile
import time

import sweepmill
from comparison.tables import markdown
from comparison.workloads import DTYPES, TABLES, Case

ARRAY_LIBRARIES = {"cpu": "numpy", "cuda": "cupy"}


def milliseconds_to_plan(case: Case, device: str, cache: str) -> float:
    os.environ["SWEEPMILL_CACHE"] = cache
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # NVRTC keeps its own results there.
    x = importlib.import_module(ARRAY_LIBRARIES[device]).empty(case.shape, DTYPES[case.type])
    started = time.perf_counter()
    sweepmill.explain(case.pipeline, x, device=device)
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=list(TABLES), default="cuda")
    parser.add_argument("--jobs", type=int, default=1, help="processes at once (1)")
    options = parser.parse_args()
    cases = list({(case.pipeline, case.type): case for case in TABLES[options.device]}.values())
    importlib.import_module(ARRAY_LIBRARIES[options.device])  # once, for every fork
    with (
        tempfile.TemporaryDirectory() as caches,
        multiprocessing.get_context("fork").Pool(options.jobs, maxtasksperchild=1) as pool,
    ):
        tasks = [(case, options.device, f"{caches}/{i}") for i, case in enumerate(cases)]
        empty, filled = (pool.starmap(milliseconds_to_plan, tasks, 1) for _ in range(2))
    rows = (
        [f"`{case.pipeline}`", str(case), f"{first:.1f}", f"{later:.1f}"]
        for case, first, later in zip(cases, empty, filled, strict=True)
    )
    print(markdown(["Pipeline", "Input", "Empty cache, ms", "From the cache, ms"], rows))


if __name__ == "__main__":
    main()
