"""The chain workload through Sweepmill and in plain dask.array, on one cluster.

    python bench/dask_chain.py [--records 20000] [--workers 2]

The input is held in the workers' memory, so that reading it costs neither side anything.
"""

import argparse
import statistics
import time
from typing import Any

import dask.array as da
import numpy as np
import sweepmill
from distributed import Client, wait

CHAIN = "accumulate(4) | abs | movmean(32, samples) | max(samples)"
SAMPLES, RECORDS_IN_CHUNK = 45000, 500


def magnitudes(x: Any) -> Any:
    return abs(x.reshape(-1, 4, SAMPLES).sum(1, dtype=np.int32))


def with_windows(x: Any) -> Any:
    windows = da.lib.stride_tricks.sliding_window_view(
        magnitudes(x).astype(np.float32), 32, 1, automatic_rechunk=False
    )
    return windows.mean(-1).max(1)


def with_cumulative_sums(x: Any) -> Any:
    """Integer sums may wrap, and their differences are still exact."""
    sums = magnitudes(x).cumsum(1, dtype=np.int32)
    return da.maximum(sums[:, 31], (sums[:, 32:] - sums[:, :-32]).max(1)).astype(np.float32) / 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20000)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    jobs = {
        "Sweepmill": sweepmill.Pipeline(CHAIN),
        "dask.array, cumulative sums": with_cumulative_sums,
        "dask.array, sliding windows": with_windows,
    }
    with Client(n_workers=arguments.workers, threads_per_worker=1, dashboard_address=None):
        shape, chunks = (arguments.records, SAMPLES), (RECORDS_IN_CHUNK, SAMPLES)
        x = da.random.default_rng(0).integers(-(2**15), 2**15, shape, np.int16, chunks=chunks)
        x = x.persist()
        wait(x)
        expected = jobs["Sweepmill"](x).compute()
        print("| Job | Seconds | GB/s |\n|---|---|---|")
        for name, job in jobs.items():
            times = []
            for _ in range(3):
                start = time.perf_counter()
                result = job(x).compute()
                times.append(time.perf_counter() - start)
                np.testing.assert_allclose(result, expected, 1e-5)
            median = statistics.median(times)
            print(f"| {name} | {median:.3f} | {x.nbytes / median / 1e9:.2f} |")


if __name__ == "__main__":
    main()
