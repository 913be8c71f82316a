"""A whole fibre-sensing job on a folder of HDF5 files, by the command sweepmill and in DASCore.

    python bench/fibre_job.py [--files 8] [--loci 2048] [--threads N]

The job takes off each record's median, band-passes with zero phase, and gives the band's energy and
each locus's greatest STA/LTA. The files are simulated, in PRODML, and are read from the page cache.
Both sides have the same threads. The command's time includes its start and its output file;
DASCore's leaves out its import and its index of the folder.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bottleneck
import dascore
import h5py
import numpy as np
from comparison.workloads import find_command

RATE, BAND = 200, (5, 20)
"""In Hz."""
START, STEP = np.datetime64("2024-01-01", "us"), np.timedelta64(10**6 // RATE, "us")
FILE_RECORDS, GROUP, SHORT, LONG = 6000, 100, 20, 400
HEAD, TAIL = 200, 100
"""Records at the ends of the recording that the trigger leaves out."""
PIECE, SETTLING = 12000, 400
"""DASCore takes so many records at a time, and so many more each way for the filter to settle."""
TARGET, TOLERANCE = 5, 2e-3


class Result(NamedTuple):
    band: np.ndarray
    trigger: np.ndarray


def simulate(rng: np.random.Generator, loci: int) -> np.ndarray:
    """Noise, the laser's noise that all loci share, and a wave of 12 Hz that crosses the fibre."""
    x = 100 * rng.standard_normal((FILE_RECORDS, loci), np.float32)
    x += 300 * rng.standard_normal((FILE_RECORDS, 1), np.float32)
    arrivals = rng.uniform(5, 20) + abs(np.arange(loci) - rng.integers(loci)) / 500
    since = np.arange(FILE_RECORDS, dtype=np.float32)[:, None] / RATE - arrivals.astype(np.float32)
    x += 500 * np.exp(-np.minimum((since / 0.2) ** 2, 50)) * np.sin(2 * np.pi * 12 * since)
    return x.round().astype(np.int16)


def write_prodml(path: Path, x: np.ndarray, first: int) -> None:
    times = START + (first + np.arange(len(x))) * STEP
    span = {"PartStartTime": f"{times[0]}+00:00", "PartEndTime": f"{times[-1]}+00:00"}
    loci = {"NumberOfLoci": x.shape[1], "StartLocusIndex": 0}
    with h5py.File(path, "w") as file:
        acquisition = file.create_group("Acquisition")
        acquisition.attrs.update(loci, schemaVersion="2.0", uuid="simulated")
        acquisition.attrs.update(PulseRate=4000.0, PulseWidth=50.0, SpatialSamplingInterval=1.0)
        acquisition.attrs.update(SpatialSamplingIntervalUnit="m", GaugeLength=10.0)
        raw = acquisition.create_group("Raw[0]")
        raw.attrs.update(loci, OutputDataRate=float(RATE), RawDescription="Strain rate")
        data = raw.create_dataset("RawData", data=x, chunks=(1024, x.shape[1]))
        data.attrs.update(span, Dimensions=np.array([b"time", b"locus"]))
        raw.create_dataset("RawDataTime", data=times.astype(np.int64)).attrs.update(span)


def by_command(files: list[Path], output: Path, threads: int) -> Result:
    short, long = (f"movmean({n}, records, nearest, align=end)" for n in (SHORT, LONG))
    pipeline = f"""
        x - median(samples)
        | bandpass({BAND[0] / RATE}, {BAND[1] / RATE}, records, zero_phase=true) | power | {{
            band: accumulate({GROUP}, mean) | db,
            trigger: crop({HEAD}, {len(files) * FILE_RECORDS - TAIL}, records) | {short} / {long}
                | crop({LONG}, inf, records) | max(records)
        }}"""
    options = ["--device", "cpu", "--threads", str(threads), "--quiet", "--force", "-o", output]
    done = subprocess.run([find_command(), "run", pipeline, *files, *options], capture_output=True)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    with h5py.File(output) as file:
        return Result(file["band"][...], file["trigger"][...])


def band_power(patch: Any) -> np.ndarray:
    return np.square(patch.pass_filter(time=BAND, corners=4, zerophase=True).data)


def by_own_methods(patch: Any) -> tuple[np.ndarray, np.ndarray]:
    """The power, and its STA/LTA. Of DASCore's two rolling means, that of pandas is the quicker."""
    power = patch.new(data=band_power(patch.demedian("distance")))
    short, long = (power.rolling(time=n, samples=True, engine="pandas") for n in (SHORT, LONG))
    return power.data, (short.mean() / long.mean()).data


def with_bottleneck(patch: Any) -> tuple[np.ndarray, np.ndarray]:
    """The same, with quicker medians and means than DASCore has."""
    ranked, loci = np.sort(patch.data, 1), patch.shape[1]
    medians = ranked[:, (loci - 1) // 2 : loci // 2 + 1].mean(1, keepdims=True)
    by_locus = band_power(patch.new(data=patch.data - medians)).T
    ratio = bottleneck.move_mean(by_locus, SHORT)
    ratio /= bottleneck.move_mean(by_locus, LONG)
    return by_locus.T, ratio.T


def in_dascore(spool: Any, records: int, measure: Callable[[Any], Any], threads: int) -> Result:
    lead_in = SETTLING + LONG

    def reduce_piece(patch: Any) -> Result:
        offset = round((patch.get_coord("time").min() - START) / STEP)
        first, stop = lead_in if offset else 0, lead_in + PIECE
        if first >= patch.shape[0]:  # The piece before has it all.
            return Result(np.empty((0, patch.shape[1])), np.zeros(patch.shape[1]))
        power, ratio = measure(patch.new(data=patch.data.astype(np.float32)))
        groups = power[first:stop].reshape(-1, GROUP, power.shape[1])
        watched = ratio[max(first, HEAD + LONG - offset) : min(stop, records - TAIL - offset)]
        return Result(10 * np.log10(groups.mean(1)), watched.max(0, initial=0))

    overlap = (lead_in + SETTLING) / RATE
    pieces = spool.chunk(time=PIECE / RATE + overlap, overlap=overlap, keep_partial=True)
    # With a pool, the spool's own `map` gives other pieces than these (DASCore 0.1.24).
    with ThreadPoolExecutor(threads) as pool:
        results = pool.map(lambda i: reduce_piece(pieces[i]), range(len(pieces)))
        bands, triggers = zip(*results, strict=True)
    return Result(np.concatenate(bands), np.max(triggers, 0))


def timed(job: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def difference(found: Result, expected: Result) -> float:
    """The greatest of any energy or trigger, as a share of that value."""
    if any(a.shape != b.shape for a, b in zip(found, expected, strict=True)):
        return np.inf
    ratios = 10 ** ((found.band - expected.band) / 10), found.trigger / expected.trigger
    return float(np.max([abs(ratio - 1).max() for ratio in ratios]))


def compare(scratch: Path, options: argparse.Namespace) -> None:
    folder, rng = scratch / "recording", np.random.default_rng(0)
    folder.mkdir()
    files = [folder / f"{i:04}.h5" for i in range(options.files)]
    for i, path in enumerate(files):
        write_prodml(path, simulate(rng, options.loci), i * FILE_RECORDS)
    records, spool = len(files) * FILE_RECORDS, dascore.spool(folder).update(progress=None)
    jobs = {
        "sweepmill run": partial(by_command, files, scratch / "results.h5", options.threads),
        "DASCore": partial(in_dascore, spool, records, by_own_methods, options.threads),
        "DASCore with NumPy and bottleneck": partial(
            in_dascore, spool, records, with_bottleneck, options.threads
        ),
    }
    runs = {name: timed(job, options.repeats) for name, job in jobs.items()}
    (our_seconds, ours), *theirs = runs.values()
    print(f"i16 {records} x {options.loci} in {len(files)} files, threads {options.threads},")
    print(f"DASCore {dascore.__version__}\n\n| Job | Seconds | MB/s | Differs by |")
    print("|---|--:|--:|--:|")
    for name, (seconds, result) in runs.items():
        rate = 2 * records * options.loci / seconds / 1e6
        print(f"| {name} | {seconds:.3f} | {rate:.0f} | {difference(result, ours):.1g} |")
    if not all(difference(result, ours) <= TOLERANCE for _, result in theirs):
        raise SystemExit(f"the results differ by more than {TOLERANCE}")
    plain, helped = (seconds / our_seconds for seconds, _ in theirs)
    print(f"\n{plain:.1f} times DASCore's rate (target {TARGET}); {helped:.1f} times the last's.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--files", type=int, default=8, help="of 30 seconds each (8)")
    parser.add_argument("--loci", type=int, default=2048, help="places along the fibre (2048)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3, help="whose median time counts (3)")
    options = parser.parse_args()
    if min(vars(options).values()) < 1 or options.loci < 2:
        parser.error("--loci takes a number from 2 up, and the others from 1 up")
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), options)


if __name__ == "__main__":
    main()
