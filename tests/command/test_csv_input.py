"""CSV as oscilloscopes and spreadsheets save it."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.reads("CSV")

TABLE = np.array([[-0.5, 1.25], [0.0, -2.5], [0.5, 3.75]])
CLEAN = "-0.5,1.25\n0,-2.5\n0.5,3.75\n"
TIME = np.arange(40) / 8
VOLTS = np.stack([np.arange(40) % 5 - 1.5, np.arange(40) % 3 * 0.25], 1)
SCOPE = "Time,CH1,CH2,\ns,V,V,\n" + "".join(
    f"{t},{a},{b},\n" for t, (a, b) in zip(TIME, VOLTS, strict=True)
)


def save(text):
    Path("a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "a.csv"


SAVED_FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN[:-1],
    "CR LF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty first column": ",-0.5,1.25\n,0,-2.5\n,0.5,3.75\n",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned by spaces": "  a (V)   b (V)\n   -0.5    1.25 \n      0    -2.5\n    0.5    3.75\n",
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces, clock times": "10:00 -0,5 1,25\n10:01 0 -2,5\n10:02 0,5 3,75\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before commas": CLEAN.replace(",", " ,"),
    "spaces in dates": "".join(f"Jan 5 2024 at 10 h,{line}\n" for line in CLEAN.split()),
    "remarks": "# gain, 2\n#1.5,2.5\n" + CLEAN,
    "padding": CLEAN.replace(",", " ,\t"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": '"-0,5","1,25"\n0,"-2,5"\n"0,5","3,75"\n',
    "titles and units": 'A run\n"a, b","c\nd"\n(mA),(mV)\n\n' + CLEAN,
    "Latin-1 titles": ("I (µA),T (°C)\n" + CLEAN).encode("latin-1"),
    "settings above": "Model,X1\nPoints,3\ni,v\n" + CLEAN,
    "settings beside": "Points,3,-0.5,1.25\nUnit,V,0,-2.5\n,,0.5,3.75\n",
    "dates": "2024-01-01 10:00,-0.5,1.25\n2024-01-01 10:01,0,-2.5\n2024-01-01 10:02,0.5,3.75\n",
    "other spellings": "\u22120.5,+125E-2\n0.,-02.50\n.5,3.75\u00a0\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_result(reads_as, form):
    reads_as(TABLE, save(SAVED_FORMS[form]))


def test_empty_and_over_range_cells(reads_as):
    expected = [[np.nan, 1], [np.inf, -np.inf], [2, np.nan], [np.nan, -np.inf], [3, np.nan]]
    reads_as(expected, save("a,b\n,1\n∞,-∞\n2,\nNaN,-Infinity\n3\n"))


def test_the_time_column_is_left_out_with_a_note(reads_as):
    said = reads_as(VOLTS, save(SCOPE))
    assert 'read columns 2 "CH1 V", 3 "CH2 V" from line 3' in said
    assert 'left out column 1 "Time s" as a time or index' in said


def test_points_between_semicolons_get_a_warning(reads_as):
    assert "not thousands" in reads_as([[1.234, 567]], save("1.234;567\n"))


@pytest.mark.parametrize("cell", ["n/a", "#DIV/0!", "(12.5)", "<0.1", "-", "ERR", "first", "1.5V"])
def test_a_failed_number_in_the_first_row_is_no_title(reads_as, fails, cell):
    fails(1, [f"line 2, column 1: '{cell}'"], "max", save(f"a,b\n{cell},7\n" + CLEAN))
    fails(1, [f"line 1, column 1: '{cell}'"], "max", save(f"{cell},7\n" + CLEAN))
    reads_as(TABLE, "a.csv", "--lines", "2-")


def test_a_pipe_that_stops_within_a_line_keeps_the_rest(reads_as):
    assert "line 4 is cut short" in reads_as(TABLE, "-.csv", input=CLEAN + "1.")


def test_rising_columns_stay_if_no_other_remains(reads_as):
    reads_as(TIME[:, None], save("".join(f"{t}\n" for t in TIME)))


def test_the_numbered_titles_of_pandas(reads_as):
    reads_as(VOLTS, save(",0,1\n" + "".join(f"{i},{a},{b}\n" for i, (a, b) in enumerate(VOLTS))))


@pytest.mark.parametrize(
    ("columns", "indices"), [("CH2,Time", [2, 0]), ("ch1", [1]), ("3, 1", [2, 0]), ("1-2", [0, 1])]
)
def test_columns_by_name_or_number(reads_as, columns, indices):
    reads_as(np.column_stack([TIME, VOLTS])[:, indices], save(SCOPE), "--columns", columns)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [("CH9", '"CH1 V"'), ("V", "several"), ("7", "1 to 4"), ("2,CH1", "twice")],
)
def test_wrong_columns(fails, columns, cause):
    fails(2, ["a.csv", cause], "sum", save(SCOPE), "--columns", columns)


def test_one_column_of_decimal_commas(reads_as, fails):
    fails(1, ["--columns 1 for one"], "sum", save("1,05\n2,10\n"))
    reads_as([[1.0, 5], [2, 25]], save("1,5\n2,25\n"))
    fails(1, ["--columns 1,2"], "sum", save("Volts\n1,5\n2,25\n"))
    reads_as([[1.5], [2.25]], "a.csv", "--columns", "1")
    reads_as([[1.0, 5], [2, 25]], "a.csv", "--columns", "1,2")
    reads_as([[5.0], [7]], save("name,v\nRun 1,5\nRun 2,7\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\r\n1,2\r\n\r\n3,4\r\n5,x\r\n7,8\r\n", "line 5, column 2: 'x'"),
        ("a,b\n1,OVER\n3,4\n5,6\n", "line 2, column 2"),
        ("1,2\n3,0x10\n5,6\n", "line 2, column 2"),
        ('1.5,2\n"1,234",4\n', "thousands"),
        ("1,5;2\n1.234;4\n", "thousands"),
        ('1,2\n3,"4\n5,6\n', "line 2: a quotation mark"),
        ("1,2,3\n4,5,6\n7,8", "cut off within line 3"),
        ("1,2\n" * 30000 + "1,234,5\n", "line 30001, column 3"),
        ("a,b\n1,2\n1,234,5\n3,4\n", "line 3, column 3"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("1|2\n3|4\n", "commas, semicolons, tabs or spaces"),
        ("1 2 3\n4 6\n7 8 9\n", "line 2 lacks a cell"),
        ("Run 1,5\nRun 2,7\n", "decimals between spaces"),
        ("1,234 2,345\n3,456 4,567\n", "decimals or thousands"),
        ("a,b\n1,1.5 mV\n0,2.5 V\n", "line 2, column 2: '1.5 mV'"),
        ("1 2\t3\n4 5\t6\n", "line 1, column 1: '1 2'"),
        ("v\nOVER\n1\n2\n", "line 2, column 1: 'OVER'"),
        ("t,v\n10:00,?\n10:01,1\n10:02,2\n", "line 2, column 2: '?'"),
        ("", "no column"),
        (",\r,,\r\n", "no column"),
        ("1;1 234,5\n2;2.345,5\n", "line 1, column 2: '1 234,5' has its thousands marked"),
        (SCOPE + "End of data\n", "line 43, column 1"),
    ],
    ids=lambda value: f"{len(value)}",
)
def test_what_cannot_be_read_is_named(fails, text, cause):
    fails(1, ["a.csv", cause], "sum", save(text), "-o", "out.npy")


@pytest.mark.parametrize("shape", [(20000, 3), (30, 5000)])
def test_long_and_wide_tables(reads_as, noise, shape):
    values = noise("f8", *shape)
    np.savetxt("a.csv", values, delimiter=",")
    reads_as(values, "-.csv", input=Path("a.csv").read_text())
    reads_as(values.T, "a.csv", "--transpose")


def test_rows_are_counted_when_the_pipeline_needs_it(command):
    assert command("run", "resize(1, 2, max)", save(CLEAN)).stdout == "0.5,3.75\n"
    assert "3 records x 2 samples" in command("info", "a.csv").stdout


def test_an_array_from_a_column(command):
    np.save("in.npy", np.zeros((1, 2)))
    assert (
        command("run", "subtract(@v)", "in.npy", "--array", "v=" + save("v\n1\n2\n")).stdout
        == "-1,-2\n"
    )
