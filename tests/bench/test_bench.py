"""`sweepmill bench` runs cases and explains wrong calls. No test depends on a speed."""

import re

import pytest


def test_a_case_of_ones_own(command, device):
    text = "abs | { a: max(records), b: peaks(30000) }"
    options = "--type i16 --records=300 --samples 1001 --header 6 --offset 2 --device"
    printed = command("bench", "--pipeline", text, *options.split(), device).stdout
    (row,) = (line for line in printed.splitlines() if line.startswith("| own "))
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row)]
    assert cells[2:4] == ["`" + text.replace("|", "\\|") + "`", "i16 300 x 1001"]
    copy = float(re.search(r"copy ([\d.]+) GB/s", printed)[1])
    rate, share = float(cells[5]), float(cells[6].rstrip("%")) / 100
    # All three are printed to one decimal.
    assert rate == pytest.approx(share * copy, abs=0.051 * (1 + share + copy / 100))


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
