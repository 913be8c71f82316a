"""Rasters of several tiles, for each way of counting that a window and its classes can lead to."""

import numpy as np
import pytest
from recordings import Recording


def with_nodata(values, code):
    return Recording(values, ["in.npy", f"--nodata={code}"], nodata=code)


@pytest.mark.parametrize("options", ["", "count=others", "nodata=2", "count=others, nodata=2"])
@pytest.mark.parametrize(
    ("type", "spacing", "shape"),
    [
        ("u1", 1, (70, 1041)),
        ("i2", 1, (41, 64)),
        ("i2", 1000, (25, 4200)),
        ("i4", 100000, (50, 131)),
        ("f4", 0.5, (9, 2, 300)),
        ("i8", 2**40, (40, 67)),
    ],
)
def test_squares(options, type, spacing, shape, rng, check):
    values = (2 + spacing * rng.integers(0, 6, shape)).astype(type)
    if type == "f4":
        values[rng.random(shape) < 0.1] = np.nan
    check(f"variety(3, {options})" if options else "variety", values)


# As many classes as fill a set or a byte, one more, and far more.
@pytest.mark.parametrize(
    ("type", "spacing", "classes"),
    [
        ("u1", 20, 9),
        ("u1", 1, 256),
        ("i1", 1, 40),
        ("i2", 100, 255),
        ("i4", 1000, 256),
        ("f4", 0.5, 8),
        ("f8", 0.5, 3000),
    ],
)
def test_larger_windows(type, spacing, classes, rng, check):
    values = (spacing * (rng.integers(0, classes, (36, 270)) - classes // 2)).astype(type)
    if values.dtype.kind == "f":
        values[rng.random(values.shape) < 0.1] = np.nan
        values[5:20, 30:50] = np.nan
    check(
        "{ a: variety(5), b: variety(7, count=others, nodata=0), c: variety(17),"
        " d: variety(15, cross), e: majority(3), f: majority(9), g: majority(17) }",
        values,
    )


@pytest.mark.parametrize(("type", "classes"), [("u1", 256), ("i2", 400), ("f4", 400), ("i8", 400)])
@pytest.mark.parametrize("samples", [9, 300])
def test_windows_of_many_classes_compare_their_cells(type, classes, samples, rng, check):
    values = (rng.integers(0, classes, (40, samples)) * (1 if type == "u1" else 77)).astype(type)
    values[rng.random(values.shape) < 0.05] = 0
    check(
        "{ a: variety(5, count=others, nodata=0), b: variety(7), c: variety(9, nodata=0),"
        " d: variety(11, count=others), e: variety(13) }",
        values,
    )


@pytest.mark.parametrize("classes", [2, 3, 4, 7])
def test_a_class_may_have_more_votes_than_fit_a_byte(classes, rng, check):
    bands = np.arange(140) * classes // 140
    noise = rng.integers(0, classes, (70, 140))
    values = np.where(rng.random(noise.shape) < 0.5, bands, noise).astype(np.uint8)
    check("{ a: majority(25), b: majority(63) }", values)


# The greatest labels that need no numbering, and the least that do.
@pytest.mark.parametrize(("type", "highest"), [("u1", 14), ("i2", 15), ("i1", 31), ("i4", 32)])
@pytest.mark.parametrize("nodata", [None, 0, 99])
def test_small_labels_beside_others(type, highest, nodata, rng, check):
    values = rng.integers(0, highest + 1, (140, 263)).astype(type)
    values[10:30, 100:140] = nodata or 0
    values[135, 250] = 100 if type == "u1" else -3
    check(
        "{ a: variety, b: variety(5, cross, count=others), c: variety(11, count=others),"
        " d: majority(3), e: majority(15) }",
        values if nodata is None else with_nodata(values, nodata),
    )


@pytest.mark.parametrize("classes", [1, 8, 9, 15, 16])
def test_majority_of_few_classes_far_apart(classes, rng, check):
    values = 40 + 50 * rng.integers(0, classes, (75, 133), np.uint16)
    check("{ a: majority(5), b: majority(7), c: majority(13) }", with_nodata(values, 90))
