"""bench/compare.py runs at a tiny scale, with the peers at hand. No test depends on a speed."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"


def compare(*arguments):
    words = [sys.executable, BENCH / "compare.py", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_every_peer_at_hand_agrees_and_the_table_can_be_drawn_again(tmp_path):
    done = compare("--shrink", 64, "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "A peer confirms 16 of 16 results" in done.stdout
    assert not any(word in done.stdout for word in ("failed", "differs", "no time")), done.stdout
    assert compare("--draw", tmp_path / "cpu-table.jsonl").stdout == done.stdout


@pytest.mark.skipif(not importlib.util.find_spec("matplotlib"), reason="needs matplotlib")
def test_the_sweep_is_checked_and_plotted(tmp_path):
    done = compare("squares", "layouts", "--shrink", 64, "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "A peer confirms 134 of 134 results" in done.stdout
    assert (tmp_path / "cpu-sweep.png").read_bytes().startswith(b"\x89PNG")


def test_the_cpus_spectra_are_held_against_a_peers_rate(tmp_path):
    done = compare("spectra", "--peer", "SciPy", "--shrink", 64, "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "A peer confirms 6 of 6 results" in done.stdout
    assert "| 4 of SciPy's rate: " in done.stdout


def test_the_cpus_recurrences_are_held_against_a_peers_rate(tmp_path):
    done = compare("recurrences", "--shrink", 64, "--output", tmp_path)
    assert done.returncode == 0, done.stderr
    assert not any(word in done.stdout for word in ("failed", "differs", "no time")), done.stdout
    assert "A peer confirms 14 of 14 results" in done.stdout
    assert "| 5 of SciPy's rate: " in done.stdout
    assert "| 1 of the best peer's rate: " in done.stdout


@pytest.mark.filterwarnings("error")
def test_the_formulas_for_the_gpus_spectra_agree_on_the_cpu(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    devices, trials, workloads = (
        importlib.import_module(f"comparison.{name}") for name in ("devices", "trials", "workloads")
    )
    referee = trials.Referee(devices.Cpu(128))
    for case in workloads.spectra("cuda", 128):
        outcome = referee.judge(trials.Trial("SciPy", case))
        assert outcome.get("ways"), (case, outcome)
        assert all(way.get("error", 1) < 1e-4 for way in outcome["ways"].values()), (case, outcome)


def test_a_fast_wrong_result_does_not_count(tmp_path):
    compare("mean", "--peer", "NumPy", "--shrink", 64, "--output", tmp_path)
    raw = tmp_path / "cpu-table.jsonl"
    *lines, last = map(json.loads, raw.read_text().splitlines())
    last["ways"]["mean"] = {"seconds": 1e-9, "error": 0.5, "agrees": False}
    raw.write_text("\n".join(map(json.dumps, [*lines, last])))
    printed = compare("--draw", raw).stdout
    assert "| differs | - |" in printed
    assert "A peer confirms 0 of 1 results" in printed


@pytest.mark.parametrize(
    ("found", "expected", "share"),
    [
        ([1.0, 3.0], [1.0, 4.0], 0.25),
        ([1.0, np.nan], [1.0, 4.0], np.inf),
        ([1, 30001], [1, 30000], np.inf),
        ([1.0], [1.0, 1.0], np.inf),
        ([1j, 3j], [1j, 4j], 0.25),
        ([[0.0, 1.0], [0.0, 3.0]], [1j, 4j], 0.25),
    ],
)
def test_how_far_results_differ(monkeypatch, found, expected, share):
    monkeypatch.syspath_prepend(BENCH)
    trials = importlib.import_module("comparison.trials")
    assert trials.difference(np.array(found), np.array(expected)) == share


def test_decibels_differ_as_amplitudes(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    difference = importlib.import_module("comparison.trials").difference
    expected = np.array([-np.inf, 20.0])
    assert difference(np.array([-100.0, 20.0]), expected, True) == pytest.approx(1e-6)
    assert difference(np.array([-np.inf, 0.0]), expected, True) == pytest.approx(0.9)


def test_an_unknown_workload_is_explained():
    done = compare("mxa")
    assert done.returncode == 2
    assert "name any of: accumulate" in done.stderr
