"""A stream that is closed or dropped frees its threads, its buffers and its callback."""

import ctypes
import gc
import os
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from sweepmill import Stream

RECORD = 4096


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def threads():
    return set(os.listdir("/proc/self/task"))


def open_stream(**options):
    return Stream("cast(f64)", dtype="u8", samples=RECORD, chunk=1, threads=1, **options)


def stall(stream):
    """Leaves two buffers in the queue, behind results that nobody reads."""
    buffers = [bytes(RECORD * 1024), bytes(RECORD)]
    for buffer in buffers:
        stream.push(buffer)
    assert stream.wait("stalled", timeout=30)
    return buffers


class Card:
    def __init__(self, posted, **options):
        self.posted = posted
        self.stream = open_stream(released=self.post, **options)

    def post(self, buffer):
        self.posted.append(buffer)


@pytest.mark.parametrize("loan", ["none", "kept", "pushed"])
def test_a_stream_goes_with_the_owner_of_its_callback(loan):
    before, posted = threads(), []
    card = Card(posted, lent_buffers=2 * (loan != "none"))
    buffers = stall(card.stream)
    if loan != "none":
        card.loan = card.stream.borrow()
    if loan == "pushed":
        card.stream.push(card.loan)
    del card
    gc.collect()
    assert posted[:2] == buffers
    assert len(posted) == 2 + (loan == "pushed")
    posted.clear()
    assert soon(lambda: threads() <= before)


class Tagged(np.ndarray):
    pass


@pytest.mark.parametrize(
    "make", [lambda: np.zeros(RECORD, "u1").view(Tagged), ctypes.c_uint8 * RECORD]
)
def test_a_pushed_buffer_may_refer_to_its_stream(make):
    before, buffer = threads(), make()
    buffer.stream = open_stream()
    buffer.stream.push(buffer)
    del buffer
    gc.collect()
    assert soon(lambda: threads() <= before)


@pytest.mark.parametrize("closes", [False, True])
def test_a_lent_buffer_that_was_pushed_does_not_keep_its_stream(closes):
    before = threads()
    stream = open_stream(lent_buffers=1)
    stream.push(stream.borrow())
    if closes:
        stream.close()
    else:
        del stream
    assert soon(lambda: threads() <= before)


def test_a_loan_outlives_its_stream_but_keeps_nothing_else():
    before, posted = threads(), []
    card = Card(posted, lent_buffers=1)
    loan, alive = card.stream.borrow(), weakref.ref(card)
    buffers = stall(card.stream)
    del card
    gc.collect()
    assert (alive(), posted) == (None, buffers)
    loan[:] = 7
    assert loan.sum() == 7 * len(loan)
    del loan
    assert soon(lambda: threads() <= before)


def test_a_pushed_bytearray_cannot_be_resized_under_the_stream():
    buffer = bytearray(RECORD)
    with open_stream() as stream:
        stream.push(buffer)
        with pytest.raises(BufferError):
            buffer.clear()
    buffer.clear()


def test_a_callback_may_collect_its_own_stream_and_many_others():
    before, posted = threads(), []
    cards = [Card(posted) for _ in range(50)]
    may_go, has_collected = threading.Event(), threading.Event()

    def collect(_):
        may_go.wait()
        cards.clear()
        gc.collect()
        has_collected.set()

    cards[0].own = open_stream(released=collect)
    cards[0].own.push(bytes(RECORD))
    may_go.set()
    # While one thread collects, gc.collect() does nothing on another, as in the next test.
    assert has_collected.wait(30)
    assert soon(lambda: threads() <= before)


def test_an_owners_finalizer_may_close_its_stream():
    pushed = []

    class Tidy(Card):
        def __del__(self):
            self.stream.close()
            pushed.append(self.stream.counters.buffers_pushed)

    posted = []
    card = Tidy(posted)
    buffers = stall(card.stream)
    del card
    gc.collect()
    assert (pushed, posted) == ([2], buffers)


def test_streams_at_work_can_be_collected_at_any_moment():
    script = """if True:
        import gc, test_stream_lifetime as t
        gc.set_threshold(20, 1, 1)
        before, posted = t.threads(), []
        for number in range(300):
            card = t.Card(posted, lent_buffers=number % 2)
            card.loan = number % 2 and card.stream.borrow()
            for _ in range(4):
                card.stream.push(bytearray(t.RECORD * 20))
        del card
        assert t.soon(lambda: (gc.collect(), t.threads() <= before)[1])
        assert len(posted) == 1200
    """
    words = [sys.executable, "-X", "dev", "-c", script]
    subprocess.run(words, cwd=Path(__file__).parent, check=True, timeout=120)
