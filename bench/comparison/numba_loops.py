"""The loops that a user of Numba would write: parallel, in the order of memory, into an output."""

from typing import Any

import numba
import numpy as np
from numba import prange

from .devices import Array
from .formulas import resize_taps
from .peer import Peer, Ways
from .workloads import RECORDS, Case

parallel = numba.njit(parallel=True, fastmath=True, cache=True)
inlined = numba.njit(inline="always", fastmath=True)

PARTS, TILE = 8, 64


@inlined
def part_of(count: int, part: int) -> tuple[int, int]:
    return count * part // PARTS, count * (part + 1) // PARTS


@parallel
def accumulate_pairs(x: Array, out: Array) -> None:
    for i in prange(len(out)):
        first, second, sums = x[2 * i], x[2 * i + 1], out[i]
        for j in range(len(sums)):
            sums[j] = np.float32(first[j]) + np.float32(second[j])


@inlined
def power(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@parallel
def moving_power(x: Array, out: Array, n: int) -> None:
    for part in prange(PARTS):
        start, stop = part_of(len(out), part)
        sums = np.zeros(x.shape[1], np.float32)
        for i in range(start, start + n - 1):
            for j in range(len(sums)):
                sums[j] += power(x[i, j])
        for i in range(start, stop):
            entering, leaving, row = x[i + n - 1], x[i], out[i]
            for j in range(len(sums)):
                total = sums[j] + power(entering[j])
                row[j], sums[j] = total, total - power(leaving[j])


@parallel
def moving_mean_of_records(x: Array, out: Array, n: int) -> None:
    for part in prange(PARTS):
        start, stop = part_of(len(out), part)
        sums, scale = np.zeros(x.shape[1], np.float32), np.float32(1 / n)
        for i in range(start, start + n - 1):
            for j in range(len(sums)):
                sums[j] += x[i, j]
        for i in range(start, stop):
            entering, leaving, row = x[i + n - 1], x[i], out[i]
            for j in range(len(sums)):
                total = sums[j] + entering[j]
                row[j], sums[j] = total * scale, total - leaving[j]


@parallel
def moving_mean_of_samples(x: Array, out: Array, n: int) -> None:
    for i in prange(len(out)):
        leaving, entering, row = x[i], x[i, n:], out[i, 1:]
        total, scale = np.float32(0), np.float32(1 / n)
        for j in range(n):
            total += leaving[j]
        out[i, 0] = total * scale
        for j in range(len(row)):
            total += entering[j] - leaving[j]
            row[j] = total * scale


@parallel
def mean(x: Array, out: Array) -> None:
    values, total = x.ravel(), np.float32(0)
    for i in prange(len(values)):
        total += values[i]
    out[()] = total / len(values)


@parallel
def less_mean_of_samples(x: Array, out: Array) -> None:
    for i in prange(len(x)):
        level = np.float32(x[i].mean())
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - level


@parallel
def max_of_samples(x: Array, out: Array) -> None:
    for i in prange(len(x)):
        top = x[i, 0]
        for j in range(x.shape[1]):
            top = max(top, x[i, j])
        out[i] = top


@parallel
def both_cuts(x: Array, of_records: Array, of_samples: Array) -> None:
    tops = np.empty((PARTS, x.shape[1]), x.dtype)
    for part in prange(PARTS):
        start, stop = part_of(len(x), part)
        own = x[start].copy()
        for i in range(start, stop):
            top = x[i, 0]
            for j in range(len(own)):
                own[j], top = max(own[j], x[i, j]), max(top, x[i, j])
            if len(of_samples):
                of_samples[i] = top
        for j in range(len(own)):
            tops[part, j] = own[j]
    for j in range(len(of_records)):
        of_records[j] = tops[0, j]
        for part in range(PARTS):
            of_records[j] = max(of_records[j], tops[part, j])


@parallel
def chain(x: Array, out: Array) -> None:
    for i in prange(len(out)):
        sums = np.empty(x.shape[1], np.int32)
        a, b, c, d = x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]
        for j in range(len(sums)):
            sums[j] = abs(np.int32(a[j] + b[j] + c[j] + d[j]))
        total, entering = 0, sums[32:]
        for j in range(32):
            total += sums[j]
        top = total
        for j in range(len(entering)):
            total += entering[j] - sums[j]
            top = max(top, total)
        out[i] = top / 32


@inlined
def distinct(above: Array, row: Array, below: Array, left: int, middle: int, right: int) -> int:
    a, b, c = above[left], above[middle], above[right]
    d, e, f = row[left], row[middle], row[right]
    g, h, i = below[left], below[middle], below[right]
    count = 1 + (b != a) + ((c != a) & (c != b)) + ((d != a) & (d != b) & (d != c))
    count += (e != a) & (e != b) & (e != c) & (e != d)
    count += (f != a) & (f != b) & (f != c) & (f != d) & (f != e)
    count += (g != a) & (g != b) & (g != c) & (g != d) & (g != e) & (g != f)
    count += (h != a) & (h != b) & (h != c) & (h != d) & (h != e) & (h != f) & (h != g)
    count += (i != a) & (i != b) & (i != c) & (i != d) & (i != e) & (i != f) & (i != g) & (i != h)
    return count


@numba.njit
def variety_of_row(above: Array, row: Array, below: Array, counts: Array) -> None:
    last = len(row) - 1
    counts[0] = distinct(above, row, below, 0, 0, 1)
    for j in range(last - 1):
        counts[j + 1] = distinct(above, row, below, j, j + 1, j + 2)
    counts[last] = distinct(above, row, below, last - 1, last, last)


@parallel
def variety(x: Array, out: Array) -> None:
    for index in prange(len(x)):
        i = np.int64(index)
        variety_of_row(x[max(i - 1, 0)], x[i], x[min(i + 1, len(x) - 1)], out[i])


@parallel
def transpose(x: Array, out: Array) -> None:
    for tile in prange(-(-len(out) // TILE)):
        for start in range(0, len(x), TILE):
            source = x[start : start + TILE, tile * TILE : (tile + 1) * TILE]
            for j in range(source.shape[1]):
                row = out[tile * TILE + j, start : start + TILE]
                for i in range(len(row)):
                    row[i] = source[i, j]


@parallel
def resize(
    x: Array, out: Array, rows: Array, row_weights: Array, columns: Array, column_weights: Array
) -> None:
    for i in prange(len(out)):
        line = np.zeros(x.shape[1], np.float32)
        for tap in range(rows.shape[1]):
            row, weight = x[rows[i, tap]], row_weights[i, tap]
            for j in range(len(line)):
                line[j] += weight * row[j]
        for j in range(out.shape[1]):
            total = np.float32(0)
            for tap in range(columns.shape[1]):
                total += column_weights[j, tap] * line[columns[j, tap]]
            out[i, j] = total


class Numba(Peer):
    version = numba.__version__

    def ways(self, case: Case) -> Ways:
        loop = self.loop(case)

        def fill(x: Array, out: Any) -> Any:
            loop(x, out)
            return out

        return {"loops": fill} if loop else {}

    def loop(self, case: Case) -> Any:
        match case.operation, case.axis == RECORDS:
            case "accumulate_floats", _ if case.n == 2:
                return accumulate_pairs
            case "movpower", True:
                return lambda x, out: moving_power(x, out, case.n)
            case "movmean", is_down:
                slide = moving_mean_of_records if is_down else moving_mean_of_samples
                return lambda x, out: slide(x, out, case.n)
            case "less_mean", False:
                return less_mean_of_samples
            case "max", True:
                return lambda x, out: both_cuts(x, out, out[:0])
            case "max", False:
                return max_of_samples
            case "both_cuts", _:
                return lambda x, out: both_cuts(x, out["a"], out["b"])
            case "resize", _:
                rows = resize_taps(case.records, case.size[0], case.filter)
                columns = resize_taps(case.samples, case.size[1], case.filter)
                return lambda x, out: resize(x, out, *rows, *columns)
        loops = {"mean": mean, "chain": chain, "variety": variety, "transpose": transpose}
        return loops.get(case.operation)
