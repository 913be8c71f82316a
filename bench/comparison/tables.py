"""Results as Markdown."""

from collections import defaultdict
from collections.abc import Iterable

from .peer import OURS, OURS_ALLOCATING, PEERS
from .results import Results
from .trials import TOLERANCE
from .workloads import BEST_PEER, SWEEPS, Case

LEGEND = """\
A share is (input bytes + output bytes) / time, over the copy's rate. Each peer has the fastest of
its formulations that agree with Sweepmill; ~ marks one that computes nearly the same thing. A dash
means that it has none. The last column is Sweepmill's time over the best peer's, both called in
the same way: with an output that exists for {filling}, and making a new one for the others."""


def markdown(titles: list[str], rows: Iterable[list[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def rivals(results: Results) -> list[str]:
    return [peer for peer in results.peers if peer not in (OURS, OURS_ALLOCATING)]


def cell(results: Results, case: Case, peer: str) -> str:
    outcome = results.outcomes[case].get(peer)
    if way := results.best(case, peer):
        share = results.share(case, peer) or 0
        return f"{'~' * (way['error'] > TOLERANCE)}{share:.{int(share < 9.95)}f}%"
    if outcome is None:
        return "no time"
    if any("seconds" in way for way in outcome.get("ways", {}).values()):
        return "differs"
    if "absent" in outcome:
        return "absent"
    return "failed" if "failure" in outcome or "ways" in outcome else "-"


def time_over(results: Results, case: Case, peer: str) -> float | None:
    """Sweepmill's time over the peer's, both called in the same way."""
    ours = results.best(case, OURS if PEERS[peer].fills_output else OURS_ALLOCATING)
    theirs = results.best(case, peer)
    return ours["seconds"] / theirs["seconds"] if ours and theirs else None


def against_best(results: Results, case: Case) -> str:
    ratios = [(ratio, p) for p in rivals(results) if (ratio := time_over(results, case, p))]
    return "{:.2f} ({})".format(*max(ratios)) if ratios else "-"


def target(results: Results, case: Case) -> str:
    if case.peer:
        wanted = f"{case.times_peer:g} of {case.peer}'s rate"
        peers = rivals(results) if case.peer == BEST_PEER else [case.peer]
        if not (ratio := max((time_over(results, case, peer) or 0 for peer in peers), default=0)):
            return wanted
        return f"{wanted}: {1 / ratio:.2f}{', missed' * (1 / ratio < case.times_peer)}"
    is_missed = (results.share(case, OURS) or 0) < case.target
    return f"{case.target}%{', missed' * is_missed}" if case.target else "-"


def workload_table(results: Results) -> str:
    titles = ["Pipeline", "Input", "Target", *results.peers, "Time over the best peer's"]
    rows = (
        [f"`{case.pipeline}`", str(case), target(results, case)]
        + [cell(results, case, peer) for peer in results.peers]
        + [against_best(results, case)]
        for case in results.outcomes
    )
    filling = " and ".join(peer for peer in rivals(results) if PEERS[peer].fills_output)
    return f"{markdown(titles, rows)}\n\n{LEGEND.format(filling=filling or 'no peer')}"


def sweep_table(results: Results) -> str:
    """The worst case of each pipeline in each sweep."""
    groups = defaultdict(list)
    for case in results.outcomes:
        groups[case.workload, case.pipeline].append(case)
    rows = []
    for (sweep, pipeline), cases in sorted(groups.items(), key=lambda group: group[0]):
        worst = min(cases, key=lambda case: results.share(case, OURS) or 0)
        row = [sweep, f"`{pipeline}`", str(worst), target(results, worst)]
        for peer in results.peers:
            shares = [share for case in cases if (share := results.share(case, peer))]
            row.append(f"{min(shares):.1f}% of {len(shares)}" if shares else "-")
        rows.append(row)
    titles = ["Sweep", "Pipeline", "Sweepmill's worst input", "Target"]
    return markdown(titles + [f"{peer}, worst" for peer in results.peers], rows)


def remarks(results: Results) -> list[str]:
    """Versions, absences, failures and disagreements, and any result that no peer confirms."""
    versions, notes, unconfirmed = {}, {}, 0
    for case, outcomes in results.outcomes.items():
        unconfirmed += not any(results.best(case, peer) for peer in rivals(results))
        for peer, outcome in outcomes.items():
            if "version" in outcome and peer != OURS_ALLOCATING:
                versions[peer] = outcome["version"]
            if "absent" in outcome:
                notes[f"{peer} is absent: {outcome['absent']}"] = None
            for name, way in {"": outcome, **outcome.get("ways", {})}.items():
                who = f"{peer}{f' ({name})' * bool(name)}, `{case.pipeline}` on {case}"
                if "failure" in way:
                    notes[f"{who}, failed: {way['failure']}"] = None
                elif not way.get("agrees", True):
                    notes[f"{who}, differs by {way['error']:.2g} of the greatest value"] = None
    return [
        ", ".join(f"{peer} {version}" for peer, version in versions.items()),
        f"A peer confirms {len(results.outcomes) - unconfirmed} of {len(results.outcomes)} results",
        f"The slowest of {len(results.copies)} copies ran at {min(results.copies) / 1e9:,.1f} GB/s",
        *notes,
    ]


def is_sweep(results: Results) -> bool:
    return any(case.workload in SWEEPS for case in results.outcomes)


def report(results: Results) -> str:
    table = sweep_table(results) if is_sweep(results) else workload_table(results)
    notes = "".join(f"- {remark}\n" for remark in remarks(results))
    return f"{results.title()}\n\n{table}\n\n{notes}"
