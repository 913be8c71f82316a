"""Random inputs, and the many ways in which a file can hold them."""

from dataclasses import dataclass, field

import numpy as np
import oracle

PACKED = {"ci8": "i8", "ci16": "i16", "cu8": "u8", "i12p": "i16"}
TYPES = [*oracle.TYPES, *PACKED]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def between(rng, low, high):
    """A whole number from low to high, even in its logarithm."""
    return min(int(np.exp(rng.uniform(np.log(low), np.log(high + 1)))), high)


def near_power_of_two(rng, low, high):
    return 2 ** int(rng.integers(low, high + 1)) + pick(rng, (-1, 0, 0, 1))


def random_shape(rng):
    long = pick(rng, (between(rng, 500, 40000), near_power_of_two(rng, 9, 15)))
    shape = pick(
        rng,
        [
            (between(rng, 1, 6), between(rng, 1, 6)),
            (between(rng, 5, 300), between(rng, 5, 300)),
            (between(rng, 40, 700), between(rng, 40, 700)),
            (near_power_of_two(rng, 3, 8), near_power_of_two(rng, 3, 9)),
            (between(rng, 8, 100), 16 * between(rng, 1, 300)),
            (long, between(rng, 1, 12)),
            (between(rng, 1, 12), long),
        ],
    )
    if rng.random() < 0.04:
        records = between(rng, 2, 2**19)
        return records, between(rng, 2**19, 2**21) // records
    if rng.random() < 0.25:
        return shape[0], between(rng, 1, 5), shape[1]
    return (long,) if rng.random() < 0.04 else shape


def random_values(rng, type, shape):
    """Values as the type is read: over its whole range, or few enough for ties and repeats."""
    is_few = rng.random() < 0.3
    if type in ("ci8", "ci16", "cu8"):
        parts = random_values(rng, PACKED[type], (*shape, 2)).astype("f4")
        return (parts - 127.5 * (type == "cu8")).view("c8")[..., 0]
    if type == "i12p":
        return rng.integers(-2048, 2048, shape, "i2")
    dtype = np.dtype(oracle.TYPES[type])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        low, high = (-3, 5) if is_few else (-(2**40), 2**40)
        return rng.integers(max(low, limits.min), min(high, limits.max), shape, dtype, True)
    real, imaginary = pick(rng, (0, 3, -100)) + 2 * rng.standard_normal((2, *shape))
    values = real + 1j * imaginary if dtype.kind == "c" else real
    values = (values.round() if is_few else values).astype(dtype)
    if dtype.kind == "f" and rng.random() < 0.25:
        values.flat[rng.integers(values.size, size=3)] = rng.choice(
            [np.nan, np.inf, -np.inf, 1e30], 3
        )
    return values


@dataclass
class Recording:
    """An input as the command is given it."""

    values: np.ndarray
    words: list = field(default_factory=lambda: ["in.npy"])
    files: dict = field(default_factory=dict)  # name -> an array for NPY, or bytes
    is_piped: bool = False
    nodata: float | None = None
    unpacking: str = "x"  # the stage that stands for what the file's attributes ask

    def save(self, folder):
        for name, content in (self.files or {"in.npy": self.values}).items():
            if isinstance(content, bytes):
                (folder / name).write_bytes(content)
            else:
                np.save(folder / name, content)


def encode(records, type, order):
    """A row of bytes for each row of values."""
    if type == "i12p":
        low, high = (records[:, i::2].astype("i4") & 4095 for i in (0, 1))
        stored = np.stack([low, low >> 8 | high << 4, high >> 4], -1).astype("u1")
    elif type in PACKED:
        parts = np.stack([records.real, records.imag], -1) + 127.5 * (type == "cu8")
        stored = parts.astype(order + oracle.TYPES[PACKED[type]])
    else:
        stored = records.astype(order + oracle.TYPES[type])
    return np.ascontiguousarray(stored).reshape(len(records), -1).view("u1")


def as_raw(rng, values, type, may_pipe, may_be_planar=True):
    order = ">" if type != "i12p" and rng.random() < 0.2 else "<"
    words = ["--type", type + "be" * (order == ">"), "--samples", values.shape[-1]]
    records = values
    if values.ndim == 3:
        is_planar = rng.random() < 0.5 and may_be_planar
        words += ["--channels", values.shape[1]] + ["--planar"] * is_planar
        records = values if is_planar else values.swapaxes(1, 2)
    rows = encode(records.reshape(len(values), -1), type, order)
    offset, header, footer = (pick(rng, (0, 0, 1, 6, 16, 24)) for _ in range(3))
    words += ["--offset", offset, "--header", header, "--footer", footer]
    framed = np.pad(rows, [(0, 0), (header, footer)], constant_values=255)
    is_piped = may_pipe and rng.random() < 0.4
    files = {"in.raw": b"\xff" * offset + framed.tobytes()}
    return Recording(values, ["-" if is_piped else "in.raw", *words], files, is_piped)


def as_npy(rng, values):
    way = rng.random()
    if way < 0.15:
        return Recording(values, files={"in.npy": np.asfortranarray(values)})
    if way < 0.25:
        return Recording(values, files={"in.npy": values.astype(values.dtype.newbyteorder())})
    if way < 0.35 and values.ndim > 1 and len(values) > 1:
        files = dict(
            zip(("a.npy", "b.npy"), np.split(values, [rng.integers(1, len(values))]), strict=True)
        )
        return Recording(values, list(files), files)
    return Recording(values)


def random_input(rng, type, shape):
    """Values of that type, in the nearest shape that a file of it can have."""
    if type in PACKED and len(shape) == 1:
        shape = (1, *shape)
    if type == "i12p":
        shape = (*shape[:-1], shape[-1] + shape[-1] % 2)
    return random_values(rng, type, shape)


def make_holes(rng, values, type):
    """Writes a code over some values: strewn, in patches, or nearly everywhere. Gives the code."""
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype)
        ends = () if type in ("i12p", "i64") else (limits.min, limits.max)
        code = pick(rng, (0, 2, *ends))
    elif type in PACKED:
        code = 0  # which no value of cu8 equals
    else:
        code = pick(rng, (np.nan, np.nan, 0, -9999, 0.1, -3.4028234663852886e38, np.inf))
    holes = rng.random(values.shape) < pick(rng, (0, 0.01, 0.2, 0.2, 0.6, 0.97))
    for _ in range(rng.integers(4)):
        corners = [sorted(rng.integers(0, length + 1, 2)) for length in values.shape]
        holes[tuple(pick(rng, (slice(*c), slice(*c), slice(None))) for c in corners)] = True
    if type != "cu8":
        values[holes] = code
    return code


def random_recording(rng, values, type, text, may_pipe=True, nodata=None):
    """One way to give the values to the pipeline `text`, and to cut them into blocks."""
    may_pipe = may_pipe and "transpose" not in text and "resize" not in text
    if type in PACKED or (values.ndim > 1 and rng.random() < 0.35):
        recording = as_raw(rng, values, type, may_pipe)
    else:
        recording = as_npy(rng, values)
    if values.ndim > 1 and rng.random() < 0.6:
        recording.words += ["--chunk", between(rng, len(values) // 40 + 1, len(values))]
    if rng.random() < 0.3:
        recording.words += ["--threads", pick(rng, (1, 3, 7))]
    if nodata is not None:
        recording.nodata = nodata
        recording.words += [f"--nodata={nodata}"]
    return recording
