"""Missing and packed values that attributes declare, against xarray's own decoding."""

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_allclose, assert_array_equal

xr = pytest.importorskip("xarray")
h5py = pytest.importorskip("h5py")

PACKED = {"scale_factor": 0.01, "add_offset": 273.15, "_FillValue": np.int16(-7)}
CASES = [
    ("i2", PACKED),
    (">i2", {"scale_factor": np.float32(0.5), "missing_value": -7}),
    ("i4", {"add_offset": np.array([1e9])}),
    ("i2", {"_FillValue": -7, "missing_value": [3, 4], "scale_factor": 2.0}),
    ("i1", {"_Unsigned": "true", "_FillValue": np.int8(-7), "scale_factor": 0.5}),
    (">i2", {"_Unsigned": "true"}),
    ("u1", {"_Unsigned": "false", "_FillValue": np.uint8(249)}),
    ("f4", {"_FillValue": np.nan, "missing_value": np.float32(-7)}),
]

pytestmark = pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")


def labelled(values, **attributes):
    return xr.DataArray(values, dims=("y", "x"), attrs=attributes)


def decoded(x):
    return xr.decode_cf(x.astype(x.dtype.newbyteorder("=")).to_dataset(name="v")).v


@pytest.fixture
def stored(rng):
    values = rng.integers(-9, 9, (12, 20), np.int16)
    values[2] = -7
    return values


@pytest.mark.parametrize("is_lazy", [False, True])
@pytest.mark.parametrize(("dtype", "attributes"), CASES)
def test_values_are_those_that_xarray_decodes(dtype, attributes, is_lazy, stored, device):
    x = labelled(stored.astype(dtype), **attributes)
    expected, before = decoded(x).astype(float), x.copy(deep=True)
    text = "{ all: crop(0, inf, records), mean: mean(samples) }"
    results = sweepmill.run(text, x.chunk(y=5, x=7) if is_lazy else x, device=device)
    assert_allclose(decoded(results["all"]), expected, 1e-6)
    assert_allclose(results["mean"], expected.mean("x"), 1e-6, 1e-6)
    assert x.identical(before)


@pytest.mark.parametrize("codes", [False, True])
@pytest.mark.parametrize("first", ["crop(0, 9, samples)", "majority(1) | crop(0, 9, samples)"])
def test_nothing_is_unpacked_twice_or_never(first, codes, stored, device):
    x = labelled(stored, units="K", **PACKED)
    part = sweepmill.run(first, x, codes=codes, device=device)
    assert part.dtype == (np.int16 if codes else np.float32)
    assert part.attrs.keys() == (PACKED.keys() if codes else {"_FillValue"})
    assert_allclose(decoded(part), decoded(x)[:, :9], 1e-6)
    assert_allclose(sweepmill.mean(part, device=device), decoded(x)[:, :9].mean(), 1e-6)


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        ("x * 2", {"_FillValue": np.float32("nan")}),
        ("cast(u8)", {"_FillValue": np.uint8(255)}),
        ("fill(0)", {}),
        ("variety", {}),
        ("peaks(5)", {}),
    ],
)
def test_a_result_says_only_what_is_true_of_it(text, attributes, stored):
    result = sweepmill.run(text, labelled(stored, **PACKED), codes=True)
    assert repr(result.attrs) == repr(attributes)


def test_the_options_come_before_the_attributes():
    x = labelled(np.int16([[-7, 1, 3]]), _FillValue=-7, scale_factor=10)
    assert sweepmill.sum(x) == 40
    assert sweepmill.sum(x, codes=True) == 4
    assert sweepmill.sum(x, nodata=3) == -60
    assert sweepmill.sum(x, nodata="none") == -30
    as_stored = sweepmill.sum(x, nodata="none", codes=True)
    assert as_stored == -3 and as_stored.dtype == np.int64
    assert "unpacked" in sweepmill.explain("sum", x)
    assert "unpacked" not in sweepmill.explain("sum", x, codes=True)


def test_a_pipeline_follows_the_attributes_of_each_input():
    total, x = sweepmill.Pipeline("sum"), np.int16([[1, 2]])
    sets = [{}, {"_FillValue": 1}, {"scale_factor": 2}, {"add_offset": 2}, {}]
    assert [total(labelled(x, **attributes)) for attributes in sets] == [3, 2, 6, 7, 3]


def test_what_xarray_has_decoded_still_has_its_missing_values(stored, device):
    x = decoded(labelled(stored, **PACKED))
    assert_allclose(sweepmill.mean(x, device=device), x.mean())
    assert np.isnan(sweepmill.mean(x, nodata="none", device=device))
    assert np.isnan(sweepmill.mean(labelled(x.values), device=device))


def test_netcdfs_fill_for_64_bits_is_told_from_its_neighbours():
    fill = 2 - 2**63
    x = labelled(np.int64([[fill, fill + 1, 5]]), _FillValue=np.int64(fill))
    assert np.isnan(sweepmill.transpose(x).values).ravel().tolist() == [True, False, False]
    unsigned = labelled(np.int64([[-1, -2, 0]]), _FillValue=-1, _Unsigned="true")
    assert sweepmill.mean(unsigned) == 2.0**63


@pytest.mark.parametrize(
    ("attributes", "mean"),
    [
        ({"_FillValue": 0, "scale_factor": 1.0, "add_offset": 0.0}, 3),
        ({"nodata": 0}, 3),
        ({"fill_value": 0}, 3),
        ({"nodatavals": (0.0, 0.0), "scales": (1.0, 1.0), "offsets": (0.0, 0.0)}, 3),
        ({"nodatavals": (np.nan, np.nan)}, 2),
        ({"nodatavals": (None, None), "_FillValue": None}, 2),
    ],
)
def test_a_raster_keeps_its_classes(attributes, mean):
    cells = np.uint8([[[0, 2, 4]]] * 2)
    x = xr.DataArray(cells, {"band": [1, 2]}, ("band", "y", "x"), attrs=attributes)
    assert_array_equal(sweepmill.mean(x), [mean, mean])
    assert_array_equal(sweepmill.majority(x, 1).values, cells, strict=True)


def test_scales_and_offsets_count_only_in_a_raster():
    x = labelled(np.int16([[1, 2]]), scales=(2, 2), offsets=(1, 1))
    assert sweepmill.sum(x) == 3
    assert sweepmill.sum(x.assign_coords(spatial_ref=0)) == 8


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("_FillValue", 70000),
        ("_FillValue", np.nan),
        ("_FillValue", "-9999"),
        ("missing_value", [1, 0.5]),
        ("nodatavals", (0, 255)),
        ("scale_factor", "0.1"),
        ("scale_factor", 0),
        ("scale_factor", np.nan),
        ("scale_factor", [1, 2]),
        ("scales", (1, 2)),
        ("add_offset", np.inf),
        ("add_offset", 1j),
        ("_Unsigned", "maybe"),
    ],
)
def test_a_bad_attribute_is_named_and_can_be_passed_over(name, value):
    x = labelled(np.int16([[1, 2]]), **{name: value}).assign_coords(band=1)
    with pytest.raises(ValueError, match=f"the attribute {name} is"):
        sweepmill.sum(x)
    assert sweepmill.sum(x, nodata="none", codes=True) == 3


def test_a_vector_is_unpacked_too(stored, device):
    x = labelled(stored, **PACKED)
    expected = decoded(x) - decoded(x)[0]
    assert_allclose(sweepmill.subtract(x, x[0], device=device), expected, atol=1e-4)
    assert_allclose(sweepmill.subtract(x, x[0], codes=True), expected * 100, atol=1e-4)


def test_an_hdf5_dataset_is_unpacked(stored, tmp_path, device):
    with h5py.File(tmp_path / "packed.h5", "w") as file:
        file["v"] = stored
        file["v"].attrs.update({name: [value] for name, value in PACKED.items()})
        result = sweepmill.mean(file["v"], 1, device=device)
    assert_allclose(result, decoded(labelled(stored, **PACKED)).mean("x"), 1e-6)


def test_a_stream_does_not_ignore_attributes(stored):
    x = labelled(stored, **PACKED)
    for options, mentions in [({"codes": True}, "nodata="), ({"nodata": -7}, "codes=True")]:
        with (
            sweepmill.Stream("sum", dtype="i16", samples=20, **options) as stream,
            pytest.raises(ValueError, match=mentions),
        ):
            stream.push(x)
    with sweepmill.Stream("sum", dtype="i16", samples=20, nodata=-7, codes=True) as stream:
        stream.push(x)
        stream.finish()
        assert [batch.values for batch in stream.results()] == [stored[stored != -7].sum()]
