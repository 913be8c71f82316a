"""run, explain and Pipeline on NumPy arrays."""

import pickle

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_array_equal
from sweepmill._types import DTYPES

CUTS = "{ a: max(records), b: sum(samples), c: accumulate(2) }"


def misaligned(x):
    moved = np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), 1)
    moved[...] = x
    return moved


def framed(x):
    frames = np.zeros(len(x), [("header", "V5"), ("values", x.dtype, x.shape[1:])])
    frames["values"] = x
    return frames["values"]


VIEWS = {
    "dense": lambda x: x,
    "sliced": lambda x: x[2:22:2, 3::5],
    "reversed": lambda x: x[::-1, ::-1],
    "fortran": np.asfortranarray,
    "interleaved": lambda x: x.reshape(24, 25, 2).swapaxes(1, 2),
    "channels first": lambda x: x.reshape(2, 12, 50).swapaxes(0, 1),
    "broadcast": lambda x: np.broadcast_to(x[0], x.shape),
    "big-endian": lambda x: x.astype(">i2"),
    "misaligned": misaligned,
    "framed": framed,
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides(view, records, device, agree):
    x = VIEWS[view](records)
    agree(sweepmill.run(CUTS, x, device=device), CUTS, x)


@pytest.mark.parametrize("dtype", [*DTYPES, np.longlong, np.intc])
def test_every_type(dtype, records, agree):
    x = (records % 100).astype(dtype)
    agree(sweepmill.run("accumulate(3)", x), "accumulate(3)", x)


@pytest.mark.parametrize("kind", ["numpy", "masked", "dask", "xarray"])
@pytest.mark.parametrize(
    ("dtype", "read_as"), [("f2", "f4"), (">f2", "f4"), ("u8", "i8"), (">u8", "i8"), ("?", "u1")]
)
def test_types_that_are_read_as_another(dtype, read_as, kind, records):
    x = (records % 100).astype(dtype)[:, ::2]
    expected = x.max(1).astype(read_as)
    if kind == "masked":
        x, expected = np.ma.array(x), expected.astype(np.promote_types(read_as, "f4"))
    elif kind == "dask":
        x = pytest.importorskip("dask.array").from_array(x, 7)
    elif kind == "xarray":
        x = pytest.importorskip("xarray").DataArray(x)
    result = np.asarray(sweepmill.run("max(samples)", x))
    np.testing.assert_array_equal(result, expected, strict=True)
    assert "24 records" in sweepmill.explain("abs", x)


def test_uint64_is_exact_or_refused():
    assert sweepmill.max(np.array([1, 2**63 - 1], "u8")) == 2**63 - 1
    assert sweepmill.sum(np.zeros(0, "u8")) == 0
    with pytest.raises(ValueError, match=r"2\*\*63"):
        sweepmill.max(np.array([1, 2**63], "u8"))


def test_a_code_is_rounded_as_half_floats_hold_it():
    assert sweepmill.mean(np.array([1, -9999, 3], "f2"), nodata=-9999) == 2


@pytest.mark.parametrize("dtype", ["longdouble", "M8[s]", "O", "U3"])
def test_an_unsupported_type_names_the_supported_ones(dtype):
    with pytest.raises(TypeError, match=r"uint8, int8, .*complex128") as raised:
        sweepmill.run("sum", np.zeros((2, 2), dtype))
    assert str(np.dtype(dtype)) in str(raised.value)


def test_one_record_gives_an_array_of_no_dimensions():
    total = sweepmill.run("sum", np.arange(5, dtype="u1"))
    assert (total.shape, total.dtype, total) == ((), np.int64, 10)


def test_lists_and_bytes_are_arrays():
    assert sweepmill.run("sum(records)", [[1, 2], [3, 4]]).tolist() == [4, 6]
    assert sweepmill.run("max", b"\x01\x07\x03") == 7


def test_a_read_only_memmap(records, tmp_path):
    records.tofile(tmp_path / "records")
    x = np.memmap(tmp_path / "records", records.dtype, "r", shape=records.shape)
    assert_array_equal(sweepmill.run("min(records)", x), records.min(0), strict=True)


@pytest.mark.parametrize("shape", [(0, 7), (0, 2, 7), (4, 0), (4, 0, 7)])
@pytest.mark.parametrize("text", ["sum(records)", "sum(samples)", "accumulate(2)", "abs"])
def test_empty_arrays(shape, text, device):
    x = np.zeros(shape, "f4")
    expected = {"sum(records)": x.sum(0), "sum(samples)": x.sum(-1), "accumulate(2)": x[::2]}
    assert_array_equal(sweepmill.run(text, x, device=device), expected.get(text, x), strict=True)


@pytest.mark.parametrize(
    ("text", "x", "options", "error", "mentions"),
    [
        ("acumulate(2)", np.zeros((2, 2)), {}, ValueError, "accumulate"),
        ("max", np.zeros((0, 2)), {}, ValueError, "max"),
        ("sum", np.zeros(()), {}, ValueError, "0 dimensions"),
        ("sum", np.zeros((1, 1, 1, 1)), {}, ValueError, "4 dimensions"),
        ("sum", np.zeros(3), {"device": "gpu"}, ValueError, "cuda"),
        ("sum", np.zeros(3), {"device": "cuda:99"}, RuntimeError, "GPU|CUDA"),
        ("sum", np.zeros(3), {"memory": "lots"}, ValueError, "256M"),
        ("sum", np.zeros(3), {"stream": "mine"}, TypeError, "CUDA stream"),
        ("movsum(99, records)", np.zeros((200, 9999)), {"memory": "1K"}, ValueError, "minimum"),
        ("subtract(@v)", np.zeros(3), {}, ValueError, "@v"),
        ("subtract(@v)", np.zeros(3), {"arrays": {"v": np.zeros((3, 1))}}, ValueError, "@v"),
    ],
)
def test_failures_say_why(text, x, options, error, mentions):
    with pytest.raises(error, match=mentions):
        sweepmill.run(text, x, **options)


def test_what_is_left_out_is_reported_at_the_call(records):
    with pytest.warns(sweepmill.DataWarning, match="^4 records") as caught:
        sweepmill.accumulate(records, 5)
    assert caught[0].filename == __file__
    with pytest.warns(sweepmill.DataWarning, match="^1 record was"):
        sweepmill.accumulate(records[:3], 2)
    with pytest.warns(sweepmill.DataWarning, match="outside"):
        sweepmill.run("histogram(4, 0, 10)", records)


OUTS = {
    "dense": lambda shape: np.zeros(shape, "i4"),
    "fortran": lambda shape: np.zeros(shape, "i4", order="F"),
    "big-endian": lambda shape: np.zeros(shape, ">i4"),
    "misaligned": lambda shape: misaligned(np.zeros(shape, "i4")),
}


@pytest.mark.parametrize("kind", OUTS)
def test_out(kind, records, device):
    out = OUTS[kind]((12, 50))
    assert sweepmill.run("accumulate(2)", records, out=out, device=device) is out
    assert_array_equal(out, records[::2] + records[1::2])


def test_out_may_be_the_input(rng):
    x = rng.integers(0, 99, (300, 300), "i2")
    expected = x.T.copy()
    assert_array_equal(sweepmill.run("transpose", x, out=x), expected)


def test_out_for_some_branches(records, agree):
    out = np.zeros(24, "i8")
    results = sweepmill.run(CUTS, records, out={"b": out})
    assert results["b"] is out
    agree(results, CUTS, records)


@pytest.mark.parametrize(
    ("text", "out", "error", "mentions"),
    [
        ("sum(samples)", np.zeros(23, "i8"), ValueError, r"\(24,\)"),
        ("sum(samples)", np.zeros(24, "i4"), TypeError, "int64"),
        ("sum(samples)", np.broadcast_to(np.int64(0), 24), ValueError, "read-only"),
        ("sum(samples)", [0] * 24, TypeError, "list"),
        ("sum(samples)", {"a": np.zeros(24, "i8")}, TypeError, "one array"),
        (CUTS, np.zeros(24, "i8"), TypeError, "a, b, c"),
        (CUTS, {"d": np.zeros(24, "i8")}, TypeError, "a, b, c"),
        ("peaks(5)", np.zeros((99, 8)), ValueError, "peak table"),
    ],
)
def test_a_wrong_out_is_refused(text, out, error, mentions, records):
    with pytest.raises(error, match=mentions):
        sweepmill.run(text, records, out=out)


@pytest.mark.parametrize("level", [2000, 990, 0])
def test_a_peak_table_of_any_length(level, rng, device, agree):
    x = rng.integers(-1000, 1000, (40, 500), "i2")
    text = f"{{ table: peaks({level}), total: sum }}"
    for _ in range(2):
        agree(sweepmill.run(text, x, device=device), text, x)


def test_a_changed_vector_meets_no_stale_plan():
    x, vector = np.zeros((2, 3), "f4"), np.ones(3)
    pipeline = sweepmill.Pipeline("subtract(@v)", arrays={"v": vector})
    assert sweepmill.run("subtract(@v)", x, arrays={"v": vector})[0, 0] == -1
    vector[0] = 5
    assert sweepmill.run("subtract(@v)", x, arrays={"v": vector})[0, 0] == -5
    assert pipeline(x)[0, 0] == -1


def test_a_pipeline_takes_any_shape_and_can_be_pickled(records, agree):
    pipeline = pickle.loads(pickle.dumps(sweepmill.Pipeline(CUTS, threads=1, memory="64M")))
    for x in (records, records[:4, :9].astype("f4")):
        agree(pipeline(x), CUTS, x)


def test_explain(records):
    assert "passes: 1" in sweepmill.explain("power | movsum(16, records)", records)
    assert "cpu" in sweepmill.devices().lower()


def test_slips_in_a_call_are_named():
    x = np.ones((3, 4))
    with pytest.raises(TypeError, match="pipeline comes first"):
        sweepmill.run(x, "sum")
    with pytest.raises(TypeError, match="one name or number"):
        sweepmill.sum(x, axis=(0, 1))


def test_a_long_record_stays_one_record(rng):
    """The command streams such a file as records of one sample; an array keeps its axes."""
    x = rng.integers(-99, 99, 5_000_000, np.int16)
    x[4_000_000] = 999
    text = "{ top: argmax(samples), sums: movsum(2, samples), table: peaks(500), same: x }"
    results = sweepmill.run(text, x)
    assert results["top"].shape == ()
    assert results["top"] == 4_000_000
    assert_array_equal(results["sums"], x[:-1] + x[1:].astype("i4"), strict=True)
    assert results["table"][:, :4].tolist() == [[0, 0, 4_000_000, 1]]
    assert_array_equal(results["same"], x, strict=True)


@pytest.mark.parametrize("text", ["bandpass(0.04, 0.3, samples, 2, true)", "lowpass(0.1, samples)"])
def test_the_bits_do_not_depend_on_where_the_result_lies(rng, text):
    x = rng.normal(size=(21, 8, 2049)).astype("f4")
    room = np.empty(x.size + 16, "f4")
    results = {
        sweepmill.run(text, x, out=room[lead:][: x.size].reshape(x.shape)).tobytes()
        for lead in (0, 3, 9)
    }
    assert len(results) == 1
