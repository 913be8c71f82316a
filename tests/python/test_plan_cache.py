"""Repeated calls make no new plan, and old plans hold little memory."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_array_equal
from sweepmill import _cache, _core


@pytest.fixture
def planned(monkeypatch):
    """The text of each plan that is made."""
    texts, plan = [], _core.plan
    monkeypatch.setattr(_core, "plan", lambda *request: texts.append(request[0]) or plan(*request))
    return texts


def test_a_repeated_call_makes_no_new_plan(records, planned):
    sweepmill.run("abs | scale(0.125) | sum", records)
    sweepmill.run("abs | scale(0.125) | sum", records.copy())
    sweepmill.Pipeline("abs | scale(0.125) | sum")(records)
    assert len(planned) == 1


def test_the_plans_used_longest_ago_go_first(records, planned):
    for gain in range(600):
        sweepmill.run("scale(-1, 7)", records)
        sweepmill.run(f"scale({gain}, 7)", records)
    assert len(planned) == 601
    sweepmill.run("scale(500, 7)", records)
    sweepmill.run("scale(0, 7)", records)
    assert planned[601:] == ["scale(0, 7)"]


def test_plans_above_the_budget_are_not_made_again_and_again(planned, monkeypatch):
    monkeypatch.setattr(_cache, "CACHE_BYTES", 1)
    x = np.ones(7)
    pipelines = [sweepmill.Pipeline("multiply(@w)", arrays={"w": x * gain}) for gain in range(3)]
    for gain in [0, 1, 2] * 3:
        assert_array_equal(pipelines[gain](x), x * gain)
    for _ in range(3):
        assert_array_equal(sweepmill.multiply(x, x * 9), x * 9)
    assert len(planned) == 4


def test_a_pipeline_that_has_run_can_be_pickled(records):
    pipeline = sweepmill.Pipeline("sum")
    assert pipeline(records) == pickle.loads(pickle.dumps(pipeline))(records) == records.sum()


@pytest.mark.parametrize(
    "call",
    [
        "sweepmill.multiply(x, x + i)",
        "sweepmill.multiply(x.astype('c16'), np.full(len(x), i, 'u1'))",
        "sweepmill.run('multiply(@w) | subtract(@w) | multiply(@w)', x, arrays={'w': x + i})",
        "sweepmill.resize(x[:350_000], samples=20_000 + i, filter='cubic')",
        "sweepmill.explain(' | '.join([f'gaussian({8000 + i}, samples)'] * 16), x)",
        "sweepmill.multiply(labelled(x), x + i)",
        "sweepmill.explain('x * (@w' + ' + 1' * 8 + ')', x[::4], arrays={'w': x[::4] + i})",
        "sweepmill.multiply(lazy(x), np.full(len(x), i, 'u1'))",
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="it reads the size of a process from /proc")
def test_large_plans_stay_within_the_budget(call):
    """In a process of its own, so that what it holds can be told from the size of that process."""
    if "labelled" in call:
        pytest.importorskip("xarray")
    if "lazy" in call:
        pytest.importorskip("dask.array")
    script = f"""if True:
        import os, numpy as np, sweepmill
        labelled = lambda x: __import__("xarray").DataArray(x)
        lazy = lambda x: __import__("dask.array").array.ones(len(x), dtype="c16")
        x, sizes = np.ones(1_000_000), []
        for i in range(40):
            {call}
            pages = int(open("/proc/self/statm").read().split()[1])
            sizes.append(pages * os.sysconf("SC_PAGESIZE"))
        print(max(sizes) - sizes[0])
    """
    growth = int(subprocess.check_output([sys.executable, "-c", script], timeout=120))
    assert growth < _cache.CACHE_BYTES
