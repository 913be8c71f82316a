"""What each stage does with missing values, in terms of what it does without them."""

from dataclasses import replace

import numpy as np

from .flow import STAGES, Flow
from .stages import COMPARISONS, values_of

REDUCTIONS = ("sum", "mean", "min", "max")
SKIPPING = {*REDUCTIONS, *(f"mov{op}" for op in REDUCTIONS)}
SKIPPING |= {"accumulate", "cycle", "gaussian", "resize", "std", "argmin", "argmax", "baseline"}
LEAVE_NONE = {"variety", "histogram", "histogram2", "peaks", "argmin", "argmax", "fill"}


def keeps_codes(name, arguments):
    return name in ("crop", "transpose", "majority") or arguments.get("filter") == "nearest"


def reads_codes(name, arguments):
    return name in ("variety", "bits") or keeps_codes(name, arguments)


def with_nan(f, values, is_missing):
    nan = complex(np.nan, np.nan) if np.iscomplexobj(values) else np.nan
    return replace(f.floats(np.where(is_missing, nan, values * np.float64(1))), code=np.nan)


def as_nan(f):
    """Anything but data with missing values stays as it is."""
    if not (isinstance(f, Flow) and f.has_missing):
        return f
    return with_nan(f, f.wide, f.equals(f.code))


def apply(name, function, f, arguments):
    is_join = name in ("operation", "histogram2")
    sides = [side for side in arguments.values() if isinstance(side, Flow)] if is_join else [f]
    if not reads_codes(name, arguments):
        f, arguments = as_nan(f), {key: as_nan(value) for key, value in arguments.items()}
    if keeps_codes(name, arguments):
        return function(f, **arguments)
    if not any(side.has_missing for side in sides):
        return replace(function(f, **arguments), code=None)
    if name in SKIPPING:
        after = skipping(name, f, np.isnan(f.data), arguments)
    elif name in RULES:
        after = RULES[name](function, f, **arguments)
    else:
        after = function(f, **arguments)
    if name in LEAVE_NONE:
        return replace(after, code=None)
    return after if name == "cast" else replace(after, code=np.nan)


# Stages that skip. All are worked out in f64 from the plain stage, on data and on weights.


def plain(name, f, values, arguments):
    return STAGES[name](replace(f, data=values, double=True), **arguments)


def operator_of(name, arguments):
    if name in ("gaussian", "resize"):
        return "max" if arguments.get("filter") == "max" else "mean"
    return arguments.get("op") or name.removeprefix("mov")


def weight_present(name, f, is_missing, arguments):
    """Of a sum, the number of its terms; of a mean, their share; of an extreme, 1 if any."""
    if arguments.get("edge") == "zero":
        arguments = arguments | {"edge": "one"}
    if "op" in arguments:
        arguments = arguments | {"op": arguments["op"].replace("min", "max")}
    return plain(name.replace("min", "max"), f, 1.0 * ~is_missing, arguments).data


def combined(name, f, values, is_missing, arguments):
    op = operator_of(name, arguments)
    neutral = {"min": np.inf, "max": -np.inf}.get(op, 0)
    after = plain(name, f, np.where(is_missing, neutral, values), arguments)
    weight = weight_present(name, f, is_missing, arguments)
    least = 0.5 + 1e-9 if arguments.get("filter") in ("cubic", "lanczos") else 0
    return with_nan(after, after.data / weight if op == "mean" else after.data, ~(weight > least))


def skipping(name, f, is_missing, arguments):
    x = f.wide
    if name.startswith("arg"):
        ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
        loser = -1 if name == "argmax" else x.size
        after = STAGES[name](replace(f, data=np.where(is_missing, loser, ranks)), **arguments)
        return after.same(np.where(weight_present("sum", f, is_missing, arguments), after.data, -1))
    if name == "baseline":
        part = np.s_[..., arguments["start"] : arguments["stop"]]
        return f.floats(
            x - combined("mean", f, x[part], is_missing[part], {"axis": "samples"}).data
        )
    if name == "std":
        squares = abs(x - combined("mean", f, x, is_missing, arguments).data) ** 2
        after = combined("mean", f, squares, is_missing, arguments)
        after = after.same(np.sqrt(after.data))
    else:
        after = combined(name, f, x, is_missing, arguments)
    return replace(after, double=f.double).floats(after.data)


# Stages whose plain form would lose a NaN.


def pointwise(function, f, **arguments):
    return with_nan(f, function(f, **arguments).wide, f.equals(f.code))


def operation(function, f, sign, left, right):
    after = function(f, sign, left, right)
    if sign not in COMPARISONS:
        return after
    return with_nan(after, after.data, np.isnan(values_of(left)) | np.isnan(values_of(right)))


def cast(function, f, type):
    after = function(f, type)
    if after.data.dtype.kind in "fc":
        return after
    limits = np.iinfo(after.data.dtype)
    code, next_best = (limits.min, limits.min + 1) if limits.min else (limits.max, limits.max - 1)
    data = np.where(after.data == code, next_best, after.data)
    return replace(after.same(np.where(np.isnan(f.data), code, data)), code=code)


def variety(function, f, nodata, **arguments):
    return function(f, nodata=f.code if nodata is None else nodata, **arguments)


RULES = {rule.__name__: rule for rule in (operation, cast, variety)}
RULES |= dict.fromkeys(("above", "bits", "imag"), pointwise)
