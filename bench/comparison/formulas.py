"""The workloads in the array functions that NumPy, CuPy, JAX and PyTorch have in common."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from .devices import Array
from .peer import Peer, Ways
from .workloads import RECORDS, SAMPLES, Case

WindowSum: TypeAlias = Callable[[Array, int, int], Array]
"""Takes an array, the length of a window and an axis."""

FILTERS = {
    "box": (0.5, np.ones_like),
    "linear": (1, lambda t: 1 - abs(t)),
    "lanczos": (3, lambda t: np.sinc(t) * np.sinc(t / 3)),
}
FEW, SHORT_WINDOW, WIDE = 8, 32, 4096


def cut(x: Array, axis: int, start: int, stop: int | None = None) -> Array:
    return x[start:stop] if axis == RECORDS else x[..., start:stop]


def whole_windows(centred: Array, n: int, axis: int) -> Array:
    return cut(centred, axis, n // 2, centred.shape[axis] - (n - 1) // 2)


def sum_by_doubling(x: Array, n: int, axis: int) -> Array:
    """Sums of 1, 2, 4... values, each made from the last, and one for each bit of n."""
    count, parts = x.shape[axis] - n + 1, []
    for bit in range(n.bit_length()):
        width = 1 << bit
        if bit:
            x = cut(x, axis, 0, -width // 2) + cut(x, axis, width // 2)
        if n & width:
            parts.append(cut(x, axis, n % width, n % width + count))
    return reduce(operator.add, parts)


def resize_taps(length: int, size: int, name: str) -> tuple[np.ndarray, np.ndarray]:
    """For each output, the indices of its inputs and their weights."""
    radius, kernel = FILTERS[name]
    unit, outputs = 2 * max(length, size), np.arange(size)[:, None]
    reach = int(radius * unit)
    first = ((2 * outputs + 1) * length - reach - size) // (2 * size) + 1
    indices = first + np.arange(-(-reach // size))
    offsets = (2 * indices + 1) * size - (2 * outputs + 1) * length
    weights = kernel(offsets / unit) * ((offsets <= reach) & (indices >= 0) & (indices < length))
    weights /= weights.sum(1, keepdims=True)
    return indices.clip(0, length - 1), weights.astype(np.float32)


def resize_matrix(length: int, size: int, name: str) -> np.ndarray:
    indices, weights = resize_taps(length, size, name)
    matrix = np.zeros((size, length), np.float32)
    np.add.at(matrix, (np.arange(size)[:, None], indices), weights)
    return matrix


def window_ways(case: Case, sums: dict[str, WindowSum], lead_in: Callable[[Array], Array]) -> Ways:
    return {
        name: lambda x, total=total: total(lead_in(x), case.n, case.axis)
        for name, total in sums.items()
    }


def variety_inside(x: Array, to_bytes: Callable[[Array], Array]) -> Array:
    """Of the 3 x 3 windows that lie wholly within x."""
    records, samples = (length - 2 for length in x.shape)
    cells = [x[i : i + records, j : j + samples] for i in range(3) for j in range(3)]
    count = 1
    for i in range(1, 9):
        is_new = reduce(operator.and_, [cells[i] != earlier for earlier in cells[:i]])
        count = count + to_bytes(is_new)
    return count


class ArrayPeer(Peer):
    """Each operation of `workloads.OPERATIONS` is a method that gives its ways."""

    xp: Any
    fuses = False
    """Whether a compiler spares it the arrays between the steps."""

    def ways(self, case: Case) -> Ways:
        return getattr(self, case.operation)(case)

    def cast(self, x: Array, dtype: Any) -> Array:
        return x.astype(dtype, copy=False)

    def constant(self, values: np.ndarray) -> Array:
        return self.xp.asarray(values)

    def dense(self, x: Array) -> Array:
        return self.xp.ascontiguousarray(x)

    def parts(self, x: Array) -> tuple[Array, Array]:
        return x.real, x.imag

    def power(self, x: Array) -> Array:
        real, imag = self.parts(x)
        return real * real + imag * imag

    def own_sum(self, x: Array, n: int, axis: int) -> Array:
        """The library's own way to sum windows."""
        raise NotImplementedError

    def sum_by_cumsum(self, x: Array, n: int, axis: int) -> Array:
        totals = self.xp.cumsum(x, axis, dtype=x.dtype)
        rest = cut(totals, axis, n) - cut(totals, axis, 0, -n)
        return self.xp.concatenate([cut(totals, axis, n - 1, n), rest], axis)

    def window_sums(self, n: int) -> dict[str, WindowSum]:
        if n > SHORT_WINDOW:
            return {"doubling": sum_by_doubling, "cumsum": self.sum_by_cumsum}
        return {"doubling": sum_by_doubling, "windows": self.own_sum}

    def group_sums(self, n: int, dtype: Any) -> Ways:
        def by_slices(x: Array) -> Array:
            x = x[: len(x) // n * n]
            return reduce(operator.add, [x[i::n] for i in range(1, n)], self.cast(x[::n], dtype))

        def by_sum(x: Array) -> Array:
            return x[: len(x) // n * n].reshape(-1, n, *x.shape[1:]).sum(1, dtype=dtype)

        return {"slices": by_slices} | ({} if self.fuses else {"sum": by_sum})

    def sum_type(self, case: Case) -> Any:
        return self.xp.int32 if case.type == "i16" else self.xp.float32

    def accumulate(self, case: Case) -> Ways:
        return self.group_sums(case.n, self.sum_type(case))

    def accumulate_floats(self, case: Case) -> Ways:
        return self.group_sums(case.n, self.xp.float32)

    def movsum(self, case: Case) -> Ways:
        widen = partial(self.cast, dtype=self.sum_type(case))
        return window_ways(case, self.window_sums(case.n), widen)

    def movpower(self, case: Case) -> Ways:
        return window_ways(case, self.window_sums(case.n), self.power)

    def movmean(self, case: Case) -> Ways:
        return {
            name: lambda x, total=total: total(x, case.n, case.axis) * (1 / case.n)
            for name, total in self.window_sums(case.n).items()
        }

    def less_mean(self, case: Case) -> Ways:
        return {"mean": lambda x: x - x.mean(case.axis, keepdims=True)}

    def less_movmean(self, case: Case) -> Ways:
        xp, n, axis = self.xp, case.n, case.axis

        def subtract(total: WindowSum, x: Array) -> Array:
            ends = cut(x, axis, 0, n // 2), cut(x, axis, x.shape[axis] - (n - 1) // 2)
            before, after = (xp.flip(end, (axis,)) for end in ends)
            return x - total(xp.concatenate([before, x, after], axis), n, axis) * (1 / n)

        sums = self.window_sums(n) | {"windows": self.own_sum}
        return {name: partial(subtract, total) for name, total in sums.items()}

    def discriminator(self, case: Case) -> Ways:
        xp = self.xp

        def by_parts(x: Array) -> Array:
            previous = xp.concatenate([xp.zeros_like(x[:1]), x[:-1]])
            (a, b), (c, d) = self.parts(x), self.parts(previous)
            return xp.arctan2(b * c - a * d, a * c + b * d)

        def in_place(x: Array) -> Array:
            products, angles = x[1:] * x[:-1].conj(), xp.empty_like(x.real)
            angles[0] = 0
            xp.arctan2(products.imag, products.real, out=angles[1:])
            return angles

        return {"parts": by_parts} if self.fuses else {"complex": in_place}

    def chain(self, case: Case) -> Ways:
        accumulate = self.group_sums(4, self.xp.float32)["slices"]

        def chain(total: WindowSum, x: Array) -> Array:
            return self.xp.amax(total(abs(accumulate(x)), 32, SAMPLES), SAMPLES) / 32

        return {name: partial(chain, total) for name, total in self.window_sums(32).items()}

    def mean(self, case: Case) -> Ways:
        return {"mean": lambda x: x.mean()}

    def sum(self, case: Case) -> Ways:
        return {"sum": lambda x: x.sum(case.axis)}

    def argmax(self, case: Case) -> Ways:
        return {"argmax": lambda x: x.argmax(case.axis)}

    def both_cuts(self, case: Case) -> Ways:
        return {"max": lambda x: {"a": self.xp.amax(x, RECORDS), "b": self.xp.amax(x, SAMPLES)}}

    def max(self, case: Case) -> Ways:
        xp, length = self.xp, case.shape[case.axis]

        def by_slices(x: Array) -> Array:
            lines = [x[i] if case.axis == RECORDS else x[:, i] for i in range(length)]
            return reduce(xp.maximum, lines)

        def in_two_steps(x: Array) -> Array:
            """Takes many short records for a long one."""
            whole = len(x) // WIDE * WIDE
            tops = xp.amax(x[:whole].reshape(-1, WIDE * case.samples), 0).reshape(WIDE, -1)
            return xp.amax(xp.concatenate([tops, x[whole:]]), 0)

        ways: Ways = {"max": lambda x: xp.amax(x, case.axis)}
        if length <= FEW:
            ways["slices"] = by_slices
        if case.axis == RECORDS and case.samples < WIDE <= case.records:
            ways["two steps"] = in_two_steps
        return ways

    def transpose(self, case: Case) -> Ways:
        return {"copy": lambda x: self.dense(x.T)}

    def variety(self, case: Case) -> Ways:
        def by_comparisons(x: Array) -> Array:
            # Repeating the edge brings no new value into a window.
            x = self.xp.concatenate([x[:1], x, x[-1:]], 0)
            x = self.xp.concatenate([x[:, :1], x, x[:, -1:]], 1)
            return variety_inside(x, partial(self.cast, dtype=self.xp.uint8))

        return {"comparisons": by_comparisons}

    def resize(self, case: Case) -> Ways:
        ways: Ways = {"taps": self._by_taps(case)} if self.fuses else self._by_matrices(case)
        (records, samples), (rows, columns) = case.shape, case.size
        if case.filter == "box" and records % rows == samples % columns == 0:
            ways["blocks"] = lambda x: x.reshape(rows, -1, columns, samples // columns).mean((1, 3))
        return ways

    def _by_taps(self, case: Case) -> Callable[[Array], Array]:
        (rows, row_weights), (columns, column_weights) = (
            map(self.constant, resize_taps(length, size, case.filter))
            for length, size in zip(case.shape, case.size, strict=True)
        )

        def by_taps(x: Array) -> Array:
            x = (x[rows] * row_weights[:, :, None]).sum(1)
            return (x[:, columns] * column_weights).sum(2)

        return by_taps

    def _by_matrices(self, case: Case) -> Ways:
        left, right = (
            self.constant(resize_matrix(length, size, case.filter))
            for length, size in zip(case.shape, case.size, strict=True)
        )
        return {"matrices": lambda x: left @ x @ right.T}

    def pulses(self, case: Case) -> Ways:
        return {}
