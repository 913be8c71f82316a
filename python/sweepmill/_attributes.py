"""What the attributes of a DataArray or an HDF5 dataset say of missing and packed values."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._libraries import is_labelled, is_lazy, is_subclass
from ._missing import Reading, held, marked
from ._types import Array, Output

Attributes: TypeAlias = Mapping[Hashable, Any]

FILL_NAMES = ("_FillValue", "missing_value")
RASTER_FILL_NAMES = ("fill_value", "nodata", "nodatavals")
"""Where rioxarray looks next, in its order."""
PACKING_NAMES = ("scale_factor", "add_offset", "_Unsigned")
FOR_EACH_BAND = ("nodatavals", "scales", "offsets")
ONLY_OF_RASTERS = ("fill_value", "scales", "offsets")
"""These mean other things elsewhere, as a wavelet's scales and a seismic survey's offsets do."""


def has_attributes(x: Array) -> bool:
    return is_labelled(x) or is_subclass(type(x), "h5py", "Dataset")


def attributes_of(x: Array) -> Attributes:
    """Those that bear on the values."""
    is_raster = is_labelled(x) and ("band" in x.coords or "spatial_ref" in x.coords)
    found: dict[Hashable, Any] = {
        name: x.attrs[name]
        for name in (*FILL_NAMES, *RASTER_FILL_NAMES, *PACKING_NAMES, *FOR_EACH_BAND)
        if x.attrs.get(name) is not None and (is_raster or name not in ONLY_OF_RASTERS)
    }
    # xarray has decoded such an array already: it is unpacked, and its missing values are NaN.
    is_decoded = is_labelled(x) and any(x.encoding.get(name) is not None for name in FILL_NAMES)
    if is_decoded and x.dtype.kind in "fc" and not found.keys() & FILL_NAMES:
        found["_FillValue"] = math.nan
    return found


def applied(reading: Reading, attributes: Attributes, x: Array) -> tuple[Reading, Array]:
    """What to give the library for the values `x`. The caller's options come first."""
    stored = x.dtype
    if not reading.codes:
        reading = reading._replace(
            scale=_factor(attributes, ("scale_factor", "scales"), 1),
            offset=_factor(attributes, ("add_offset", "offsets"), 0),
        )
        dtype = _meant_type(attributes, stored)
        if dtype != stored:
            x = x.map_blocks(_viewed, dtype, dtype=dtype) if is_lazy(x) else x.view(dtype)
    if reading.nodata is None:
        named = _declared_codes(attributes, stored)
    else:
        named = [] if reading.code is None else [("nodata", reading.code)]
    codes = [_code_in(name, code, stored, x.dtype) for name, code in named]
    # NaN is missing beside any other code.
    distinct = sorted({code for code in codes if code == code}) or codes[:1]
    reading, x = marked(reading, x, tuple(distinct))
    is_too_wide = x.dtype != stored and x.dtype.kind == "u" and x.dtype.itemsize == 8
    return reading, x.astype(float) if is_too_wide else x


def result_attributes(
    reading: Reading, attributes: Attributes, stored: np.dtype[Any], output: Output
) -> dict[Hashable, Any]:
    """Only codes that came through as they were stored are still packed."""
    result: dict[Hashable, Any] = {}
    if output.nodata is not None:
        result["_FillValue"] = output.dtype.type(output.nodata)
    keeps_sign = "_Unsigned" not in attributes or output.dtype.kind == stored.kind
    has_one_scale = not attributes.keys() & {"scales", "offsets"}
    if reading.codes and output.holds_codes and keeps_sign and has_one_scale:
        result |= {name: attributes[name] for name in PACKING_NAMES if name in attributes}
    return result


def check_pushed(reading: Reading, x: Array) -> None:
    """A stream is planned before it sees a buffer, so it cannot follow what one declares."""
    declared, values = applied(reading, attributes_of(x), np.empty(0, x.dtype))
    if declared.nodata != reading.nodata and reading.nodata is None:
        raise ValueError(
            "the array's attributes name missing values; open the stream with nodata=, "
            "which may be 'none'"
        )
    if (declared.scale, declared.offset) != (1, 0) or values.dtype != x.dtype:
        raise ValueError(
            "the array's attributes say that it is packed; unpack it, or open the stream with "
            "codes=True"
        )


def _viewed(chunk: Array, dtype: np.dtype[Any]) -> Array:
    return chunk.view(dtype)


def _bad(name: str, value: object, fault: str, way_out: str) -> ValueError:
    return ValueError(f"the attribute {name} is {value!r}, {fault}; correct it, or pass {way_out}")


def _numbers(attributes: Attributes, name: str, way_out: str) -> list[float]:
    given = attributes[name]
    values = np.asarray(given, object).ravel().tolist()
    numbers = []
    for value in values:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, complex) and (value.imag == 0 or value != value):
            value = value.real if value == value else math.nan
        if value is None and name == "nodatavals":
            continue
        if type(value) not in (int, float):
            raise _bad(name, given, "which is not a real number", way_out)
        numbers.append(value)
    if name in FOR_EACH_BAND and len(np.unique(numbers)) > 1:
        raise _bad(name, given, "but one value must serve all bands", way_out)
    return numbers[:1] if name in FOR_EACH_BAND else numbers


def _factor(attributes: Attributes, names: tuple[str, str], neutral: float) -> float:
    name = next((name for name in names if name in attributes), None)
    if name is None:
        return neutral
    numbers = _numbers(attributes, name, "codes=True")
    if len(numbers) != 1 or not math.isfinite(numbers[0]):
        raise _bad(name, attributes[name], "which is not one finite number", "codes=True")
    if neutral and not numbers[0]:
        raise _bad(name, attributes[name], "which would leave nothing of the data", "codes=True")
    return float(numbers[0])


def _meant_type(attributes: Attributes, stored: np.dtype[Any]) -> np.dtype[Any]:
    if "_Unsigned" not in attributes or stored.kind not in "iu":
        return stored
    given = attributes["_Unsigned"]
    word = np.asarray(given).item() if np.size(given) == 1 else given
    word = (word.decode(errors="replace") if isinstance(word, bytes) else str(word)).lower()
    if word not in ("true", "false"):
        raise _bad("_Unsigned", given, "which is neither 'true' nor 'false'", "codes=True")
    return np.dtype(f"{stored.str[0]}{'u' if word == 'true' else 'i'}{stored.itemsize}")


def _declared_codes(attributes: Attributes, stored: np.dtype[Any]) -> list[tuple[str, float]]:
    names = [name for name in FILL_NAMES if name in attributes]
    names = names or [name for name in RASTER_FILL_NAMES if name in attributes][:1]
    return [
        (f"the attribute {name}", code)
        for name in names
        for code in _numbers(attributes, name, "nodata=")
        # There, NaN stands for a band that has no nodata.
        if name != "nodatavals" or code == code or stored.kind in "fc"
    ]


def _code_in(name: str, code: float, stored: np.dtype[Any], meant: np.dtype[Any]) -> float:
    """With `_Unsigned`, files give the code in either type."""
    if meant != stored and np.iinfo(stored).min <= code <= np.iinfo(stored).max:
        return int(np.array(held(name, code, stored), stored).view(meant))
    return held(name, code, meant)
