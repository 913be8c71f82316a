"""The stages in plain, slow NumPy: run(text, array) gives an array, or a dict for branches.

It takes the pipeline to be valid, and does not raise the library's errors.
"""

import inspect

import numpy as np

from . import medians, missing, recurrences, spectra, stages
from .flow import AXES, STAGES, TYPES, Flow, flow_of
from .reader import Reader

__all__ = [
    "AXES",
    "STAGES",
    "TYPES",
    "Flow",
    "flow_of",
    "medians",
    "missing",
    "recurrences",
    "spectra",
    "stages",
]


def function_of(name):
    return stages.operation if name == "operation" else STAGES[name]


def arguments_of(name, *arguments, **named):
    """All of a stage's arguments, by name."""
    bound = inspect.signature(function_of(name)).bind(None, *arguments, **named)
    bound.apply_defaults()
    return dict(list(bound.arguments.items())[1:])


def apply_stage(name, f, *arguments, **named):
    return missing.apply(name, function_of(name), f, arguments_of(name, *arguments, **named))


def follow(text, f, arrays, apply=apply_stage):
    """What `apply` makes of `f`, stage by stage, for each output. A lone output's name is ""."""
    with np.errstate(all="ignore"):
        return Reader(text, arrays, apply).pipeline(f)


def run(text, x, arrays=None, nodata=None):
    outputs = {
        name: f.data.squeeze(tuple(f.gone)).copy()
        for name, f in follow(text, flow_of(x, nodata), arrays or {}).items()
    }
    return outputs.get("", outputs)
