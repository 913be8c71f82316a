import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.writes("PNG")


def panels(path="out.png"):
    """What is inside the picture's frames: the plot, and then the colour bar if there is one."""
    with Image.open(path) as image:
        pixels = np.asarray(image).astype(int)
    black = (pixels == 30).all(2)
    top, bottom = np.flatnonzero(black.sum(1) > 500)[[0, -1]]
    sides = np.flatnonzero(black[top:bottom].all(0)).reshape(-1, 2)
    labelled = (pixels[bottom + 8 :] < 128).any() and (
        pixels[top:bottom, : sides[0, 0] - 8] < 128
    ).any()
    assert labelled
    return [pixels[top + 1 : bottom, left + 1 : right] for left, right in sides]


def places(mask):
    """Where `mask` holds, as shares of its height and width."""
    return np.argwhere(mask) / mask.shape


@pytest.mark.parametrize("peak", [50, -50])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_a_waterfall_shows_a_peak_of_one_sample(command, noise, peak, from_pipe):
    values = noise("f4", 1500, 2500)
    values[1125, 625] = peak
    values.tofile("a.bin")
    options = ["-" if from_pipe else "a.bin", "--type", "f32", "--samples", 2500, "-o", "out.png"]
    command("run", "scale(1)", *options, input=values.tobytes(), text=False)
    plot, bar = panels()
    found = places((plot == bar[0 if peak > 0 else -1, 0]).all(2))
    assert len(found) == 1
    assert np.allclose(found, (0.75, 0.25), atol=0.01)


def test_a_line_shows_peaks_of_one_sample(write, noise):
    values = noise("f4", 300_000)
    values[[75_000, 150_000]] = 50, -50
    write(values, "out.png")
    (plot,) = panels()
    drawn = places((plot < 255).any(2))
    assert np.allclose(drawn[[0, -1]], [(0.04, 0.25), (0.96, 0.5)], atol=0.01)


def test_lightness_rises_evenly_along_the_colour_map(write):
    write(np.tile(np.arange(256, dtype="u1"), (2, 1)), "out.png")
    shades = panels()[0][0, ::4] / 255
    light = np.where(shades < 0.04045, shades / 12.92, ((shades + 0.055) / 1.055) ** 2.4)
    lightness = 116 * np.cbrt(light @ [0.2126, 0.7152, 0.0722]) - 16
    assert lightness[-1] - lightness[0] > 70
    assert np.abs(lightness - np.linspace(lightness[0], lightness[-1], 256)).max() < 3


def test_nan_is_grey_and_infinity_is_the_last_colour(write):
    write(np.array([[np.nan, np.inf], [0, 1]]), "out.png")
    plot, bar = panels()
    assert plot[0, 0].tolist() == [190] * 3
    assert plot[0, -1].tolist() == plot[-1, -1].tolist() == bar[0, 0].tolist()


@pytest.mark.parametrize(
    ("values", "count"),
    [
        (np.zeros(1), 1),
        (np.full(5, np.nan), 1),
        (np.array([-1.7e308, 1.7e308]), 1),
        (np.array([[1, 1 + 2e-16], [1, 1]]), 2),
        (np.array([5e-324, 0]), 1),
        (np.ones((30, 1), "i8"), 1),
        (np.ones((4, 3, 5), "u1"), 2),
    ],
)
def test_odd_results_are_drawn(write, values, count):
    write(values, "out.png")
    assert len(panels()) == count


def test_what_cannot_be_drawn(fails):
    np.save("in.npy", np.ones((3, 4), "c8"))
    fails(2, ["out.png", "abs"], "scale(2)", "in.npy", "-o", "out.png")
    fails(2, ["out.png", "histogram"], "abs | peaks(1)", "in.npy", "-o", "out.png")
    fails(1, ["out.png", "empty"], "abs | accumulate(4)", "in.npy", "-o", "out.png")
