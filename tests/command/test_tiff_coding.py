"""A GeoTIFF's nodata, masks, scale and offset, held against GDAL."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

pytestmark = [pytest.mark.reads("TIFF"), pytest.mark.filterwarnings("ignore:.*geotransform")]

TILED = {"tiled": True, "blockxsize": 32, "blockysize": 16}
LOWEST = np.finfo("f4").min
CROP = "crop(1, 3, records)"


@pytest.fixture
def seen(rasterio):
    """What GDAL makes of a file: rows x bands x columns, unpacked, with NaN for missing."""

    def read(name, **options):
        with rasterio.open(name) as file:
            values = file.read(masked=True, **options).astype("f8").swapaxes(0, 1)
            values = values * np.c_[list(file.scales)] + np.c_[list(file.offsets)]
        return values.filled(np.nan)[:, 0] if file.count == 1 else values.filled(np.nan)

    return read


def holes(rows, columns):
    """Single cells, and a patch."""
    missing = np.random.default_rng(3).random((rows, columns)) < 0.2
    missing[4:13, 8:30] = True
    return missing


def tagged(values, nodata=None, metadata=None, **options):
    tags = [(tag, "s", 0, text) for tag, text in [(42113, nodata), (42112, metadata)] if text]
    tifffile.imwrite("a.tif", values, extratags=tags, photometric="minisblack", **options)
    return "a.tif"


def printed(command, *arguments):
    return np.loadtxt(command("run", *arguments).stdout.splitlines(), delimiter=",")


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("u1", 0), ("i2", -9999), ("i4", -1), ("f4", LOWEST), ("f8", np.nan)]
)
def test_means_and_box_resizes_skip_nodata(command, create, rasterio, seen, noise, dtype, nodata):
    values = np.where(holes(32, 48), nodata, noise("u1", 32, 48).astype("f8") % 200 + 1)
    create(values.astype(dtype), nodata=float(nodata)).close()
    create(values.astype("f8"), nodata=float(nodata), name="unrounded.tif").close()
    done = command("run", "mean", "a.tif")
    assert float(done.stdout) == pytest.approx(np.nanmean(seen("a.tif")), 1e-6)
    assert "values are missing where they are" in done.stderr
    command("run", "resize(8, 12, box)", "a.tif", "-o", "out.tif")
    average = rasterio.enums.Resampling.average
    expected = seen("unrounded.tif", out_shape=(8, 12), resampling=average)
    assert 0 < np.isnan(expected).sum() < 20
    np.testing.assert_allclose(seen("out.tif"), expected, 1e-6)
    with rasterio.open("out.tif") as result:
        assert np.array_equal(result.read_masks(1) == 0, np.isnan(expected))


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("-3.40282e+38", [LOWEST, -3.40282e38]),
        ("-3.4028234663852886e+38", [LOWEST, -3.40282e38]),
        ("-3.4e38", [LOWEST, -3.4e38]),
        ("-9999.9", [-9999.9]),
        ("1,5", [1.5]),
        ("-1.#INF", [-np.inf]),
        ("1.#QNAN", [np.nan]),
    ],
)
def test_nodata_is_read_as_gdal_reads_it(command, seen, text, cells):
    tagged(np.array([[2, 4, *cells]] * 3, "f4"), text)
    assert printed(command, "mean", "a.tif") == np.nanmean(seen("a.tif")) == 3
    command("run", CROP, "a.tif", "-o", "out.tif")
    np.testing.assert_array_equal(seen("out.tif"), seen("a.tif")[1:3])


def test_the_option_overrules_the_files_nodata(command):
    tagged(np.array([[0, 1, 8]], "u1"), "0")
    assert printed(command, "mean", "a.tif") == 4.5
    assert printed(command, "mean", "a.tif", "--nodata", "none") == 3
    assert printed(command, "mean", "a.tif", "--nodata", 8) == 0.5
    assert "missing where they are 0" in command("info", "a.tif").stdout


@pytest.mark.parametrize("text", ["-9999", "1.5", "nan", "sea"])
def test_a_bad_nodata_is_named(command, fails, text):
    tagged(np.ones((2, 2), "u1"), text)
    fails(1, ["a.tif: its nodata is", text, "--nodata"], "sum", "a.tif")
    assert "warning: its nodata is" in command("info", "a.tif").stdout
    assert printed(command, "sum", "a.tif", "--nodata", "none") == 4


@pytest.mark.parametrize("internal", [True, False])
@pytest.mark.parametrize(
    ("bands", "options"),
    [((), {}), ((), TILED), ((3,), TILED), ((2,), {"interleave": "band", "blockysize": 7})],
)
def test_masks(command, create, rasterio, seen, reads_as, noise, internal, bands, options):
    values = noise("u2", 40, *bands, 75)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), create(values, **options) as file:
        file.write_mask(~holes(40, 75))
        file.build_overviews([2])
    assert Path("a.tif.msk").exists() != internal
    expected = seen("a.tif").astype("f4")
    assert "its mask is 0" in reads_as(expected, "a.tif")
    reads_as(expected, "a.tif", "--page", 1, "--memory", "8M")
    reads_as(expected.T, "a.tif", "--transpose")
    reads_as(values, "a.tif", "--nodata", "none")
    means = printed(command, "mean", "a.tif")
    np.testing.assert_allclose(means, np.nanmean(expected, (0, -1), "f8"), 1e-6)


def test_a_mask_file_for_each_band_and_a_wrong_one(reads_as, fails, noise):
    values, mask = noise("u1", 9, 3, 8), noise("u1", 9, 3, 8) % 2
    tagged(values.swapaxes(1, 2), planarconfig="contig")
    tifffile.imwrite("a.tif.msk", mask.swapaxes(0, 1), photometric="rgb", planarconfig="separate")
    reads_as(np.where(mask, values, np.nan).astype("f4"), "a.tif")
    tifffile.imwrite("a.tif.msk", mask[:, 0, :5])
    fails(1, ["a.tif.msk", "9 x 8", "--nodata none"], "sum", "a.tif")


def test_a_mask_and_nodata_both_count(command, create):
    with create(np.array([[1, 2, 3, 9]], "u1"), nodata=9) as file:
        file.write_mask(np.array([[False, True, True, True]]))
    assert printed(command, "mean", "a.tif") == 2.5


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize(("bands", "colours"), [(2, "minisblack"), (4, "rgb")])
def test_alpha(create, seen, reads_as, noise, bands, colours, interleave):
    values = noise("u1", 20, bands, 40).copy()
    values[:, -1][holes(20, 40)] = 0
    create(values, photometric=colours, alpha="yes", interleave=interleave).close()
    assert "its alpha band is 0" in reads_as(seen("a.tif").astype("f4"), "a.tif")
    reads_as(values, "a.tif", "--nodata", "none")


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("scales", [[0.01] * 3, [0.01, 1, -2]])
def test_scale_and_offset(command, create, seen, reads_as, noise, scales, interleave):
    values = noise("i2", 4, 3, 3001) // 2
    values[1, 2, 7] = -32768
    with create(values, nodata=-32768, interleave=interleave) as file:
        file.scales, file.offsets = scales, [1000] * 3
    assert "unpacked to f32" in command("run", CROP, "a.tif", "-o", "floats.tif").stderr
    np.testing.assert_allclose(seen("floats.tif"), seen("a.tif")[1:3], 1e-6)
    reads_as(values, "a.tif", "--codes")
    command("run", CROP, "a.tif", "--codes", "-o", "codes.tif")
    assert tifffile.imread("codes.tif").dtype == "i2"
    np.testing.assert_array_equal(seen("codes.tif"), seen("a.tif")[1:3])
    command("run", "abs", "a.tif", "--codes", "-o", "changed.tif")
    assert np.array_equal(seen("changed.tif")[0], abs(values[0]))


def test_scales_that_no_longer_match_the_bands_are_dropped(command, create, seen):
    with create(np.ones((2, 2, 2), "u1")) as file:
        file.scales = [2, 3]
    done = command("run", "crop(1, 2, channels)", "a.tif", "--codes", "-o", "out.tif")
    assert "not carried over: the bands differ" in done.stderr
    assert (seen("out.tif") == 1).all()


@pytest.mark.parametrize(("role", "text"), [("scale", "big"), ("scale", "0"), ("offset", "nan")])
def test_a_bad_scale_or_offset_is_named(command, fails, role, text):
    item = f'<GDALMetadata><Item name="A" sample="0" role="{role}">{text}</Item></GDALMetadata>'
    tagged(np.ones((2, 2), "u1"), metadata=item)
    fails(1, [f"a.tif: the {role} of band 1", text, "--codes"], "sum", "a.tif")
    assert printed(command, "sum", "a.tif", "--codes") == 4


def test_each_file_of_a_series_has_its_own_coding(command, create, reads_as):
    row = np.array([[0, 4, 255]], "u1")
    create(row, nodata=0).close()
    create(row, nodata=255, name="b.tif").close()
    with create(row, name="c.tif") as file:
        file.scales = [2]
    with create(row, name="d.tif") as file:
        file.write_mask(row != 4)
    a, b, c, d = np.array([[np.nan, 4, 255], [0, 4, np.nan], [0, 8, 510], [0, np.nan, 255]], "f4")
    reads_as(np.r_[row, row], "a.tif", "a.tif")
    said = reads_as([a, a, a, b, c, d], *(f"{name}.tif" for name in "aaabcd"))
    assert said.count("the inputs differ") == 1
    reads_as([d, c, a], "d.tif", "c.tif", "a.tif")
    assert printed(command, "mean", "c.tif", "b.tif") == pytest.approx(522 / 5)
    done = command("run", CROP, "c.tif", "a.tif", "--codes", "-o", "out.tif")
    assert "not carried over: the inputs differ" in done.stderr


def test_the_pages_of_a_stack_share_their_nodata(command, fails):
    page = np.array([[1, 2, 6]], "u1")
    tagged(page, "1")
    tagged(page, append=True)
    assert printed(command, "mean", "a.tif") == 4
    tagged(page, "6", append=True)
    fails(1, ["page 3 has another nodata", "--page"], "mean", "a.tif")
    assert printed(command, "mean", "a.tif", "--page", 3) == 1.5


def test_a_palette_image_is_resized_to_its_classes(command, create, rasterio, noise):
    values = noise("u1", 30, 30) % 4 * 20
    with create(values, nodata=0, photometric="palette") as file:
        file.write_colormap(1, {20: (10, 200, 30, 255)})
    command("run", "resize(10, 10)", "a.tif", "-o", "out.tif")
    with rasterio.open("out.tif") as result:
        np.testing.assert_array_equal(result.read(1), values[1::3, 1::3], strict=True)
        assert (result.nodata, result.colormap(1)[20]) == (0, (10, 200, 30, 255))


def test_a_stages_own_zeros_are_not_the_files_nodata(command):
    tagged(np.array([[1, 1, 5, 5]], "u1"), "0")
    assert list(printed(command, "above(3) | variety", "a.tif")) == [1, 2, 2, 1]


@pytest.mark.parametrize(("name", "code"), [("u8", 255), ("i16", -32768)])
def test_a_cast_tags_its_new_code(command, rasterio, name, code):
    command("run", f"cast({name})", tagged(np.array([[7, -1]], "f4"), "-1"), "-o", "out.tif")
    with rasterio.open("out.tif") as result:
        assert (result.nodata, result.read(1).tolist()) == (code, [[7, code]])
