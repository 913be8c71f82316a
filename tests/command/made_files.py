"""Builds files, byte by byte, in the forms that Python's libraries read but do not write."""

import struct

import numpy as np

METADATA, NEW_LIST, RAW, INTERLEAVED, BIG_ENDIAN, DAQMX = 2, 4, 8, 32, 64, 128
TDMS_TYPES = {"i1": 1, "i2": 2, "i4": 3, "i8": 4, "u1": 5, "u2": 6, "u4": 7, "u8": 8}
TDMS_TYPES |= {"f4": 9, "f8": 10, "c8": 0x8000C, "c16": 0x10000D}
DAQMX_TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


class Tdms:
    """An object is a path, and then an index and properties if it has them."""

    def __init__(self, order="<"):
        self.order = order
        self.same, self.none = bytes(4), b"\xff" * 4

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def text(self, words):
        return self.pack("I", len(words.encode())) + words.encode()

    def index(self, dtype, count):
        return self.pack("IIIQ", 20, TDMS_TYPES[dtype], 1, count)

    def daqmx(self, count, scalers, widths, lines=False):
        """A scaler is a type, a buffer and an offset; its place in the list is its number."""
        head = self.pack("IIIQI", 0x126A if lines else 0x1269, 2**32 - 1, 1, count, len(scalers))
        for number, (dtype, buffer, offset) in enumerate(scalers):
            form = "IIIBI" if lines else "IIIII"
            head += self.pack(form, DAQMX_TYPES.index(dtype), buffer, offset, 0, number)
        return head + self.pack(f"{len(widths) + 1}I", len(widths), *widths)

    def value(self, value):
        if isinstance(value, str):
            return self.pack("I", 0x20) + self.text(value)
        if isinstance(value, np.datetime64):
            seconds, micros = divmod(int((value - np.datetime64("1904", "us")).astype(int)), 10**6)
            halves = [self.pack("Q", micros * 2**64 // 10**6), self.pack("q", seconds)]
            return self.pack("I", 0x44) + b"".join(halves[:: 1 if self.order == "<" else -1])
        return self.pack("II", 7, value) if isinstance(value, int) else self.pack("Id", 10, value)

    def object(self, path, index=None, properties=None):
        listed = [self.text(name) + self.value(value) for name, value in (properties or {}).items()]
        return (
            self.text(path) + (index or self.none) + self.pack("I", len(listed)) + b"".join(listed)
        )

    def segment(self, objects, *arrays, flags=NEW_LIST, length=None):
        described = b"".join(self.object(*each) for each in objects or [])
        described = self.pack("I", len(objects)) + described if objects else b""
        raw = b"".join(
            each.astype(each.dtype.newbyteorder(self.order)).tobytes() for each in arrays
        )
        flags |= METADATA * bool(objects) | RAW * bool(raw) | BIG_ENDIAN * (self.order == ">")
        sizes = self.pack("IQQ", 4713, length or len(described + raw), len(described))
        return b"TDSm" + struct.pack("<I", flags) + sizes + described + raw


def scales(*each, first=0):
    """The properties of NI's scales, each given as its type and its settings."""
    properties = {"NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": first + len(each)}
    for number, (kind, settings) in enumerate(each, first):
        properties[f"NI_Scale[{number}]_Scale_Type"] = kind
        for name, value in settings.items():
            key = f"NI_Scale[{number}]_{kind}_{name}"
            if isinstance(value, list):
                properties[f"{key}_Size"] = len(value)
                properties |= {f"{key}[{i}]": float(term) for i, term in enumerate(value)}
            else:
                properties[key] = value
    return properties


def segy(traces, code, fields=(), trace_fields=(), more=b""):
    """Fields are {place from 1: (struct's letter, value)}, in the byte order of `traces`."""
    order = "<" if traces.dtype.str[0] == "<" else ">"

    def header(start, given):
        for place, (letter, value) in given.items():
            struct.pack_into(order + letter, start, place - 1, value)
        return bytes(start)

    samples = traces.shape[1] % 65536
    usual = {3217: ("H", 2000), 3221: ("H", samples), 3225: ("H", code)}
    head = header(bytearray(b"C".ljust(80) * 40 + bytes(400)), usual | dict(fields))
    lead = header(bytearray(240), {115: ("H", samples)} | dict(trace_fields))
    return head + more + b"".join(lead + trace.tobytes() for trace in traces)


def lvm(segments, x_columns="No", between="\t", names="abc", step=0.001):
    """A segment is its start and its rows."""
    lines = [["LabVIEW Measurement", ""], ["X_Columns", x_columns], ["***End_of_Header***", ""]]
    lines += [["***Start_Special***"], ["X_Value", "1"], ["***End_Special***"]]

    def across(first, cells, between_them=""):
        if x_columns == "Multi":
            cells = [cell for each in cells for cell in (between_them, each)][1:]
        return [first, *cells]

    for start, rows in segments:
        lines += [[""], ["Channels", len(names)], across("Y_Unit_Label", ["Volts"] * len(names))]
        lines += [across("X0", [start] * len(names)), across("Delta_X", [f"{step:f}"] * len(names))]
        lines += [["***End_of_Header***"], [*across("X_Value", names, "X_Value"), "Comment"]]
        for i, row in enumerate(rows):
            time = "" if x_columns == "No" else f"{start + i * step:f}"
            lines.append(
                across(time, [f"{value:f}" for value in row], time) + ['"a 5 note'] * (i == 0)
            )
    return "".join(between.join(map(str, line)) + "\r\n" for line in lines)
