"""Reduces a folder of HDF5 files, taken in the order of their names as one recording.

    python examples/hdf5_archive.py 'power | accumulate(1000, mean)' ARCHIVE DATASET RESULTS

Without --scheduler it starts a cluster on this machine. Each result is saved as RESULTS/NAME.npy.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import h5py
import numpy as np
import sweepmill
import xarray as xr
from distributed import Client

CHUNK_BYTES = 256 << 20
CODING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")


def describe(path: Path, dataset: str) -> tuple[tuple[int, ...], np.dtype[Any], dict[str, Any]]:
    with h5py.File(path) as file:
        data = file[dataset]
        coding = {
            name: np.ravel(data.attrs[name]).tolist() for name in CODING if name in data.attrs
        }
        return data.shape, data.dtype, coding


def read(path: Path, dataset: str, first: int, stop: int) -> Any:
    with h5py.File(path) as file:
        return file[dataset][first:stop]


def open_archive(paths: list[Path], dataset: str) -> Any:
    """One lazy array, with the attributes for missing and packed values.

    Only the workers open the files.
    """
    found = dask.compute(*(dask.delayed(describe)(path, dataset) for path in paths))
    (_, *record), dtype, coding = found[0]
    step = max(1, CHUNK_BYTES // (math.prod(record) * dtype.itemsize))
    chunks = []
    for path, (shape, own_dtype, own_coding) in zip(paths, found, strict=True):
        if (list(shape[1:]), own_dtype) != (record, dtype):
            raise SystemExit(f"the records of {path} differ from those of {paths[0]}")
        if repr(own_coding) != repr(coding):  # as text, since NaN does not equal itself
            raise SystemExit(f"{path} has the attributes {own_coding}, but {paths[0]} {coding}")
        for first in range(0, shape[0], step):
            stop = min(first + step, shape[0])
            task = dask.delayed(read)(path, dataset, first, stop)
            chunks.append(da.from_delayed(task, (stop - first, *record), dtype))
    return xr.DataArray(da.concatenate(chunks), attrs=coding)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("archive", type=Path)
    parser.add_argument("dataset", help="its path in each file; the first axis is the records")
    parser.add_argument("results", type=Path)
    parser.add_argument("--scheduler", help="the address of a cluster, as tcp://HOST:PORT")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    paths = sorted(p.resolve() for p in arguments.archive.iterdir() if p.suffix in (".h5", ".hdf5"))
    if not paths:
        raise SystemExit(f"{arguments.archive} holds no .h5 or .hdf5 file")

    # h5py reads on one thread at a time, so local workers are processes of one thread.
    local = {} if arguments.scheduler else {"threads_per_worker": 1, "dashboard_address": None}
    with Client(arguments.scheduler, **local):
        archive = open_archive(paths, arguments.dataset)
        lazy = sweepmill.run(arguments.pipeline, archive, device=arguments.device)
        (results,) = dask.compute(lazy if isinstance(lazy, dict) else {"result": lazy})

    arguments.results.mkdir(exist_ok=True)
    for name, values in results.items():
        np.save(arguments.results / f"{name}.npy", values)
        print(f"{name}: {values.dtype} {values.shape} from {archive.nbytes / 1e9:.3g} GB")
        if "_FillValue" in getattr(values, "attrs", {}):
            print(f"{name}: missing values are {values.attrs['_FillValue']}")


if __name__ == "__main__":
    main()
