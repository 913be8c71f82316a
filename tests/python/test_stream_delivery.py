"""Each result of a stream reaches the caller once, however a read or a loop ends."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sweepmill import Stream

EXTREMES = "{ high: max(samples), low: min(samples), total: sum(records) }"


def worked_through(text, records, **options):
    stream = Stream(text, dtype="i16", samples=50, **options)
    stream.push(records)
    stream.finish()
    assert stream.wait("idle")
    return stream


def check_extremes(batches, records):
    expected = {"high": records.max(1), "low": records.min(1), "total": records.sum(0)}
    for name, values in expected.items():
        assert_array_equal(np.concatenate([b.values for b in batches if b.name == name]), values)


@contextmanager
def ctrl_c_at(step):
    """Interrupts the package at one of the places where Python handles signals: the start of a
    function, and the return from one written in C. Gives a list that is empty if none was left."""
    steps, interrupted = count(), []

    def profile(frame, event, argument):
        is_ours = frame.f_globals.get("__package__") == "sweepmill"
        is_called_by_us = frame.f_back and frame.f_back.f_globals.get("__package__") == "sweepmill"
        if event in ("call", "c_return") and (is_ours or is_called_by_us) and next(steps) == step:
            interrupted.append(step)
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        with suppress(KeyboardInterrupt):
            yield interrupted
    finally:
        sys.setprofile(None)


# An interrupt that lands in a generator's clean-up is reported and dropped, as Python does.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


def test_a_loop_that_is_left_early_leaves_the_rest(records, device):
    with worked_through(EXTREMES, records, device=device) as stream:
        first = next(stream.results())
        assert [stream.has_ended(name) for name in stream.names] == [True, False, False]
        batches = [first, stream.read("low"), *stream.results()]
    check_extremes(batches, records)


@pytest.mark.parametrize("text", ["{ NONE, rows: abs }", "{ rows: abs, NONE }"])
def test_a_failure_comes_after_the_results_from_before_it(text, records):
    text = text.replace("NONE", "none: crop(99, 100, records) | max(records)")
    batches = []
    with Stream(text, dtype="i16", samples=50) as stream:
        stream.push(records)
        stream.finish()
        with pytest.raises(ValueError, match="max of nothing"):
            stream.wait("idle")
        with pytest.raises(ValueError, match="max of nothing"):
            batches.extend(stream.results())
    assert_array_equal(np.concatenate([batch.values for batch in batches]), abs(records))


def test_ctrl_c_anywhere_in_results_loses_nothing(records):
    for step in count():
        with worked_through(EXTREMES, records) as stream:
            batches = []
            with ctrl_c_at(step) as interrupted:
                batches.extend(stream.results())
            check_extremes([*batches, *stream.results()], records)
        if not interrupted:
            break
    assert step > 30


def test_ctrl_c_anywhere_in_a_read_into_out_loses_nothing(records):
    refusals = 0
    for step in count():
        out, batch = np.zeros((30, 50), "f4"), None
        with worked_through("abs", records) as stream:
            with ctrl_c_at(step) as interrupted:
                batch = stream.read(out=out)
            if batch is None:
                assert not stream.has_ended()
                assert stream.wait("results", timeout=0)
                try:
                    batch = stream.read(out=out.copy())
                except ValueError as error:
                    refusals += "interrupted" in str(error)
                    batch = stream.read(out=out if step % 2 else None)
            assert_array_equal(batch.values, abs(records))
            assert stream.has_ended()
        if not interrupted:
            break
    assert refusals >= 2


def test_ctrl_c_anywhere_in_a_push_releases_just_what_was_taken(records):
    halves = np.split(records, 2)
    for step in count():
        released = []
        with Stream("sum", dtype="i16", samples=50, released=released.append) as stream:
            with ctrl_c_at(step) as interrupted:
                stream.push(halves[0])
            taken = halves[1 - stream.counters.buffers_pushed :]
            stream.push(halves[1])
            assert stream.snapshot().values == np.sum(taken)
        assert list(map(id, released)) == list(map(id, taken))
        if not interrupted:
            break
    assert step > 10


def test_threads_that_read_one_output_share_its_results(rng):
    x = rng.integers(0, 255, (4000, 4096), "u1")

    def read_all(_):
        batches = []
        while not stream.has_ended():
            stream.wait("results", "idle")
            batches += filter(None, [stream.read()])
        return batches

    with Stream("cast(i32)", dtype="u8", samples=4096) as stream, ThreadPoolExecutor(4) as pool:
        stream.push(x)
        stream.finish()
        batches = [batch for share in pool.map(read_all, range(4)) for batch in share]
    batches.sort(key=lambda batch: batch.first)
    assert_array_equal(np.concatenate([batch.values for batch in batches]), x)
