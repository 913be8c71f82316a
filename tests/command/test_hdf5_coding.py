"""netCDF-4, and HDF5's missing and packed values, held against xarray's decoding."""

from pathlib import Path

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.reads("HDF5")

CROP = "crop(0, 2, records)"
CODES = np.array([[1, -2, 100], [-127, -1, 7]])


@pytest.fixture
def xarray():
    import xarray  # only a build with HDF5 needs it

    return xarray


@pytest.fixture
def decoded(xarray):
    def read(name, dataset="data"):
        with xarray.open_dataset(name, engine="h5netcdf", phony_dims="sort") as file:
            return file[dataset].values

    return read


def save(values, name="a.h5", **attributes):
    with h5py.File(name, "w") as file:
        file.create_dataset("data", data=values).attrs.update(attributes)
    return name


@pytest.mark.filterwarnings("ignore:.*multiple fill values")
@pytest.mark.parametrize(
    ("dtype", "attributes", "result"),
    [
        ("i2", {"scale_factor": 0.01, "add_offset": 273.15, "_FillValue": np.int16(-127)}, "f4"),
        (">i4", {"scale_factor": np.float32([0.5])}, "f8"),
        ("i1", {"add_offset": -3.0, "missing_value": np.int8(7)}, "f4"),
        ("i1", {"_Unsigned": "true", "_FillValue": np.int8(-1), "scale_factor": 2.0}, "f4"),
        ("i2", {"_Unsigned": np.bytes_("true")}, "f4"),
        ("u1", {"_Unsigned": "false", "_FillValue": np.uint8(255)}, "f4"),
        ("i2", {"_FillValue": np.int16(-1), "missing_value": np.int16([7, 100])}, "f4"),
        ("i2", {"missing_value": np.int16([7, 100]), "scale_factor": 3.0}, "f4"),
        ("f4", {"_FillValue": np.float32("nan"), "missing_value": 7.0, "add_offset": 1.0}, "f4"),
    ],
)
def test_values_are_decoded_as_xarray_does(command, decoded, dtype, attributes, result):
    expected = decoded(save(CODES.astype(dtype), **attributes))
    done = command("run", CROP, "a.h5", "-o", "out.npy")
    assert np.load("out.npy").dtype == result
    np.testing.assert_allclose(np.load("out.npy"), expected, 1e-6)
    assert done.stderr.split("a.h5: ")[1].split("\n")[0] in command("info", "a.h5").stdout
    mean = command("run", "mean", "a.h5", "--transpose").stdout
    assert float(mean) == pytest.approx(np.nanmean(expected), 1e-6)
    for options in [], ["--codes"]:
        command("run", CROP, "a.h5", "-o", "out.h5", "--force", *options)
        np.testing.assert_allclose(decoded("out.h5"), expected, 1e-6)


def test_codes_are_what_is_stored(command, reads_as):
    save(CODES.astype("i1"), _Unsigned="true", scale_factor=2.0, _FillValue=np.int8(-127))
    reads_as(CODES.astype("i1"), "a.h5", "--codes")
    assert command("run", "min", "a.h5", "--codes").stdout == "-2\n"
    command("run", "{ same: transpose, other: abs }", "a.h5", "--codes", "-o", "out.h5")
    with h5py.File("out.h5") as file:
        assert (file["same"].dtype, file["same"].attrs["scale_factor"]) == ("i1", 2)
        assert file["same"].fillvalue == file["same"].attrs["_FillValue"] == -127
        assert list(file["other"].attrs) == ["_FillValue"]


def test_netcdf4(command, xarray, decoded, noise):
    axes = {"time": np.arange(4.0), "y": np.arange(5.0), "x": np.arange(6.0)}
    kelvin = 275 + noise("f8", 4, 5, 6)
    kelvin[1, 2] = np.nan
    file = xarray.Dataset({"t": (list(axes), kelvin), "crs": 0}, axes)
    file = file.assign_coords(lat=(("y", "x"), np.ones((5, 6))), ends=(("y", "n"), np.ones((5, 2))))
    packing = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 270, "_FillValue": -32767}
    file.to_netcdf("a.nc", engine="h5netcdf", encoding={"t": packing | {"zlib": True}})
    command("run", "mean(records)", "a.nc", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), np.nanmean(decoded("a.nc", "t"), 0), 1e-6)


@pytest.mark.parametrize("name", ["run", "a.lh5", "a.dat", "a.csv"])
@pytest.mark.parametrize("user_block", [0, 512, 8192])
def test_hdf5_is_known_by_its_signature(reads_as, name, user_block):
    with h5py.File(name, "w", userblock_size=user_block) as file:
        file["data"] = CODES
    reads_as(CODES, name)
    content = np.fromfile(name, "u1")
    reads_as(content[None], name, "--type", "u8", "--samples", len(content))


def test_classic_netcdf_is_named(fails):
    Path("a.nc").write_bytes(b"CDF\1" + bytes(28))
    fails(1, ["a.nc", "classic netCDF", "nccopy"], "sum", "a.nc")


def test_a_code_that_a_double_cannot_hold(reads_as):
    code = -(2**63) + 2  # netCDF's default
    save(np.array([[code, code - 1, 5]]), _FillValue=code)
    reads_as([[np.nan, -(2.0**63), 5]], "a.h5")


def test_complex_values(command, reads_as):
    values = np.array([[1 + 2j, -9, -9 + 1j]], "c8")
    command("run", CROP, save(values, _FillValue=np.complex64(-9)), "-o", "out.h5")
    assert command("run", "mean", "out.h5").stdout == "-4+1.5j\n"
    save(values, missing_value=[-9, 3], scale_factor=2.0, add_offset=1.0)
    reads_as(np.array([[3 + 4j, np.nan * 1j, -17 + 2j]], "c8"), "a.h5")


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("_FillValue", -9999, "--nodata=none"),
        ("_FillValue", "none", "--nodata=3"),
        ("missing_value", 0.5, "--nodata=none"),
        ("missing_value", np.arange(17), "--nodata=none"),
        ("scale_factor", "0.1", "--codes"),
        ("scale_factor", 0, "--codes"),
        ("scale_factor", [1, 2], "--codes"),
        ("add_offset", np.nan, "--codes"),
        ("_Unsigned", "maybe", "--codes"),
    ],
)
def test_a_bad_attribute_is_named(command, fails, name, value, remedy):
    save(np.ones((2, 2), "u1"), **{name: value})
    fails(1, [f"a.h5: its {name}", remedy.split("=")[0]], "sum", "a.h5")
    assert f"warning: its {name}" in command("info", "a.h5").stdout
    assert command("run", "sum", "a.h5", remedy).stdout == "4\n"


@pytest.mark.parametrize(
    ("options", "fill"),
    [({"fillvalue": -9}, -9), ({}, 0), ({"fillvalue": 3}, 3), ({"fill_time": "never"}, 0)],
)
@pytest.mark.parametrize("chunks", [None, (2, 1, 3)])
def test_what_was_never_written_is_missing(reads_as, fails, options, fill, chunks):
    written = np.zeros((5, 2, 7), bool)
    with h5py.File("a.h5", "w") as file:
        values = file.create_dataset("data", written.shape, "i2", chunks=chunks, **options)
        values.attrs["_FillValue"] = np.int16(-9)
        if chunks:
            values[2:, 1, 3:] = written[2:, 1, 3:] = 1
    expected = np.where(written, 1, -9).astype("i2")
    assert "is read as missing" in reads_as(expected, "a.h5")
    reads_as(expected.T, "a.h5", "--transpose")
    reads_as(np.where(written, 1, fill).astype("i2"), "a.h5", "--codes")
    fails(1, ["never written", "--codes"], "sum", "a.h5", "--nodata", "none")


def save_virtual(sources, fill):
    layout = h5py.VirtualLayout((7, 3), "i8")
    for i, name in enumerate(sources):
        layout[2 * i : 2 * i + 2] = h5py.VirtualSource(name, "data", (2, 3))
    with h5py.File("v.h5", "w") as file:
        file.create_virtual_dataset("data", layout, fillvalue=fill).attrs["_FillValue"] = -9
    return "v.h5"


@pytest.mark.parametrize("fill", [-9, 0])
def test_a_lost_source_is_missing(reads_as, fill):
    save_virtual([save(CODES), "gone.h5", "a.h5"], fill)
    expected = np.r_[CODES, np.full((2, 3), -9), CODES, np.full((1, 3), -9)]
    assert "gone.h5 is missing" in reads_as(expected, "v.h5")
    reads_as(expected.T, "v.h5", "--transpose")
    reads_as(np.where(expected == -9, fill, expected), "v.h5", "--codes")


def test_a_hole_in_a_source_must_hold_the_code(reads_as, fails):
    for fill in -9, 0:
        with h5py.File(f"{fill}.h5", "w") as file:
            file.create_dataset("data", (2, 3), "i8", chunks=(1, 3), fillvalue=fill)[0] = 1
    reads_as([[1] * 3] + [[-9] * 3] * 6, save_virtual(["-9.h5"], -9))
    fails(1, ["0.h5", "never written", "--codes"], "sum", save_virtual(["0.h5"], -9))


def test_numbered_sources_go_on_after_a_lost_one(reads_as):
    unlimited = h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((0, 3), (unlimited, 3))
    space.select_hyperslab((0, 0), (unlimited, 1), (2, 1), (2, 3))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_fill_value(np.array(-9))
    creation.set_virtual(space, b"part%b.h5", b"data", h5py.h5s.create_simple((2, 3)))
    with h5py.File("v.h5", "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_INT64, space, dcpl=creation)
        file["data"].attrs["_FillValue"] = -9
    save(CODES, "part0.h5")
    save(CODES, "part2.h5")
    reads_as(np.r_[CODES, np.full((2, 3), -9), CODES], "v.h5")


def test_files_with_scales_of_their_own(reads_as, fails):
    codes = CODES.astype("i2")
    names = [save(codes, f"{scale}.h5", scale_factor=float(scale)) for scale in (2, 3)]
    np.save("plain.npy", codes)
    reads_as(np.r_[codes, 2 * codes, 3 * codes].astype("f4"), "plain.npy", *names)
    reads_as(np.r_[codes, codes], *names, "--codes")
    fails(1, ["u8", "i16", "differ"], "sum", *names, save(codes.astype("u1"), scale_factor=4.0))


def test_a_bound_array_is_decoded(command):
    np.save("ones.npy", np.ones((1, 3)))
    save(np.int16([1, -1, 3]), scale_factor=0.5, _FillValue=np.int16(-1))
    assert command("run", "x * @w", "ones.npy", "--array", "w=a.h5").stdout == "0.5,nan,1.5\n"
