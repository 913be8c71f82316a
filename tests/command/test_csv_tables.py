"""Which rows and columns of a CSV are its data."""

import select
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest

pytestmark = pytest.mark.reads("CSV")

TIME = np.arange(40) / 8
WAVE = np.arange(40) % 5 - 1.5
RAMP = np.arange(40) ** 2 / 4 + 7


def lines(*columns, between=","):
    return "".join(between.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def save(text, name="a.csv"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    "titles",
    [
        "Time (s),v",
        "TIME,v",
        "Time\uff08s\uff09,v",
        "time_ms,v",
        "Elapsed time [min],v",
        "t,v",
        "T (µs),v",
        "# t,v",
        "Sample,v",
        "X,v\nSequence,Volt",
        "x-axis,1\nsecond,Volt",
    ],
)
@pytest.mark.parametrize(
    "times",
    [np.repeat(TIME[:20], 2), np.tile(TIME[:10], 4), TIME[:5]],
    ids=["repeats", "restarts", "short"],
)
def test_a_time_column_is_known_by_its_title(reads_as, titles, times):
    values = WAVE[: len(times)]
    reads_as(values[:, None], save(f"{titles}\n" + lines(times, values)))


@pytest.mark.parametrize("titles", ["# Time a b", "Time (s) a (V) b (V)"])
def test_titles_between_spaces(reads_as, titles):
    save(f"{titles}\n" + lines(np.tile(TIME[:10], 4), WAVE, RAMP, between=" "))
    reads_as(np.c_[WAVE, RAMP], "a.csv")


@pytest.mark.parametrize("title", ["Rise time", "T", "t", "x", "T (°C)", "Sample", "Time1"])
def test_a_channel_with_a_title_much_like_a_time(reads_as, title):
    values = np.arange(40) % 2 * 1.0
    reads_as(np.c_[values, WAVE], save(f"{title},v\n" + lines(values, WAVE)))


@pytest.mark.parametrize(
    ("titles", "left_out"),
    [
        ("Time,a,b\n", [TIME]),
        ("", [TIME]),
        ("", [TIME, TIME]),
        ("Date,a,b\n", [["2024-01-01"] * 40]),
        ("Date,t,h\n,-,%\n", [["2024-01-01"] * 40]),
        ("No,Time,a,b\n", [range(40), TIME]),
    ],
)
def test_a_rising_channel_is_data(reads_as, titles, left_out):
    reads_as(np.c_[RAMP, WAVE], save(titles + lines(*left_out, RAMP, WAVE)))


def test_a_column_that_stops_being_equal_to_the_time(fails):
    save(lines(range(3000), np.minimum(np.arange(3000), 2000), np.ones(3000)))
    fails(1, ["line 2002, column 2", "equal to the time"], "max", "a.csv")


@pytest.mark.parametrize("start", [30, 900, 1200])
@pytest.mark.parametrize("absent", ["", ","])
def test_a_channel_that_starts_late(reads_as, fails, start, absent):
    rows = [f"{i},{i % 7}{absent if i < start else ',99'}\n" for i in range(1500)]
    save("t,CH1,CH2\n" + "".join(rows))
    expected = np.c_[np.arange(1500) % 7, np.where(np.arange(1500) < start, np.nan, 99)]
    reads_as(expected, "a.csv", "--columns", "CH1,CH2")
    if start < 1000:
        reads_as(expected, "a.csv")
    else:
        fails(1, ["line 1202, column 3", "CH2", "--columns"], "max", "a.csv")


def test_a_channel_that_ends_early_or_is_mostly_text(reads_as, fails):
    clock = [f"10:00:{i:02}" for i in range(40)]
    save(lines(clock, [5] * 3 + [""] * 37, WAVE))
    reads_as(np.c_[[5] * 3 + [np.nan] * 37, WAVE], "a.csv")
    save(lines(clock, ["OPEN"] * 37 + [5] * 3, WAVE))
    fails(1, ["line 1, column 2: 'OPEN'"], "max", "a.csv")


@pytest.mark.parametrize("corner", ["time", "Uhr"])
def test_titles_that_are_numbers(reads_as, corner):
    save(f"{corner},400,450\n" + lines([f"10:00:{i:02}" for i in range(40)], WAVE, RAMP))
    assert '2 "400", 3 "450"' in reads_as(np.c_[WAVE, RAMP], "a.csv")


@pytest.mark.parametrize(
    ("titles", "first"),
    [("nm,400,450", TIME), (",400,450", TIME), ("0,400,450", TIME), ("Sample,400,450", ["A"] * 40)],
)
def test_a_row_that_may_be_titles_or_data(reads_as, fails, titles, first):
    save(f"{titles}\n" + lines(first, WAVE, WAVE))
    fails(1, ["line 1", "--lines 2-"], "max", "a.csv")
    reads_as(np.c_[WAVE, WAVE], "a.csv", "--lines", "2-")


def test_what_pandas_writes(reads_as, fails):
    table = pandas.DataFrame(np.c_[WAVE, RAMP][:5])
    for named in table, table.set_axis(["a", "b"], axis=1):
        named.to_csv("a.csv")
        reads_as(table.values, "a.csv")
    table.to_csv("a.csv", index=False)
    fails(1, ["titles that are numbers"], "max", "a.csv")


@pytest.mark.parametrize(
    ("first", "second", "last"),
    [("A", "B", "Total"), ("A", "B", "mean:"), ("1", "2", "Summe"), ("10:00", "10:01", "Summe")],
)
@pytest.mark.parametrize("options", [[], ["--columns", "v"]])
def test_a_row_that_sums_up_the_others(reads_as, fails, first, second, last, options):
    title = "name" if first == "A" else "time"
    save(f"{title},v\n{first},1.5\n{second},2.5\n{last},4.0\n")
    fails(1, ["line 4", last, "--lines"], "sum", "a.csv", *options)
    reads_as([[1.5], [2.5]], "a.csv", "--lines", "2-3", *options)


@pytest.mark.parametrize(("mark", "count"), [("#", 3), ("#", 900), ("#", 5000), ("", 20)])
def test_a_table_of_triggers_above_the_data(reads_as, mark, count):
    head = f"SCOPE,123,Waveform\nSegments,{count},SegmentSize,10\nSegment,TrigTime,Since\n"
    head += "".join(f"{mark}{i + 1},01-Jan-2024 10:00:00,{i / 100}\n" for i in range(count))
    reads_as(WAVE[:, None], save(head + "Time,Ampl\n" + lines(np.tile(TIME[:10], 4), WAVE)))


def test_two_tables_of_numbers(reads_as, fails):
    save("Trigger,Since\n" + lines(range(2000), [0.5] * 2000) + "Time,v\n" + lines(TIME, WAVE))
    fails(1, ["line 2002", "--lines"], "max", "a.csv")
    reads_as(WAVE[:, None], "a.csv", "--lines", "2003-", "--columns", "v")
    reads_as(WAVE[:5, None], "a.csv", "--lines", "2003-2007")
    fails(2, ["no row within --lines"], "max", "a.csv", "--lines", "3000-")


@pytest.mark.parametrize("text", ["3", "0-", "-3", "5-4", "a-", "2-x"])
def test_wrong_lines(fails, text):
    fails(2, ["--lines", "not a range"], "max", save("1\n"), "--lines", text)


def test_a_series_has_the_same_columns(reads_as, fails):
    names = save("volt,amp\n230.5,1.5\n"), save("amp,volt\n1.5,230.5\n", "b.csv")
    bare = save("230.5,1.5\n", "c.csv")
    fails(
        1,
        ['b.csv: it has the column "amp", where a.csv has the column "volt"'],
        "sum",
        bare,
        *names,
    )
    reads_as([[230.5, 1.5]] * 2, *names, "--columns", "volt,amp")
    reads_as([[230.5, 1.5]] * 2, "a.csv", bare)
    reads_as([[230.5, 1.5], [1.5, 230.5]], *names, "--join")
    names = save("t,a\n(s),(V)\n0,1.5\n"), save("t,a\n(s),(mV)\n0,1500\n", "b.csv")
    fails(1, ["(mV)"], "sum", *names)


@pytest.mark.parametrize("rows", [10, 20000])
@pytest.mark.parametrize("bad", ["ERR,1.5\n", "2.5,1\0\n", '2.5,"1\n'])
def test_a_bad_line_in_a_pipe_keeps_the_rows_before_it(command, rows, bad):
    text = "a,b\n" + "2.5,1.5\n" * rows + bad + "7,7\n"
    said = command("run", "accumulate(10)", "-.csv", "-o", "out.npy", input=text, status=1).stderr
    assert f"line {rows + 2}" in said
    assert np.load("out.npy").tolist() == [[25, 15]] * (rows // 10)


def test_a_bad_line_in_a_transposed_pipe(command):
    text = "a,b\n1,20\n3,40\n5,?\n"
    done = command("run", "sum(samples)", "-.csv", "--transpose", input=text, status=1)
    assert done.stdout == "4\n60\n"
    assert "standard input: line 4, column 2" in done.stderr


def test_the_rows_of_a_slow_pipe_do_not_wait(start):
    process = start("max(samples)", "-.csv", stdout=subprocess.PIPE)
    process.stdin.write(b"Rate,100\nGain,2\n")
    assert select.select([process.stdout], [], [], 1)[0] == []
    process.stdin.write(b"time,a,b\n100,2,1\n101,3,1\n102,4,1\n")
    assert select.select([process.stdout], [], [], 30)[0]
    assert [process.stdout.readline() for _ in range(3)] == [b"2\n", b"3\n", b"4\n"]
    process.stdin.write(b"103,5,1\n")
    assert process.stdout.readline() == b"5\n"


def test_a_slow_pipe_never_reads_differently_from_a_file(start):
    process = start("max(samples)", "-.csv", stdout=subprocess.PIPE)
    process.stdin.write(lines(RAMP[:5], WAVE[:5]).encode())
    assert select.select([process.stdout], [], [], 1)[0] == []
    process.stdin.write(lines(RAMP[5:], WAVE[5:]).encode())
    assert process.stdout.readline() == b"-1.5\n"
    said = process.communicate(b"0.5,0.5\n", timeout=60)[1]
    assert b"line 41, column 1: it rose like a time until here" in said
    assert process.returncode == 1
