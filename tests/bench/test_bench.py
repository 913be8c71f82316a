"""`sweepmill bench` runs cases and explains wrong calls. No test depends on a speed."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest


def test_a_case_of_ones_own(command, device):
    text = "abs | { a: max(records), b: peaks(30000) }"
    options = "--type i16 --records=300 --samples 1001 --header 6 --offset 2 --device"
    done = command("bench", "--pipeline", text, *options.split(), device)
    assert ("checked only against the unfused plan" in done.stderr) == (device == "cpu")
    printed = done.stdout
    (row,) = (line for line in printed.splitlines() if line.startswith("| own "))
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row)]
    assert cells[2:4] == ["`" + text.replace("|", "\\|") + "`", "i16 300 x 1001"]
    copy = float(re.search(r"copy ([\d.]+) GB/s", printed)[1])
    rate, share = float(cells[5]), float(cells[6].rstrip("%")) / 100
    # All three are printed to one decimal.
    assert rate == pytest.approx(share * copy, abs=0.051 * (1 + share + copy / 100))


def test_a_case_of_ones_own_takes_vectors(command, device, tmp_path):
    np.save(tmp_path / "w.npy", np.ones(7, np.float32))
    words = ["bench", "--pipeline", "x * @w | fft(samples) | power | db", "--device", device]
    words += ["--type", "i16", "--records", "9", "--samples", "64"]
    assert "| i16 9 x 64 |" in command(*words).stdout
    assert "7" in command(*words, "--array", f"w={tmp_path / 'w.npy'}", status=2).stderr


def test_a_case_of_ones_own_takes_missing_values(command, device):
    options = "--type i16 --records 9 --samples 64 --nodata -5 --device"
    done = command("bench", "--pipeline", "movmean(2, samples)", *options.split(), device)
    assert "| i16 9 x 64, a tenth missing |" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("mxa", "the workloads are accumulate"),
        ("--pipeline max", "needs --pipeline, --type, --samples and --records"),
        ("--pipeline max --type u8 --samples 5 --records -1", "a whole number from 1 up"),
        ("--pipeline mxa --type u8 --samples 5 --records 1", "mxa"),
    ],
)
def test_a_wrong_call_is_explained(command, device, words, cause):
    done = command("bench", *words.split(), "--device", device, status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_the_table_is_listed_without_the_device(command):
    titles, *rows = command("bench", "--list", "formulas", "--device", "cuda").stdout.splitlines()
    assert dict(zip(titles.split("\t"), rows[2].split("\t"), strict=True)) == {
        "workload": "formulas",
        "pipeline": "x - mean(samples)",
        "type": "f32",
        "records": "16384",
        "samples": "16384",
        "route": "resident",
        "memory": "0",
        "cached": "0",
        "target": "70",
        "of": "copy",
        "channels": "0",
        "threads": "0",
        "missing": "0",
        "peer": "",
        "times peer": "0",
    }


@pytest.mark.parametrize("table_for", ["cpu", "cuda"])
def test_the_comparison_has_the_commands_cases(command, cli, monkeypatch, table_for):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "bench")
    monkeypatch.setenv("SWEEPMILL_CLI", str(cli))
    workloads = importlib.import_module("comparison.workloads")

    def listed(*names):
        lines = command("bench", "--list", *names, "--device", table_for).stdout.splitlines()
        rows = (line.split("\t") for line in lines)
        return [(*row[1:5], row[8]) for row in rows if row[5] == "resident"]

    def described(cases):
        return [(c.pipeline, c.type, *map(str, c.shape), str(c.target)) for c in cases]

    assert described(workloads.table(table_for)) == listed()
    shapes = described(case for case in workloads.sweep(table_for, 1) if case.workload == "shapes")
    assert len(shapes) > 1000
    assert set(shapes) <= set(listed("sweep"))
