"""Runs workloads through Sweepmill and its peers, checks that they agree, and prints a table.

    python bench/compare.py --device cuda               the usual workloads
    python bench/compare.py --device cpu max resize     some of them
    python bench/compare.py --device cuda spectra       transforms, beside cuFFT, or FFTW and SciPy
    python bench/compare.py --device cuda recurrences   filters, running sums and medians
    python bench/compare.py --device cpu floors         everyday jobs, on one thread
    python bench/compare.py --device cuda sweep         shapes, squares and layouts, with a plot
    python bench/compare.py --draw build/compare/cuda-sweep.jsonl

The raw results, the table and the plot are left in one folder. A peer that is absent, fails or
disagrees is reported under the table. Host data on a GPU, long inputs and missing values have no
peers here; they are `sweepmill bench host length missing`.

The workloads and targets come from `sweepmill bench --list`. The command is $SWEEPMILL_CLI, or else
build/sweepmill, or else an installed one.
"""

import argparse
import random
from pathlib import Path

from comparison import tables, workloads
from comparison.peer import OURS, OURS_ALLOCATING, OWN_PEERS, PEERS, SWEEP_PEERS, TABLE_PEERS
from comparison.results import Results
from comparison.trials import Trial
from comparison.workers import Contest
from comparison.workloads import FLOORS, RECURRENCES, SPECTRA, SWEEPS, Case


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD")
    add("--device", choices=list(TABLE_PEERS), default="cpu")
    add("--peer", action="append", choices=list(PEERS)[2:], help="run only the peers so named")
    add("--seconds", type=float, default=600, help="stop measuring after this long (600)")
    add("--shrink", type=int, default=1, metavar="N", help="divide long axes by N, a power of two")
    add("--output", type=Path, default=Path("build/compare"), metavar="FOLDER")
    add("--resume", action="store_true", help="add to the folder's results what they lack")
    add("--draw", type=Path, metavar="RESULTS", help="report an earlier run, and measure nothing")
    return parser


def choose_cases(options: argparse.Namespace, parser: argparse.ArgumentParser) -> list[Case]:
    if options.shrink < 1 or options.shrink.bit_count() != 1:
        parser.error("--shrink takes a power of two")
    if options.workloads == [SPECTRA]:
        return workloads.spectra(options.device, options.shrink)
    if options.workloads == [RECURRENCES]:
        return workloads.table(options.device, options.shrink, RECURRENCES)
    if options.workloads == [FLOORS]:
        if options.device != "cpu":
            parser.error(f"{FLOORS} has peers only on the CPU; run sweepmill bench {FLOORS}")
        return workloads.floors(options.shrink)
    names = set(SWEEPS if options.workloads == ["sweep"] else options.workloads)
    table = workloads.table(options.device, options.shrink)
    for cases in table, workloads.sweep(options.device, options.shrink):
        if names <= {case.workload for case in cases}:
            return [case for case in cases if not names or case.workload in names]
    known = " ".join(dict.fromkeys(case.workload for case in table))
    parser.error(
        f"name any of: {known}; or any of: {' '.join(SWEEPS)}; "
        f"or sweep for those three; or {SPECTRA}, {RECURRENCES} or {FLOORS} alone"
    )


def sweep_trials(cases: list[Case], peers: list[str]) -> list[Trial]:
    """Ordered so that the time limit thins out the peers' points evenly.

    Only the first peer, which confirms the results, gets shapes with a sample more or fewer.
    """

    def is_odd(case: Case) -> bool:
        return case.workload == "shapes" and case.samples.bit_count() > 1

    mixed = sorted(random.Random(0).sample(cases, len(cases)), key=is_odd)
    theirs = [Trial(p, c) for c in mixed for p in peers if p == peers[0] or not is_odd(c)]
    return [Trial(OURS, case) for case in cases] + theirs


def measure(options: argparse.Namespace, cases: list[Case]) -> Results:
    if cases[0].workload in SWEEPS:
        kind = "sweep"
        peers = [OURS, *(options.peer or SWEEP_PEERS[options.device])]
        trials = sweep_trials(cases, peers[1:])
    else:
        kind = cases[0].workload if cases[0].workload in OWN_PEERS else "table"
        usual = OWN_PEERS.get(kind, TABLE_PEERS)
        peers = [OURS, OURS_ALLOCATING, *(options.peer or usual[options.device])]
        trials = [Trial(peer, case) for case in cases for peer in peers]
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.output / f"{options.device}-{kind}.jsonl"
    if not (options.resume and path.exists()):
        path.write_text("")
    results = Results(path)
    # Sweepmill runs again in any case, since its worker compiles the plans for the checks.
    trials = [trial for trial in trials if trial.peer == OURS or not results.has(trial)]
    peers = list(dict.fromkeys(results.peers + peers))
    results.note({"device": options.device, "shrink": options.shrink, "peers": peers})
    Contest(results, options.seconds).run(trials)
    return results


def main() -> None:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.draw and not options.draw.is_file():
        parser.error(f"there is no file {options.draw}")
    results = (
        Results(options.draw) if options.draw else measure(options, choose_cases(options, parser))
    )
    if not results.copy:
        raise SystemExit("nothing was measured: the device failed, or the time was too short")
    report = tables.report(results)
    results.path.with_suffix(".md").write_text(report)
    print(report, end="")
    if tables.is_sweep(results):
        from comparison import plots

        plots.draw(results, results.path.with_suffix(".png"))


if __name__ == "__main__":
    main()
