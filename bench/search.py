"""Times random jobs, and lists those furthest below a model and those beside a cliff.

    python bench/search.py --device cuda --seed 1 --jobs 300 --seconds 90
    python bench/search.py --device cpu --seed 1 --jobs 100
    python bench/search.py --report build/search/cuda-1.jsonl

A seed fixes the jobs: pipelines, parameters, types, shapes and layouts. Each job has a neighbour,
with one size changed a little. If either takes over twice as long as the other, that is a cliff.
Results are not checked here; tests/pipelines does that. A GPU needs PyTorch and CuPy.

The model's time is the longer of two, and a job's share is that time over its own.

1. The least bytes, at the measured rate of a large copy. They are the input that is needed and the
   outputs. A line of over 16,384 values fits in no multiprocessor, so its transform is stored and
   read once more, and a formula with its reduction reads the input twice. So does a formula with a
   reduction of all records.
2. The least operations, at the measured rate of multiply-adds in f32, or in f64 for work in f64.

   | Stage                                | Operations for each real value, or part of a complex one
   | value by value, reductions, cumsum   | 1 for each step; 8 for a root, logarithm, angle or turn
   | movsum, movmean, movmin, movmax      | 3
   | fir, gaussian, decimate, resize      | 1 for each tap of each result
   | a transform of n                     | 2.5 log2 n; with a prime factor above 7, two transforms
   |                                      | of the first power of two from 2n - 1 up
   | fir of n taps with method=fft        | two transforms of 4n for each 3n results
   | recursive filters                    | 5 in f64 for each section, and twice that for zero phase
   | median; movmedian of n               | 16; 32 log2 n, for two heaps
   | variety and majority of side n       | 8n, for counts that slide
   | histograms                           | 8, or 64 with over 16,384 bins
   | peaks, crossing, unwrap              | 4

So on an H100 the lowest targets of `sweepmill bench` are these shares of the model: 52% for a fir
of 1,024 taps, 38% for variety(15), 35% for 65,536 bins, 27% for movmedian(31), and 22% for a
transform of 4,099.
"""

import argparse
from pathlib import Path

from searching import report
from searching.drawing import draw
from searching.timing import search

VALUES = {"cpu": 1 << 24, "cuda": 1 << 27}
FEWEST_VALUES = 1 << 16


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--device", choices=list(VALUES), default="cpu")
    add("--seed", type=int, default=1, metavar="N")
    add("--jobs", type=int, default=300, metavar="N", help="not counting neighbours (300)")
    add("--seconds", type=float, default=600, metavar="S", help="stop after this long (600)")
    add("--values", type=int, metavar="N", help="in an input (2^24 on the CPU, 2^27 on a GPU)")
    add("--rows", type=int, default=25, metavar="N", help="in each list (25)")
    add("--output", type=Path, default=Path("build/search"), metavar="FOLDER")
    add("--report", type=Path, metavar="RESULTS", help="of an earlier run, and measure nothing")
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    values = VALUES[options.device] if options.values is None else options.values
    if min(options.jobs, options.rows) < 1 or not options.seconds > 0:
        parser.error("--jobs, --rows and --seconds must be above zero")
    if values < FEWEST_VALUES:
        parser.error(f"--values must be at least {FEWEST_VALUES}")
    if options.report and not options.report.is_file():
        parser.error(f"there is no file {options.report}")
    path = options.report or options.output / f"{options.device}-{options.seed}.jsonl"
    if not options.report:
        options.output.mkdir(parents=True, exist_ok=True)
        pairs = [draw(options.seed, index, values) for index in range(options.jobs)]
        search(options.device, pairs, options.seconds, path)
    text = report.describe(path, options.rows)
    if not options.report:
        path.with_suffix(".md").write_text(text)
    print(text, end="")


if __name__ == "__main__":
    main()
