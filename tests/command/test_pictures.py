import re
import shlex
import wave
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.writes("PNG")

GREY = [190] * 3
INKS = [(0x1F, 0x5E, 0xA8), (0xE0, 0x7B, 0x18), (0x2A, 0x94, 0x53)]


def frames(path="out.png"):
    """The picture, the rows of its plot, and the columns of each frame in it."""
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("RGB")).astype(int)
    ink = (pixels == 30).all(2)
    top, bottom = np.flatnonzero(ink.sum(1) > ink.sum(1).max() * 0.8)[[0, -1]]
    sides = np.flatnonzero(ink[top + 25 : bottom - 25].all(0)).reshape(-1, 2)
    return pixels, slice(top + 1, bottom), [slice(left + 1, right) for left, right in sides]


def panels(path="out.png"):
    """What is inside the frames: the plots, and then the colour bar if there is one."""
    pixels, rows, sides = frames(path)
    return [pixels[rows, columns] for columns in sides]


def shares(colours, bar):
    """Where on the colour bar, from 0 at the bottom to 1, each of the colours lies."""
    shades = bar[::-1, bar.shape[1] // 2]
    distances = np.abs(np.asarray(colours)[..., None, :] - shades).sum(-1)
    return distances.argmin(-1) / (len(shades) - 1)


def pointed_ends(bar):
    return tuple(bool((bar[row, 0] == 255).all()) for row in (-1, 0))


def places(mask):
    """Where `mask` holds, as shares of its height and width."""
    return np.argwhere(mask) / mask.shape


def words(path="out.pdf"):
    """The texts in a PDF of Cairo's, as far as they are in Latin-1."""
    streams = re.findall(rb"stream\n(x.*?)\nendstream", Path(path).read_bytes(), re.DOTALL)
    page = next(text for text in map(zlib.decompress, streams) if b"BT" in text)
    pieces = re.findall(rb"\(((?:\\.|[^\\)])*)\)", page)
    return b"".join(pieces).replace(b"\\(", b"(").replace(b"\\)", b")").decode("unicode_escape")


def draw(command, values, from_pipe, *options):
    values.astype("f4").tofile("a.bin")
    raw = ["-" if from_pipe else "a.bin", "--type", "f32", "--samples", values.shape[1]]
    data = Path("a.bin").read_bytes()
    command("run", "x", *raw, "-o", "out.png", *options, input=data, text=False)


@pytest.mark.parametrize(("peak", "from_pipe"), [(50, False), (-50, True)])
def test_a_waterfall_shows_a_peak_of_one_sample(command, noise, peak, from_pipe):
    values = noise("f4", 1500, 1500)
    values[1125, 375] = peak
    draw(command, values, from_pipe, "--size", "500x400")
    plot, bar = panels()
    found = places((plot == bar[10 if peak > 0 else -11, 9]).all(2))
    assert len(found) == 1
    assert np.allclose(found, (0.75, 0.25), atol=0.01)
    assert pointed_ends(bar) == (True, True)


@pytest.mark.parametrize(
    ("down", "across", "from_pipe"),
    [
        (0.13, 0, False),
        (0.145, 0, True),
        (0.251, 0.003, True),
        (0, 0.27, False),
        (0.01, 0.41, True),
    ],
)
@pytest.mark.parametrize("level", [0, 2])
def test_a_wave_that_is_finer_than_the_pixels_draws_no_stripes(
    command, down, across, from_pipe, level
):
    rows, columns = np.ogrid[:2100, :1200]
    waves = level + np.sin(2 * np.pi * (down * rows + across * columns) + 0.3)
    draw(command, waves, from_pipe, "--size", "460x400")
    plot, bar = panels()
    assert np.ptp(plot[3:-3, 3:-3], axis=(0, 1)).max() <= 5
    assert pointed_ends(bar) == (False, False)
    if level:
        assert shares(plot[100, 100], bar) == pytest.approx(0.5, abs=0.02)
    else:
        red, green, blue = plot[100, 100]
        assert green < min(red, blue) - 25


def test_near_half_the_rate_a_picture_has_only_the_beat_that_the_values_have(command):
    """At 0.49 the values are (-1)^i cos(0.02 pi i), so their size does swell every 50."""
    wave = np.cos(2 * np.pi * 0.49 * np.arange(40_000))
    draw(command, np.tile(wave[:1200], (20, 1)), False, "--size", "460x400")
    darkness = -panels()[0][100].sum(1)
    sizes = np.interp(
        (np.arange(len(darkness)) + 0.5) / len(darkness) * 1200, range(1200), abs(wave[:1200])
    )
    assert np.corrcoef(darkness, sizes)[0, 1] > 0.9
    draw(command, np.tile(wave, (20, 1)), False, "--size", "460x400", "--force")
    assert np.ptp(panels()[0][100, 3:-3], axis=0).max() <= 5


def test_the_bar_of_a_long_sine_spans_it(write):
    write(np.sin(0.37 * np.arange(2_000_000, dtype="f4")).reshape(1000, -1), "out.pdf")
    assert "1.00.80.60.40.20.00.20.40.60.81.0Value" in words()


@pytest.mark.parametrize("from_pipe", [False, True])
def test_a_reduced_ramp_has_the_colours_of_its_values(command, from_pipe):
    ramp = np.add.outer(np.linspace(0, 1, 5000), np.linspace(0, 1, 400))
    draw(command, ramp, from_pipe, "--size", "400x400")
    plot, bar = panels()
    expected = np.add.outer(*(np.linspace(0, 0.5, length) for length in plot.shape[:2]))
    assert np.abs(shares(plot[::9, ::9], bar) - expected[::9, ::9]).max() < 0.02


def test_one_outlier_does_not_wash_out_the_rest(write):
    values = np.tile(np.linspace(1, 2, 100), (100, 1))
    values[50, 50] = 1e12
    write(values, "out.png")
    plot, bar = panels()
    assert np.ptp(shares(plot[0], bar)) > 0.9
    assert pointed_ends(bar) == (False, True)


def test_signed_values_are_white_at_zero_but_levels_are_not(write):
    values = np.tile(np.arange(-10.0, 20), (20, 1))
    values[:, 5:25] = 0
    write(values, "out.png")
    plot, bar = panels()
    assert plot[0, 450].tolist() == [250] * 3
    assert shares(plot[0, [0, 450, -1]], bar) == pytest.approx([9 / 38, 0.5, 1], abs=0.01)
    write(10 ** (values / 10), "out.png", "db")
    assert panels()[0].min(2).max() < 200


@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--log"], [0, 1 / 3, 2 / 3, 1]), (["--range", "0,1000"], [0.001, 0.01, 0.1, 1])],
)
def test_the_scale_can_be_chosen(write, options, expected):
    write(np.tile(np.repeat([1, 10, 100, 1000], 3), (9, 1)), "out.png", "x", *options)
    plot, bar = panels()
    assert shares(plot[0, 100::225], bar) == pytest.approx(expected, abs=0.01)


def test_zeros_among_levels_do_not_blacken_their_pixels(write, noise):
    values = 100 + noise("u1", 1200, 1200).astype("f4")
    values[::3, ::3] = 0
    write(values, "out.png", "db", "--size", "460x400")
    plot, bar = panels()
    assert shares(plot[::9, ::9], bar).min() > 0.3


def test_a_line_shows_peaks_of_one_sample(write, noise):
    values = noise("f4", 300_000)
    values[[75_000, 150_000]] = 50, -50
    write(values, "out.png")
    (plot,) = panels()
    drawn = places(plot[..., 2] > plot[..., 0] + 30)
    assert np.allclose(drawn[[0, -1]], [(0.04, 0.25), (0.96, 0.5)], atol=0.01)


@pytest.mark.parametrize("shape", [(3, 10_001), (10_001, 3)])
def test_a_few_columns_or_rows_are_lines(write, shape):
    levels = np.tile([2.0, 1, 0], (10_001, 1))
    write(levels if shape[1] == 3 else levels.T.copy(), "out.png", "x", "--size", "2200x1280")
    with Image.open("out.png") as image:
        assert image.size == (2200, 1280)
        column = np.asarray(image)[140:1130, 1000].astype(int)
    rows = [np.abs(column - (0.75 * np.array(ink) + 64)).sum(1).argmin() for ink in INKS]
    assert np.array(rows) / len(column) == pytest.approx([0.03, 0.5, 0.97], abs=0.015)


@pytest.mark.parametrize(
    ("pipeline", "axis"),
    [
        ("fft(samples{}) | abs", 1),
        ("fft(records{}) | abs", 0),
        ("fft(samples{}) | abs | mean(records)", 1),
    ],
)
def test_a_spectrum_is_drawn_in_rising_frequency(write, noise, pipeline, axis):
    values = noise("c8", *np.roll([33, 101], axis + 1))
    plots = []
    for centre in "", ", center=true":
        write(values, "out.png", pipeline.format(centre))
        plots.append(panels()[0])
    assert np.abs(plots[0] - plots[1]).max() <= 2


def test_the_first_formula_of_a_histogram_runs_across_and_the_second_up(write):
    write(np.full((4, 4), 1.5 + 2.5j), "out.png", "histogram2(real, imag, 10, 0, 10)")
    plot, bar = panels()
    assert places((plot == bar[0, 9]).all(2)).mean(0) == pytest.approx([0.75, 0.15], abs=0.01)


@pytest.mark.reads("CSV")
def test_axes_have_units_and_lines_the_files_titles(command):
    rows = "".join(f"{i * 2e-9:.3e},{i % 7},{i % 5}\n" for i in range(200))
    Path("a.csv").write_bytes(b"time,probe <&>,%s\xed\xa0\x80\n" + rows.encode())
    command("run", "{ a: x, b: psd(32, time) | db, c: max(samples) | histogram(8, 0, 8) }", "a.csv",
            "-o", "a=a.pdf", "-o", "b=b.pdf", "-o", "c=c.pdf", text=False)  # fmt: skip
    for name, texts in {
        "a.pdf": ["Time (ns)", "probe <&>", "%s", "a.csv: a"],
        "b.pdf": ["Frequency (MHz)", "Level (dB)", "probe <&>", "psd(32, time) | db"],
        "c.pdf": ["012345678Value", "Count"],
    }.items():
        assert [text for text in texts if text not in words(name)] == []


@pytest.mark.reads("TIFF")
def test_a_raster_has_square_cells_its_place_and_its_palette(command, create, noise):
    palette = {0: (255, 0, 0), 1: (0, 128, 0), 2: (1, 2, 3)}
    with create(noise("u1", 1000, 2000) % 3, photometric="palette") as file:
        file.write_colormap(1, palette)
    command("run", "{ a: x, b: x }", "a.tif", "-o", "a=out.png", "-o", "b=out.pdf")
    (plot,) = panels()
    assert plot.shape[1] == 2 * plot.shape[0]
    assert set(map(tuple, plot[::7, ::7].reshape(-1, 3))) == set(palette.values())
    assert re.search(r"4070.*4100Northing \(km\)500.*560Easting \(km\)", words())


@pytest.mark.reads("TIFF")
@pytest.mark.parametrize(
    ("dtype", "full", "bands"), [("u1", 255, 3), ("u1", 255, 4), ("u2", 510, 3)]
)
def test_a_picture_in_colour_keeps_its_colours(command, create, dtype, full, bands):
    inks = np.array([[255, 0, 10, 255], [20, 200, 90, 255]])
    values = np.tile(np.repeat(inks.T, 1000, 1)[:bands] * (full // 255), (100, 1, 1))
    create(values.astype(dtype), photometric="rgb", alpha="yes" if bands == 4 else "no").close()
    job = "{ a: x, b: resize(50, 400), c: sqrt }"
    done = command("run", job, "a.tif", "-o", "a=a.png", "-o", "b=b.png", "-o", "c=c.png")
    assert "georeferencing" not in done.stderr
    for name in "a.png", "b.png":
        with Image.open(name) as image:
            row = np.asarray(image.convert("RGB"))[image.height // 2 - 10]
        assert row[[300, 800]].tolist() == inks[:, :3].tolist()
    with Image.open("c.png") as image:
        assert (20, 200, 90) not in {ink for _, ink in image.convert("RGB").getcolors(1 << 20)}


@pytest.mark.parametrize(("step", "title"), [("1s", "(s)"), ("600s", "(h)"), ("86400s", "(days)")])
def test_long_times_are_in_hours_or_days(write, step, title):
    write(np.arange(300), "out.pdf", "x", "--step", f"samples={step}")
    assert f"Time {title}" in words()


def test_svg_is_a_document(write):
    write(np.eye(20), "out.svg", "x", "--size", "640x480")
    assert re.search(r'<svg .*width="640(px)?".*</svg>\s*$', Path("out.svg").read_text(), re.DOTALL)


def test_lightness_rises_evenly_along_the_colour_map(write):
    write(np.tile(np.arange(256, dtype="u1"), (9, 1)), "out.png")
    shades = panels()[0][0, ::4] / 255
    light = np.where(shades < 0.04045, shades / 12.92, ((shades + 0.055) / 1.055) ** 2.4)
    lightness = 116 * np.cbrt(light @ [0.2126, 0.7152, 0.0722]) - 16
    assert lightness[-1] - lightness[0] > 70
    assert np.abs(lightness - np.linspace(lightness[0], lightness[-1], 256)).max() < 3


def test_nan_is_grey_and_infinity_is_the_last_colour(write):
    write(np.kron([[np.nan, np.inf], [0, 1]], np.ones((5, 5))), "out.png")
    plot, bar = panels()
    assert plot[0, 0].tolist() == GREY
    assert plot[0, -1].tolist() == plot[-1, -1].tolist() == bar[10, 9].tolist()


@pytest.mark.parametrize("shape", [(40, 3000), (3000,)])
def test_a_picture_is_grey_where_all_is_missing(write, noise, shape):
    values = noise("u1", *shape).astype("i2")
    values[..., :1500] = values[..., ::2] = -9999
    write(values, "code.png", "x", "--nodata", -9999)
    write(np.where(values < 0, np.nan, values), "nan.png", "x")
    plot = panels("code.png")[0]
    assert np.array_equal(plot, panels("nan.png")[0])
    grey = np.flatnonzero((plot[5] == GREY).all(1))
    assert len(grey) == pytest.approx(plot.shape[1] / 2, abs=2) and grey[-1] == len(grey) - 1


ODD = [[0], [np.nan], [-1.7e308, 1.7e308], [1, 1 + 2e-16], [5e-324, 0], [-np.inf, np.inf]]


@pytest.mark.parametrize("values", ODD, ids=str)
@pytest.mark.parametrize(("shape", "count"), [((2,), 1), ((900, 9), 2)])
@pytest.mark.parametrize("options", [[], ["--log"]])
def test_odd_values_are_drawn(write, values, shape, count, options):
    write(np.resize(np.array(values, "f8"), shape), "out.png", "x", "--size", "400x300", *options)
    assert len(panels()) == count


@pytest.mark.parametrize(("shape", "count"), [((1,), 1), ((4, 3, 5), 4), ((4, 30, 5), 2)])
def test_channels_have_panels(write, shape, count):
    write(np.ones(shape, "u1"), "out.png")
    assert len(panels()) == count


def test_what_cannot_be_drawn(fails):
    np.save("in.npy", np.ones((3, 4), "c8"))
    fails(2, ["out.png", "abs"], "scale(2)", "in.npy", "-o", "out.png")
    fails(2, ["out.png", "histogram"], "abs | peaks(1)", "in.npy", "-o", "out.png")
    fails(1, ["out.png", "empty"], "abs | accumulate(4)", "in.npy", "-o", "out.png")
    fails(2, ["--log", "pictures"], "abs", "in.npy", "--log")
    for options in "--range 2,1", "--range 1", "--range 0,1 --log", "--size 9x9", "--size 500":
        fails(2, [options.split()[0]], "abs", "in.npy", "-o", "out.png", *options.split())


@pytest.mark.reads("CSV")
@pytest.mark.writes("WAV")
def test_the_recipes_with_units_run(command, noise):
    np.savetxt("scope.csv", np.c_[np.arange(99) * 1e-9, noise("f4", 99)], header="time,CH1",
               delimiter=",", comments="")  # fmt: skip
    noise("u1", 40_000).tofile("capture.cu8")
    np.save("traces.npy", noise("i2", 20, 600))
    with wave.open("room.wav", "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes(noise("i2", 20_000).tobytes())
    manual = (Path(__file__).parents[2] / "docs/recipes.md").read_text("utf-8")
    for line in re.search(r"## In seconds.*?```sh\n(.*?)\n```", manual, re.DOTALL)[1].split("\n"):
        command(*shlex.split(line)[1:])
        assert Path(line.split()[-1]).stat().st_size > 1000
    with open("sound.wav", "rb") as file:
        assert (48000).to_bytes(4, "little") in file.read(80)
