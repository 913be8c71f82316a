"""A kernel that runs out of registers is compiled once more, for fewer resident blocks."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("text", "function"), [("max(records)", np.max), ("cumsum(records)", np.cumsum)]
)
def test_only_a_kernel_that_spills_gets_more_registers(text, function, standin, cli, tmp_path):
    x = np.arange(900, dtype="i4").reshape(100, 9) % 31
    np.save(tmp_path / "in.npy", x)

    def resident_blocks(spilled):
        dump = tmp_path / str(spilled)
        dump.mkdir()
        words = ("run", text, "in.npy", "-o", "out.npy", "--force", "--device", "cuda")
        done = standin(
            cli, *words, cwd=tmp_path, STANDIN_SPILLED_BYTES=spilled, SWEEPMILL_DUMP=dump
        )
        assert done.returncode == 0, done.stderr
        assert_array_equal(np.load(tmp_path / "out.npy"), function(x, axis=0))
        headers = "".join(path.read_text() for path in dump.glob("*.cuh"))
        return sorted(map(int, re.findall(r"RESIDENT = (\d+)", headers)))

    (usual,) = resident_blocks(40)
    fewer, first = resident_blocks(400)
    assert 0 < fewer < first == usual
