"""The raw results of a run: a file with a line of JSON for each, written as it comes."""

import json
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .trials import Outcome, Trial
from .workloads import Case


class Results:
    def __init__(self, path: Path) -> None:
        self.path, self.started = path, time.monotonic()
        self.device, self.hardware, self.shrink = "", "", 1
        self.copies: list[float] = []
        """One for each worker's turn. A low one shows that the device was busy."""
        self.peers: list[str] = []
        self.outcomes: dict[Case, dict[str, Outcome]] = defaultdict(dict)
        for line in path.read_text().splitlines():
            self._take(json.loads(line))

    def note(self, line: dict[str, Any]) -> None:
        """Sets attributes, or adds the outcome of a trial."""
        with self.path.open("a") as file:
            print(json.dumps(line), file=file)
        self._take(line)

    def add(self, trial: Trial, outcome: Outcome) -> None:
        clock = round(time.monotonic() - self.started, 2)
        self.note({"clock": clock, "peer": trial.peer, "case": asdict(trial.case)} | outcome)

    def _take(self, line: dict[str, Any]) -> None:
        if "case" in line:
            case = Case(**line["case"] | {"size": tuple(line["case"]["size"])})
            self.outcomes[case][line["peer"]] = line
        elif "copy" in line:
            self.hardware = line["hardware"]
            self.copies.append(line["copy"])
        else:
            vars(self).update(line)

    @property
    def copy(self) -> float:
        return max(self.copies, default=0)

    def has(self, trial: Trial) -> bool:
        outcome = self.outcomes.get(trial.case, {}).get(trial.peer, {})
        return "version" in outcome

    def best(self, case: Case, peer: str) -> Outcome | None:
        """The fastest of a peer's ways that agree with Sweepmill."""
        ways = self.outcomes[case].get(peer, {}).get("ways", {})
        sound = (way for way in ways.values() if way.get("agrees"))
        return min(sound, key=lambda way: way["seconds"], default=None)

    def share(self, case: Case, peer: str) -> float | None:
        """Of copy, in percent."""
        way = self.best(case, peer)
        return way and 100 * self.outcomes[case][peer]["bytes"] / way["seconds"] / self.copy

    def title(self) -> str:
        shrunk = f", sizes shrunk {self.shrink} times" if self.shrink > 1 else ""
        return f"{self.hardware}, copy {self.copy / 1e9:,.1f} GB/s{shrunk}"
