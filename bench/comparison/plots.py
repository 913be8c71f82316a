"""The sweep as one picture."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import mode

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .peer import OURS
from .results import Results
from .workloads import Case

COLOURS = "#0b5cad", "#e08214", "#5aa469", "#9970ab", "#8c6d31"
COLUMNS = 4
CEILING = 125


def position(case: Case) -> tuple[float, str]:
    """Where a case lies along a panel, and its tick."""
    if case.workload == "shapes":
        return math.log2(case.records), ""
    if case.workload == "squares":
        return case.records, str(case.records)
    return case.channels * 1000 + case.header * 10 + case.offset, case.layout or "dense"


def panels(results: Results) -> dict[str, list[Case]]:
    order = {"shapes": 0, "layouts": 1, "squares": 2}
    titled = defaultdict(list)
    for case in sorted(results.outcomes, key=lambda c: (order[c.workload], c.pipeline, c.type)):
        name = "the pipelines above" if case.workload == "layouts" else case.pipeline
        titled[f"{name}, {case.type}"].append(case)
    return titled


def draw_panel(axes: Axes, results: Results, cases: list[Case]) -> None:
    """A dot for each case, and a line through the worst at each place."""
    sweep = cases[0].workload
    ticks = dict(sorted(map(position, cases)))
    places = {key: key if sweep == "shapes" else i for i, key in enumerate(ticks)}
    for peer, colour in zip(results.peers, COLOURS, strict=False):
        shares = defaultdict(list)
        for case in cases:
            if share := results.share(case, peer):
                shares[places[position(case)[0]]].append(min(share, CEILING - 2))
        dots = [(place, share) for place in sorted(shares) for share in shares[place]]
        style = {"color": colour, "zorder": 3 if peer == OURS else 2}
        axes.plot([x for x, _ in dots], [y for _, y in dots], ".", ms=3, alpha=0.6, **style)
        worst = [min(shares[place]) for place in sorted(shares)]
        axes.plot(sorted(shares), worst, lw=2 if peer == OURS else 1.2, **style)
    if cases[0].target:
        axes.axhline(cases[0].target, color="0.4", ls="--", lw=1)
    if sweep == "shapes":
        elements = mode(round(math.log2(case.records * case.samples)) for case in cases)
        axes.locator_params("x", integer=True)
        axes.set_xlabel(f"$i$: $2^i$ records of $2^{{{elements}-i}}$ samples, and ±1")
    else:
        axes.set_xticks(list(places.values()), list(ticks.values()), rotation=35, ha="right")
        axes.set_xlabel("side of a square" if sweep == "squares" else "layout, in elements")
    axes.set_ylim(0, CEILING)
    axes.grid(axis="y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)


def draw(results: Results, path: Path) -> None:
    titled = panels(results)
    rows = math.ceil(len(titled) / COLUMNS)
    figure = Figure((3.4 * COLUMNS, 2.5 * rows + 0.8), layout="constrained")
    for i, (title, cases) in enumerate(titled.items()):
        axes = figure.add_subplot(rows, COLUMNS, i + 1, title=title)
        draw_panel(axes, results, cases)
        axes.set_ylabel("" if i % COLUMNS else "share of copy, %")
    keys = [Line2D([], [], color=c, label=p) for p, c in zip(results.peers, COLOURS, strict=False)]
    keys.append(Line2D([], [], color="0.4", ls="--", label="target"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.suptitle(f"{results.title()}. Dots are cases, and lines join the worst.")
    figure.savefig(path, dpi=100)
