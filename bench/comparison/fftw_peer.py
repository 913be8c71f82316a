"""FFTW, through pyFFTW, on one thread and with plans that it has measured."""

import numpy as np
import pyfftw

from .devices import Array
from .peer import Peer, Ways
from .workloads import Case

BLOCK_VALUES = 1 << 18
"""Measuring plans for the whole array would take minutes."""


class Fftw(Peer):
    version = f"{pyfftw.fftw_version or 3} through pyFFTW {pyfftw.__version__}"

    def ways(self, case: Case) -> Ways:
        if case.operation != "transform":
            return {}
        most = max(BLOCK_VALUES // case.samples, 1)
        block = max(count for count in range(1, most + 1) if case.records % count == 0)
        # Planning overwrites its arrays.
        rooms = [pyfftw.empty_aligned((block, case.samples), np.complex64) for _ in range(2)]
        plan = pyfftw.FFTW(*rooms, flags=["FFTW_MEASURE"], threads=1)

        def transform(x: Array, out: Array) -> Array:
            for first in range(0, len(x), block):
                plan.update_arrays(x[first : first + block], out[first : first + block])
                plan.execute()
            return out

        return {"FFTW_MEASURE": transform}
