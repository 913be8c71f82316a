"""How long the first plan of each workload takes, with the kernel cache empty and filled.

    python bench/planning.py --device cuda

CuPy starts CUDA beforehand. A process's first plan also pays for loading NVRTC.
"""

import argparse
import importlib
import multiprocessing
import os
import tempfile
import time

import sweepmill
from comparison.tables import markdown
from comparison.workloads import DTYPES, Case, table

ARRAY_LIBRARIES = {"cpu": "numpy", "cuda": "cupy"}


def milliseconds_to_plan(case: Case, device: str) -> float:
    x = importlib.import_module(ARRAY_LIBRARIES[device]).empty(case.shape, DTYPES[case.type])
    started = time.perf_counter()
    sweepmill.explain(case.pipeline, x, device=device)
    return 1000 * (time.perf_counter() - started)


def plan_in_new_processes(cases: list[Case], device: str, count: int) -> list[float]:
    with multiprocessing.get_context("spawn").Pool(count) as pool:
        return pool.starmap(milliseconds_to_plan, [(case, device) for case in cases], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=list(ARRAY_LIBRARIES), default="cuda")
    parser.add_argument("--jobs", type=int, default=1, help="processes that compile at once (1)")
    options = parser.parse_args()
    cases = list({(case.pipeline, case.type): case for case in table(options.device)}.values())
    with tempfile.TemporaryDirectory() as cache:
        # NVRTC would keep its own results in CUDA's cache.
        os.environ.update(SWEEPMILL_CACHE=cache, CUDA_CACHE_DISABLE="1")
        empty = plan_in_new_processes(cases, options.device, options.jobs)
        filled = plan_in_new_processes(cases, options.device, 1)
    rows = (
        [f"`{case.pipeline}`", str(case), f"{first:.1f}", f"{later:.1f}"]
        for case, first, later in zip(cases, empty, filled, strict=True)
    )
    print(markdown(["Pipeline", "Input", "Empty cache, ms", "From the cache, ms"], rows))


if __name__ == "__main__":
    main()
