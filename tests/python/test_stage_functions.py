"""The function for each stage."""

import inspect
import re

import numpy as np
import pytest
import sweepmill
from sweepmill import _core, _recurrences, _stages
from sweepmill._types import listed

USAGES = dict(listed(_core.stage))
VECTOR = np.linspace(-1, 2, 50)
ARGUMENTS = {
    "gain": 0.1, "offset": -3, "vector": VECTOR, "taps": VECTOR[:4], "level": 500.5, "low": 2,
    "count": 5, "signed": False, "type": "u8", "start": 3, "stop": 11, "axis": "records", "n": 5,
    "op": "mean", "tail": "keep", "edge": "mirror", "step": 2, "sigma": 1.5, "q": 3, "records": 7,
    "samples": 9, "filter": "cubic", "bins": 6, "high": 1e3, "release": -20,
    "align": "end", "by": 2.5, "first": "abs", "second": "x", "value": -1, "size": 5,
    "window": "blackman", "center": True, "method": "fft", "frequency": 0.3, "positions": VECTOR,
    "cut": 0.1, "order": 3, "zero_phase": True, "period": 360,
    "sections": np.array([[1, 2, 1, 4, -1, 0.5], [1, 0, 0, 1, -1, 0]]),
}  # fmt: skip
VARIETY = {"size": 5, "shape": "cross", "count": "others", "edge": "blank", "nodata": 7}
BAND = {"low": 0.1, "high": 0.3}
OWN_ARGUMENTS = {"variety": VARIETY, "shift": {"edge": "nearest"}, "irfft": {"axis": "samples"}}
OWN_ARGUMENTS |= dict.fromkeys(("bandpass", "bandstop"), BAND)


def parameters_of(stage):
    """The names and defaults in the library's own table. `of` needs two stages."""
    found = re.findall(r"(\w+)(?:=(\w+))?", USAGES[stage].removeprefix(stage))
    return {name: default for name, default in found if name != "of"}


def test_there_is_a_function_for_each_stage_and_no_other():
    own = {
        name
        for module in (_stages, _recurrences)
        for name, f in vars(module).items()
        if inspect.isfunction(f) and f.__module__ == module.__name__
    }
    assert {name for name in own if name[0] != "_"} == set(USAGES) <= set(sweepmill.__all__)


@pytest.mark.parametrize("stage", USAGES)
def test_the_signature_is_the_stages(stage):
    function = getattr(sweepmill, stage)
    _, *parameters, _ = inspect.signature(function).parameters.values()
    defaults = {
        p.name: "" if p.default in (p.empty, None) else str(p.default).lower() for p in parameters
    }
    expected = parameters_of(stage) | ({"release": ""} if stage == "peaks" else {})
    assert list(defaults.items()) == list(expected.items())
    assert function.__doc__


@pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")
@pytest.mark.parametrize("stage", USAGES)
def test_every_argument_arrives(stage, records):
    given = {n: (ARGUMENTS | OWN_ARGUMENTS.get(stage, {}))[n] for n in parameters_of(stage)}
    arrays = {name: value for name, value in given.items() if np.ndim(value)}
    words = [f"@{name}" if name in arrays else str(value).lower() for name, value in given.items()]
    result = getattr(sweepmill, stage)(records, *given.values())
    expected = sweepmill.run(f"{stage}({', '.join(words)})", records, arrays=arrays)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((9,), 0), ((9,), -1), ((4, 9), 0), ((4, 9), 1), ((4, 9), -2), ((4, 2, 9), 2), ((4, 2, 9), 0)],
)
def test_axes_by_number(shape, axis, rng):
    x = rng.integers(0, 99, shape)
    np.testing.assert_array_equal(sweepmill.sum(x, axis=axis), x.sum(axis))


def test_numpy_scalars_and_dtypes_are_arguments(records):
    assert sweepmill.cast(records, np.float32).dtype == np.float32
    assert sweepmill.above(records, -np.inf).all()
    assert sweepmill.accumulate(records, np.int64(2)).shape == (12, 50)
    assert sweepmill.above(np.float32([0.7]), np.float32(0.7)).all()


@pytest.mark.parametrize(
    ("axis", "mentions"),
    [(3, "out of bounds"), ("rows", "records"), ("records) | max(", "one word")],
)
def test_a_wrong_axis(axis, mentions):
    with pytest.raises(ValueError, match=mentions):
        sweepmill.sum(np.zeros((2, 2, 2)), axis)
