"""The data between stages, and the table of the stages."""

from dataclasses import dataclass, replace

import numpy as np

TYPES = {f"{kind}{8 * size}": f"{kind}{size}" for size in (1, 2, 4) for kind in "ui"}
TYPES |= {"i64": "i8", "f32": "f4", "f64": "f8", "cf32": "c8", "cf64": "c16"}
AXES = {"records": 0, "channels": 1, "samples": 2}
STAGES = {}


@dataclass
class Flow:
    """Data between stages: always records x channels x samples, with `gone` axes at length 1."""

    data: np.ndarray
    gone: frozenset
    double: bool
    table_of: "Flow | None" = None  # what a peak table was found in
    first_title: str = "record"  # of a peak table's columns
    code: float | None = None  # with this, it and NaN are missing

    @property
    def has_missing(self):
        return self.code is not None

    def equals(self, code):
        """Where the data is NaN, or has that value."""
        return (self.data != self.data) | (self.wide == self.level(code))

    @property
    def wide(self):
        return self.data.astype({"c": "c16", "f": "f8"}.get(self.data.dtype.kind, "i8"))

    def level(self, value):
        return (
            self.data.dtype.type(value)
            if self.data.dtype.kind in "fc" and value is not None
            else value
        )

    def same(self, data):
        return replace(self, data=data.astype(self.data.dtype))

    def floats(self, data):
        kinds = ("c8", "c16") if np.iscomplexobj(data) else ("f4", "f8")
        return replace(self, data=data.astype(kinds[self.double]))

    def sums(self, data, terms):
        if self.data.dtype.kind in "fc":
            return self.same(data)
        return replace(
            self, data=data.astype("i4" if self.data.itemsize <= 2 and terms <= 32768 else "i8")
        )

    def combine(self, op, data, terms):
        return (
            self.sums(data, terms)
            if op == "sum"
            else self.floats(data)
            if op == "mean"
            else self.same(data)
        )

    def axis(self, name):
        if AXES[name] in self.gone:
            raise ValueError(f"the {name} axis is gone")
        return AXES[name]


def stage(function):
    STAGES[function.__name__] = function
    return function


def flow_of(x, nodata=None):
    x = np.asarray(x, x.dtype.newbyteorder("="))
    gone = {1: (0, 1), 2: (1,), 3: ()}[x.ndim]
    double = x.dtype.str[1:] in ("f8", "c16", "i4", "u4", "i8")
    return Flow(np.expand_dims(x, gone), frozenset(gone), double, code=nodata)
