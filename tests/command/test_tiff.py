from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

pytestmark = [pytest.mark.reads("TIFF"), pytest.mark.filterwarnings("ignore:.*geotransform")]

NORTH_UP = (30, 0, 500000, 0, -30, 4100000)
ROTATED = (30, 5, 500000, 4, -30, 4100000)
TILED = {"tiled": True, "blockxsize": 32, "blockysize": 16}


@pytest.mark.parametrize(
    ("dtype", "bands", "options"),
    [
        ("u1", (), {}),
        ("i2", (), {"compress": "lzw", "predictor": 2, "endianness": "big"}),
        ("f4", (), TILED | {"compress": "deflate", "predictor": 3}),
        ("c8", (), {"bigtiff": "yes"}),
        ("u2", (3,), TILED),
        ("i4", (3,), TILED | {"interleave": "band"}),
        ("f8", (2,), {"interleave": "band", "compress": "lzw", "blockysize": 8}),
    ],
)
def test_layouts(create, reads_as, noise, dtype, bands, options):
    values = noise(dtype, 51, *bands, 75)
    create(values, **options).close()
    reads_as(values, "a.tif")
    reads_as(values.T, "a.tif", "--transpose")


@pytest.mark.parametrize("bits", [1, 4])
def test_cells_of_a_few_bits(create, reads_as, noise, bits):
    values = noise("u1", 20, 45) % 2**bits
    create(values, nbits=bits, **TILED).close()
    reads_as(values, "a.tif")


def test_tiles_that_are_left_out_hold_nodata(create, reads_as):
    values = np.full((64, 64), -9, "i2")
    values[20, 40] = 1
    create(values, nodata=-9, sparse_ok=True, **TILED).close()
    reads_as(values, "a.tif")


def test_overviews(command, create, reads_as, noise):
    values = noise("u1", 64, 64)
    with create(values, **TILED) as file:
        file.build_overviews([2, 4])
    assert "only TIFF holds it" in reads_as(values, "a.tif")
    assert "2 overviews" in command("info", "a.tif").stdout


STACKS = {
    "plain": {"photometric": "minisblack"},
    "tiles": {"photometric": "minisblack", "tile": (16, 16), "compression": "zlib"},
    "ImageJ": {"imagej": True},
    "ImageJ, one directory": {"imagej": True, "truncate": True, "byteorder": ">"},
    "tifffile, one directory": {"photometric": "minisblack", "truncate": True},
}


@pytest.mark.parametrize("layout", STACKS)
def test_pages_are_records(reads_as, fails, noise, layout):
    stack = noise("u2", 5, 20, 30)
    tifffile.imwrite("a.tif", stack, **STACKS[layout])
    assert "its 5 pages are the records" in reads_as(stack, "a.tif")
    reads_as(stack.T, "a.tif", "--transpose")
    reads_as(stack[0], "a.tif", "--page", 1)
    reads_as(stack[3], "a.tif", "--page", 4)
    fails(2, ["no page 6", "1 to 5"], "sum", "a.tif", "--page", 6)


@pytest.mark.parametrize("layout", STACKS)
def test_a_cut_off_stack_is_not_taken_for_a_shorter_one(reads_as, fails, noise, layout):
    stack = noise("u2", 5, 20, 30)
    tifffile.imwrite("a.tif", stack, **STACKS[layout])
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:4000])
    fails(1, ["a.tif", "--page"], "sum", "a.tif")
    reads_as(stack[0], "a.tif", "--page", 1)


def test_overviews_and_masks_are_not_pages(reads_as, noise):
    stack = noise("u1", 2, 32, 48)
    with tifffile.TiffWriter("a.tif") as file:
        file.write(stack[0, ::2, ::2], subfiletype=1)
        file.write(stack[0], rowsperstrip=5)
        file.write(stack[0] > 9, subfiletype=4, photometric="mask")
        file.write(stack[1], tile=(16, 32))
    reads_as(stack, "a.tif", "--nodata", "none")
    reads_as(np.array([np.where(stack[0] > 9, stack[0], np.nan), stack[1]], "f4"), "a.tif")
    reads_as(stack[1], "a.tif", "--page", 2)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (np.zeros((4, 6), "u1"), np.ones((4, 7), "u1"), "page 2 (4 x 7"),
        (np.zeros((4, 6), "u2"), np.ones((4, 6), "i2"), "16-bit signed"),
        (np.zeros((4, 6, 3), "u1"), np.ones((4, 6, 3), "u1"), "2 pages of several bands"),
    ],
)
def test_pages_that_make_no_stack(command, fails, first, second, cause):
    tifffile.imwrite("a.tif", first)
    tifffile.imwrite("a.tif", second, append=True)
    fails(2, [cause, "--page"], "sum", "a.tif")
    assert set(command("run", "min", "a.tif", "--page", 2).stdout.split()) == {"1"}
    assert "2 pages" in command("info", "a.tif").stdout


def test_the_results_of_a_stack_are_images(command, noise):
    stack = noise("u2", 5, 20, 30)
    tifffile.imwrite("a.tif", stack, photometric="minisblack")
    pipeline = "{ part: crop(1, 4, records), top: max(records) }"
    command("run", pipeline, "a.tif", "-o", "part=part.tif", "-o", "top=top.tif")
    np.testing.assert_array_equal(tifffile.imread("part.tif"), stack[1:4], strict=True)
    np.testing.assert_array_equal(tifffile.imread("top.tif"), stack.max(0), strict=True)


def test_variety_takes_the_files_nodata(command, create):
    create(np.array([[1, 2, 9]], "u1"), nodata=9).close()
    assert command("run", "variety", "a.tif").stdout == "2,2,1\n"
    assert command("run", "variety(nodata=1)", "a.tif").stdout == "1,2,2\n"


@pytest.mark.parametrize("transform", [NORTH_UP, ROTATED])
@pytest.mark.parametrize("cells", ["Area", "Point"])
@pytest.mark.parametrize(
    ("arguments", "moved"),
    [
        (["crop(10, 50, records) | crop(4, 64, samples) | resize(10, 30)"], (2, 0, 4, 0, 4, 10)),
        (["movmax(5, samples) | accumulate(2)"], (1, 0, 2, 0, 2, 0)),
        (["crop(3, 9, records)", "--transpose"], (0, 1, 3, 1, 0, 0)),
    ],
)
def test_the_result_lies_in_the_right_place(
    command, create, rasterio, transform, cells, arguments, moved
):
    with create(np.zeros((60, 80), "u1"), transform) as file:
        file.update_tags(AREA_OR_POINT=cells)
    command("run", *arguments, "a.tif", "-o", "out.tif")
    with rasterio.open("a.tif") as source, rasterio.open("out.tif") as result:
        assert result.crs == source.crs
        expected = np.reshape(source.transform, (3, 3)) @ np.reshape((*moved, 0, 0, 1), (3, 3))
        assert np.allclose(result.transform, expected.ravel(), rtol=0, atol=1e-6)


def test_a_result_with_no_place_gets_a_note(command, create, rasterio):
    create(np.zeros((6, 8), "u1")).close()
    assert "not carried over" in command("run", "max(records)", "a.tif", "-o", "out.tif").stderr
    with rasterio.open("out.tif") as result:
        assert (result.crs, result.shape) == (None, (1, 8))


def test_maps_in_a_series_are_said_to_be_stacked(command, create):
    create(np.zeros((6, 8), "u1")).close()
    assert "wherever it lies" in command("run", "abs", "a.tif", "a.tif", "-o", "out.tif").stderr


def test_palette_and_nodata_stay_only_while_the_values_do(command, create, rasterio):
    with create(np.eye(8, dtype="u1"), nodata=0, photometric="palette") as file:
        file.write_colormap(1, {1: (10, 200, 30, 255)})
    command("run", "crop(1, 5, records) | majority  # no max", "a.tif", "-o", "kept.tif")
    command("run", "variety", "a.tif", "-o", "changed.tif")
    with rasterio.open("kept.tif") as kept, rasterio.open("changed.tif") as changed:
        assert (kept.nodata, kept.colormap(1)[1]) == (0, (10, 200, 30, 255))
        assert (changed.nodata, changed.colorinterp[0].name) == (None, "gray")


CROP = "crop(2, 9, records) | crop(3, 7, samples)"


@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (3, {"photometric": "rgb"}),
        (4, {"photometric": "rgb", "alpha": "yes", "interleave": "band"}),
        (2, {"alpha": "yes"}),
        (3, {"photometric": "ycbcr", "compress": "jpeg"}),
        (3, {"photometric": "minisblack"}),
    ],
)
def test_a_crop_keeps_its_colours(command, create, rasterio, noise, bands, options):
    create(noise("u1", 16, bands, 16), **options).close()
    command("run", CROP, "a.tif", "-o", "out.tif")
    with rasterio.open("a.tif") as source, rasterio.open("out.tif") as result:
        assert result.colorinterp == source.colorinterp
    with tifffile.TiffFile("out.tif") as file:
        colours = 3 if file.pages[0].photometric.name == "RGB" else 1
        assert colours + len(file.pages[0].extrasamples) == bands


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 1), ("u1", 4), ("u2", 16)])
def test_a_crop_keeps_a_palette_of_any_size(command, create, rasterio, dtype, bits):
    with create(np.eye(16, dtype=dtype), nbits=bits, photometric="palette") as file:
        file.write_colormap(1, {1: (10, 200, 30, 255)})
    command("run", CROP, "a.tif", "-o", "out.tif")
    with rasterio.open("out.tif") as result:
        assert result.colormap(1)[1] == (10, 200, 30, 255)
        assert np.array_equal(result.read(1), np.eye(16)[2:9, 3:7])


def check_crop_against_gdal(command, rasterio):
    command("run", CROP, "a.tif", "-o", "out.tif")
    with rasterio.open("a.tif") as source, rasterio.open("out.tif") as result:
        assert not source.transform.is_identity
        expected = np.reshape(source.transform, (3, 3)) @ [[1, 0, 3], [0, 1, 2], [0, 0, 1]]
        assert np.allclose(result.transform, expected.ravel(), rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["a.tfw", "a.TFW", "a.tifw", "a.wld"])
def test_a_world_file_gives_the_place(command, fails, rasterio, name):
    tifffile.imwrite("a.tif", np.zeros((16, 16), "u1"))
    Path(name).write_text("30,5\r\n4\r\n5\r\n-20\r\n500015\r\n4100000\r\n")
    check_crop_against_gdal(command, rasterio)
    Path(name).write_text("30\n0\n")
    fails(1, [name, "six numbers"], "sum", "a.tif")


def test_a_negative_scale_is_read_as_gdal_reads_it(command, rasterio):
    tags = [(33550, "d", 3, (30, -30, 0)), (33922, "d", 6, (1, 2, 0, 500000, 4100000, 0))]
    tifffile.imwrite("a.tif", np.zeros((16, 16), "u1"), extratags=tags)
    check_crop_against_gdal(command, rasterio)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4"])
def test_pillow_reads_what_is_written(write, noise, dtype):
    values = noise(dtype, 700, 500)
    write(values, "out.tif")
    with Image.open("out.tif") as image:
        assert np.array_equal(image, values)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "i8", "f4", "f8", "c8"])
def test_output_is_compressed_without_loss(write, rasterio, noise, dtype):
    values = np.ones((3001, 1024 // np.dtype(dtype).itemsize), dtype)
    values[:300] = noise(dtype, 300, values.shape[1])
    write(values, "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), values, strict=True)
    with rasterio.open("out.tif") as result:
        np.testing.assert_array_equal(result.read(1), values, strict=True)
    assert Path("out.tif").stat().st_size < values.nbytes / 4


@pytest.mark.parametrize("name", ["i64", "cf64"])
def test_bands_of_unknown_length(command, rasterio, noise, name):
    values = noise({"i64": "i8", "cf64": "c16"}[name], 9, 3, 5)
    options = f"- --type {name} --samples 5 --channels 3 --planar -o out.tif".split()
    command("run", "crop(0, 5, samples)", *options, input=values.tobytes(), text=False)
    with rasterio.open("out.tif") as result:
        assert np.array_equal(result.read(), values.swapaxes(0, 1))


@pytest.mark.parametrize("options", [{}, TILED | {"compress": "deflate"}])
@pytest.mark.parametrize("kept", [6, 5000])
def test_a_cut_off_file_is_named(create, fails, noise, options, kept):
    create(noise("u1", 100, 100), **options).close()
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:kept])
    fails(1, ["a.tif: TIFF failed: "], "abs", "a.tif", "-o", "out.tif")


def test_more_than_1024_channels(reads_as, write, noise):
    stack = noise("u1", 2, 2000, 5)
    tifffile.imwrite("a.tif", stack, photometric="minisblack")
    reads_as(stack, "a.tif")
    write(stack, "bands.tif")
    assert np.array_equal(tifffile.imread("bands.tif"), stack.swapaxes(1, 2))
    assert "65,535 bands" in write(np.zeros((1, 65536, 1), "u1"), "b.tif", status=2).stderr
