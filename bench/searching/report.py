"""A search's raw results as Markdown."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

from comparison.tables import markdown

Result: TypeAlias = dict[str, Any]

CLIFF = 2
LOW_SHARE = 0.2


def model_seconds(result: Result) -> float:
    return max(result["bytes_seconds"], result["arithmetic_seconds"])


def share(result: Result) -> float:
    """A job that failed has none of the model."""
    return model_seconds(result) / result["seconds"] if "seconds" in result else 0


def job_cells(result: Result) -> list[str]:
    taps = (f", {n} @{name}" for name, n in result["vectors"].items() if name.startswith("taps"))
    return [f"`{result['pipeline']}`", result["input"] + "".join(taps)]


def slowest(results: list[Result]) -> list[list[str]]:
    return [
        [
            *job_cells(result),
            f"{1000 * result['seconds']:.2f}",
            "bytes" if model_seconds(result) == result["bytes_seconds"] else "arithmetic",
            f"{share(result):.1%}",
        ]
        for result in sorted(results, key=share)
    ]


def cliffs(results: list[Result]) -> list[list[str]]:
    pairs = defaultdict(list)
    for result in sorted(results, key=lambda result: result["seconds"]):
        pairs[result["job"]].append(result)
    steps = [(pair[-1]["seconds"] / pair[0]["seconds"], pair) for pair in pairs.values()]
    rows = []
    for ratio, pair in sorted(steps, key=lambda step: -step[0]):
        if ratio > CLIFF:
            quick, slow = pair
            changed = (a for a, b in zip(job_cells(quick), job_cells(slow), strict=True) if a != b)
            expected = model_seconds(slow) / model_seconds(quick)
            rows.append([*job_cells(slow), " on ".join(changed), f"{ratio:.1f}", f"{expected:.1f}"])
    return rows


def by_kind(results: list[Result]) -> list[list[str]]:
    shares = defaultdict(list)
    for result in results:
        for kind in set(result["kinds"]):
            shares[kind].append(share(result))
    return [
        [kind, str(len(found)), f"{median(found):.1%}", f"{min(found):.1%}"]
        for kind, found in sorted(shares.items(), key=lambda item: (median(item[1]), item[0]))
    ]


def counted(rows: list[list[str]], noun: str) -> str:
    return f"{len(rows)} {noun}{'s' * (len(rows) != 1)}"


def describe(path: Path, most_rows: int) -> str:
    setting, *results = map(json.loads, path.read_text().splitlines())
    drawn = [result for result in results if not result["is_neighbour"]]
    if not drawn:
        raise SystemExit("no job was measured: the time was too short")
    timed = [result for result in results if "seconds" in result]
    shares, steep = [share(result) for result in drawn], cliffs(timed)
    failures = [[*job_cells(r), r["failure"]] for r in results if "failure" in r]
    lowest = slowest([result for result in timed if not result["is_neighbour"]])
    tables = {
        "Furthest below the model": (
            ["Pipeline", "Input", "ms", "Bound by", "Share"],
            lowest[:most_rows],
        ),
        "Cliffs": (
            ["Pipeline", "Input", "Its quicker neighbour", "Times as long", "In the model"],
            steep[:most_rows],
        ),
        "Failures": (["Pipeline", "Input", "Cause"], failures),
        "Jobs that have a kind of step": (["Kind", "Jobs", "Median", "Worst"], by_kind(drawn)),
    }
    paragraphs = [
        f"{setting['hardware']}: copy {setting['copy'] / 1e9:,.1f} GB/s; "
        f"{setting['f32'] / 1e9:,.0f} G multiply-adds a second in f32, "
        f"and {setting['f64'] / 1e9:,.0f} G in f64",
        *(f"{title}\n\n{markdown(*table)}" for title, table in tables.items() if table[1]),
        f"{len(drawn)} of {setting['jobs']} jobs: median {median(shares):.1%} of the model, "
        f"worst {min(shares):.1%}, {sum(each < LOW_SHARE for each in shares)} under "
        f"{LOW_SHARE:.0%}. With their neighbours: {counted(steep, 'cliff')}, "
        f"{counted(failures, 'failure')}.",
    ]
    return "\n\n".join(paragraphs) + "\n"
