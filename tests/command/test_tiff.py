from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = [pytest.mark.reads("TIFF"), pytest.mark.filterwarnings("ignore:.*geotransform")]

NORTH_UP = (30, 0, 500000, 0, -30, 4100000)
ROTATED = (30, 5, 500000, 4, -30, 4100000)
TILED = {"tiled": True, "blockxsize": 32, "blockysize": 16}


@pytest.fixture
def rasterio():
    import rasterio  # only a build with TIFF needs it

    return rasterio


@pytest.fixture
def create(rasterio):
    """Opens a.tif for writing, and writes `values`: rows x columns, or rows x bands x columns."""

    def run(values, transform=NORTH_UP, **options):
        bands = values.reshape(len(values), -1, values.shape[-1]).swapaxes(0, 1)
        count, height, width = bands.shape
        place = {"crs": "EPSG:32612", "transform": rasterio.Affine(*transform)}
        file = rasterio.open(
            "a.tif", "w", "GTiff", width, height, count, dtype=values.dtype, **place, **options
        )
        file.write(bands)
        return file

    return run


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


def test_overviews_and_pages(command, create, reads_as, noise):
    values = noise("u1", 64, 64)
    with create(values, **TILED) as file:
        file.build_overviews([2, 4])
    assert "only TIFF holds it" in reads_as(values, "a.tif")
    assert "2 overviews" in command("info", "a.tif").stdout
    Image.fromarray(values).save("b.tiff", save_all=True, append_images=[Image.fromarray(~values)])
    assert "first of its 2 pages" in reads_as(values, "b.tiff")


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
    command("run", "crop(1, 5, records)", "a.tif", "-o", "kept.tif")
    command("run", "above(1)", "a.tif", "-o", "changed.tif")
    with rasterio.open("kept.tif") as kept, rasterio.open("changed.tif") as changed:
        assert (kept.nodata, kept.colormap(1)[1]) == (0, (10, 200, 30, 255))
        assert changed.nodata is None


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4"])
def test_pillow_reads_what_is_written(write, noise, dtype):
    values = noise(dtype, 700, 500)
    write(values, "out.tif")
    with Image.open("out.tif") as image:
        assert np.array_equal(image, values)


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
