"""Threads, Ctrl-C, fork and the end of the interpreter."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sweepmill


def press_ctrl_c():
    if sys.platform == "win32":  # where os.kill would end the process
        signal.raise_signal(signal.SIGINT)
    else:
        os.kill(os.getpid(), signal.SIGINT)


def test_threads_share_a_plan(rng):
    inputs = [rng.integers(0, 99, (64, 5000), "i2") for _ in range(8)] * 20
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(sweepmill.Pipeline("accumulate(2) | sum"), inputs))
    assert totals == [x.sum() for x in inputs]


def test_ctrl_c_stops_a_run_that_other_threads_run_beside():
    """The timer's thread can only send the signal if the run, of many hours, lets go of the GIL."""
    endless = np.broadcast_to(np.ones(4096, "f4"), (1 << 36, 4096))
    threading.Timer(0.2, press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        sweepmill.run("sqrt | sum", endless, device="cpu")
    assert sweepmill.run("sqrt | sum", endless[:2], device="cpu") == 8192


def run_on_dask(text, x, **options):
    lazy = pytest.importorskip("dask.array").ones(x.shape, dtype=x.dtype, chunks=-1)
    return sweepmill.run(text, lazy, **options).compute(scheduler="synchronous")


def assert_ctrl_c_stops(run, text, x, **options):
    run("abs", x[:1], device="cpu")  # so that Ctrl-C does not meet an import
    sent = []
    timer = threading.Timer(0.3, lambda: (sent.append(time.monotonic()), press_ctrl_c()))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            run(text, x, device="cpu", threads=2, **options)
    finally:
        timer.cancel()
    assert time.monotonic() - sent[0] < 1.5


@pytest.mark.parametrize(
    ("run", "shape", "axis"),
    [
        (sweepmill.run, (4_000_000,), "samples"),
        (sweepmill.run, (250_000, 16), "records"),
        (run_on_dask, (4_000_000,), "samples"),
    ],
)
def test_ctrl_c_stops_a_long_filter_within_its_block(run, shape, axis):
    """These few megabytes take many seconds."""
    text = f"fir(@taps, {axis}, zero)"
    assert_ctrl_c_stops(run, text, np.ones(shape), arrays={"taps": np.ones(65536)})


@pytest.mark.parametrize("zero_phase", ["false", "true"])
def test_ctrl_c_stops_a_recurrence_before_its_first_result(zero_phase):
    """It first summarises the line, or looks ahead along all of it, which takes seconds."""
    x = np.broadcast_to(np.float32(np.nan), (50_000_000, 1))
    assert_ctrl_c_stops(sweepmill.run, f"bandstop(1e-8, 0.1, records, 16, {zero_phase}) | max", x)


def run_script(script):
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_can_work_and_leaves_the_parents_stream_alone():
    run_script("""if True:
        import os, sys, numpy as np, sweepmill
        x = np.ones((2000, 4000), "i2")
        assert sweepmill.sum(x, device="cpu") == x.size
        stream = sweepmill.Stream("sum", dtype="i16", samples=4000, device="cpu")
        if os.fork() == 0:
            assert sweepmill.sum(x, device="cpu") == x.size
            try:
                stream.push(x)
            except RuntimeError as error:
                sys.exit("fork" not in str(error))
            sys.exit(1)
        assert os.wait()[1] == 0
        stream.push(x)
        assert stream.snapshot().values == x.size
    """)


def test_python_can_end_with_a_stream_at_work():
    run_script("""if True:
        import numpy as np, sweepmill
        stream = sweepmill.Stream("sum", dtype="i16", samples=4000, device="cpu", released=id)
        for _ in range(4):
            stream.push(np.ones((2000, 4000), "i2"))
    """)
