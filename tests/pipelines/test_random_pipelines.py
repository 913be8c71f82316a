"""Random pipelines on random inputs: fused, unfused and the oracle agree."""

import io
import os
import re

import h5py
import pytest
from improviser import STAGES, Improviser, UnsuitedError
from recordings import (
    TYPES,
    Recording,
    make_holes,
    pick,
    random_input,
    random_recording,
    random_shape,
)

CASES = int(os.environ.get("SWEEPMILL_TEST_CASES", "400"))


def as_packed(values, nodata, scale, offset):
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        attributes = file.create_dataset("codes", data=values).attrs
        attributes.update(scale_factor=scale, add_offset=offset)
        if nodata is not None:
            attributes["_FillValue"] = values.dtype.type(nodata)
    files = {"in.h5": content.getvalue()}
    return Recording(values, ["in.h5"], files, False, nodata, f"scale({scale}, {offset})")


@pytest.mark.parametrize(
    ("case", "stage"), [(case, STAGES[case % len(STAGES)]) for case in range(CASES)]
)
def test_random_pipeline(case, stage, rng, check):
    while True:
        type = pick(rng, pick(rng, (TYPES, ("i16", "f32", "u8"))))
        values, improviser = random_input(rng, type, random_shape(rng)), Improviser(rng)
        nodata = make_holes(rng, values, type) if rng.random() < 0.3 else None
        is_packed = type in ("u8", "i16", "i32") and values.ndim == 2 and rng.random() < 0.1
        packed = as_packed(values, nodata, pick(rng, (0.5, -0.01)), 273) if is_packed else None
        try:
            text = improviser.pipeline(values, stage, nodata, packed.unpacking if packed else "x")
            break
        except UnsuitedError:
            continue
    ways = [()] if re.fullmatch(r"\w+(\([^()]*\))?", text) else [(), ("--unfused",)]
    recording = packed or random_recording(
        rng, values, type, text, not improviser.holds_input, nodata
    )
    if "--chunk" not in recording.words and values.ndim > 1 and len(values) < 1000:
        ways.append(("--memory", "LEAST"))
    check(text, recording, improviser.arrays, ways)
