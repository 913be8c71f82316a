"""Stream."""

import threading
import weakref
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_array_equal
from sweepmill import Stream


def through(stream, buffers):
    """Pushes the buffers, finishes, and joins the batches of each output."""
    batches = []
    for buffer in buffers:
        stream.push(buffer)
        batches += stream.results()
    stream.finish()
    values = defaultdict(list)
    for batch in (*batches, *stream.results()):
        values[batch.name].append(batch.values)
    assert stream.has_ended()
    return {name: np.concatenate(v) if len(v) > 1 else v[0] for name, v in values.items()}


def stalled(**options):
    """A stream whose results nobody reads, and whose queue is full."""
    stream = Stream("cast(f64)", dtype="u8", samples=4096, chunk=1, queue_depth=1, **options)
    stream.push(bytes(4096 * 4096))
    assert stream.wait("stalled", timeout=30)
    return stream


def test_pushes_may_end_at_any_byte(records, rng, device, agree):
    text = "accumulate(2) | { rows: abs, total: sum(records), all: max, table: peaks(900) }"
    data = records.tobytes()
    cuts = [0, *sorted(rng.integers(0, len(data), 20)), len(data)]
    with Stream(text, dtype="i16", samples=50, device=device) as stream:
        results = through(stream, (data[a:b] for a, b in pairwise(cuts)))
    agree({name: results[name] for name in stream.names}, text, records)
    assert stream.counters[:3] == (21, 21, 24)


def test_one_thread_never_stalls_if_it_takes_the_results(rng):
    x = rng.integers(0, 255, (3000, 512), "u1")
    with Stream("cast(i32)", dtype=x.dtype, samples=512, chunk=2, queue_depth=2) as stream:
        assert_array_equal(through(stream, np.split(x, 6))[""], x)


def test_a_cards_framing(rng):
    x = rng.integers(-99, 99, (6, 2, 10), "i2")
    frames = np.zeros(6, [("header", "V3"), ("values", ">i2", (10, 2)), ("footer", "V8")])
    frames["values"] = x.swapaxes(1, 2)
    with Stream("abs", dtype="i16be", samples=10, channels=2, header=3, footer=8) as stream:
        assert_array_equal(through(stream, [frames[:2], frames[2:]])[""], abs(x))


def test_channels_that_come_first_in_each_buffer(rng):
    x = rng.integers(-99, 99, (6, 2, 10), "i2")
    with Stream("abs", dtype="i16", samples=10, channels=2, channel_stride=60) as stream:
        buffers = [half.swapaxes(0, 1) for half in np.split(x, 2)]
        assert_array_equal(through(stream, buffers)[""], abs(x))


def test_iq_pairs(rng):
    iq = rng.integers(-99, 99, (4, 10, 2), "i1")
    with Stream("power", dtype="ci8", samples=10) as stream:
        assert_array_equal(through(stream, [iq])[""], (iq.astype("f4") ** 2).sum(-1))


def test_lent_buffers(records, device):
    with Stream("sum(records)", dtype="i16", samples=50, lent_buffers=2, device=device) as stream:
        for record in records:
            buffer = stream.borrow()
            buffer[:100] = record.view("u1")
            stream.push(buffer[:100])
        assert_array_equal(stream.snapshot().values, records.sum(0))
        stream.borrow(), stream.borrow()
        with pytest.raises(TimeoutError):
            stream.borrow(timeout=0)


def test_a_buffer_is_kept_until_it_is_released_and_no_longer(records):
    with Stream("sum", dtype="i16", samples=50) as stream:
        buffer = records.copy()
        alive = weakref.ref(buffer)
        stream.push(buffer)
        del buffer
        assert alive() is not None
        assert stream.wait("free")
        stream.push(records)
        assert alive() is None


def test_a_released_buffer_may_be_overwritten(records, device):
    buffers, released = np.split(records.copy(), 8), []

    def spoil(buffer):
        buffer[...] = 0
        released.append(id(buffer))

    with Stream("movsum(5, records)", dtype="i16", samples=50, device=device, released=spoil) as s:
        assert_array_equal(through(s, buffers)[""], sweepmill.movsum(records, 5, 0))
    assert released == list(map(id, buffers))


def test_a_callback_may_close_its_stream(records):
    closed = threading.Event()
    stream = Stream(
        "sum", dtype="i16", samples=50, released=lambda _: (stream.close(), closed.set())
    )
    stream.push(records)
    assert closed.wait(30)
    with pytest.raises(ValueError, match="closed"):
        stream.push(records)


def test_gaps(records):
    with Stream("accumulate(4, mean)", dtype="i16", samples=50) as stream:
        stream.push(records[:6])
        stream.gap(6)
        stream.push(records[12:])
        stream.finish()
        batches = list(stream.results())
        assert stream.counters.records_lost == 6
    rows = [(b.first + i, b.terms) for b in batches for i in range(len(b.values))]
    assert rows == [(0, 4), (1, 2), (3, 4), (4, 4), (5, 4)]
    assert_array_equal(batches[1].values[0], records[4:6].mean(0))
    with pytest.raises(ValueError, match="lost records"):
        Stream("movsum(3, records)", dtype="i16", samples=50).gap(1)


def test_snapshot_and_reset(records):
    with Stream("{ total: sum, slots: cycle(5, sum) }", dtype="i16", samples=50) as stream:
        stream.push(records[:12])
        assert stream.snapshot("slots").terms.tolist() == [3, 3, 2, 2, 2]
        stream.reset("total")
        stream.push(records[12:])
        out = np.zeros((), "i8")
        assert stream.snapshot("total", out=out) == (records[12:].sum(), 12)
        assert out == records[12:].sum()


def test_read_into_out(records):
    out = np.zeros((5, 50), "i4")
    with Stream("accumulate(3)", dtype="i16", samples=50) as stream:
        assert stream.read() is None
        stream.push(records)
        stream.wait("idle")
        assert stream.read(out=out).values.base is None
        batch = stream.read(out=out)
    assert batch.first == 5
    assert_array_equal(out[:3], records.reshape(8, 3, 50).sum(1)[5:])


def test_a_full_queue_says_so():
    with stalled() as stream:
        with pytest.raises(TimeoutError):
            stream.push(bytes(4096), timeout=0)
        assert not stream.wait("room", "free", timeout=0.01)
        assert stream.counters.buffers_pushed == 1


def test_a_push_that_would_wait_for_ever_says_why(monkeypatch):
    monkeypatch.setattr(sweepmill._stream, "PATIENCE_SECONDS", 0.1)
    with stalled() as stream, pytest.raises(RuntimeError, match=r"results\(\)"):
        stream.push(bytes(4096))


def test_closing_frees_every_buffer_though_one_is_on_loan():
    released = []
    stream = stalled(lent_buffers=1, released=released.append)
    loan = stream.borrow()
    stream.close()
    assert len(released) == 1
    loan[:] = 1
    assert loan.all()


def test_closing_frees_every_buffer_though_another_thread_waits():
    released = []
    stream = stalled(released=released.append)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(stream.wait, "free", timeout=30)
        assert not stream.wait("free", timeout=0.02)
        stream.close()
        assert len(released) == 1
        assert "closed" in str(waiting.exception())


def test_records_of_no_samples():
    with Stream("abs", dtype="i16", samples=0) as stream:
        assert through(stream, []) == {}


def test_one_thread_pushes_while_another_reads(rng):
    x = rng.integers(0, 255, (2000, 512), "u1")
    with Stream("cast(i32)", dtype="u8", samples=512, chunk=8) as stream:
        pusher = threading.Thread(
            target=lambda: (*map(stream.push, np.split(x, 50)), stream.finish())
        )
        pusher.start()
        batches = []
        while not stream.has_ended():
            stream.wait("results", timeout=0.01)
            batches += filter(None, [stream.read()])
        pusher.join()
    assert_array_equal(np.concatenate([batch.values for batch in batches]), x)


@pytest.mark.parametrize(
    ("call", "error", "mentions"),
    [
        (lambda s: s.push(np.zeros(50, "f4")), TypeError, "float32"),
        (lambda s: s.push(np.zeros((50, 3), "i2")), ValueError, r"shape \(50,\)"),
        (lambda s: s.read(), ValueError, "'a', 'b'"),
        (lambda s: s.read("b", out=np.zeros((3, 49), "f4")), ValueError, r"\(any, 50\)"),
        (lambda s: s.snapshot("b"), ValueError, "."),
        (lambda s: s.wait("done"), ValueError, "idle"),
        (lambda s: (s.finish(), s.push(b"00")), ValueError, "finish|end"),
        (lambda s: (s.close(), s.push(b"00")), ValueError, "closed"),
    ],
)
def test_wrong_calls_say_why(call, error, mentions):
    with pytest.raises(error, match=mentions):
        call(Stream("{ a: sum, b: abs }", dtype="i16", samples=50))


def test_an_array_with_channels_is_not_misread_as_interleaved():
    x = np.arange(40, dtype="i2").reshape(5, 2, 4)
    options = {"dtype": "int16", "samples": 4, "channels": 2}
    with Stream("sum(records)", **options) as stream:
        with pytest.raises(ValueError, match="planar"):
            stream.push(x)
        stream.push(x.swapaxes(1, 2))
        assert_array_equal(stream.snapshot().values, x.sum(0))
    with Stream("sum(records)", planar=True, **options) as stream:
        stream.push(x)
        assert_array_equal(stream.snapshot().values, x.sum(0))


@pytest.mark.parametrize("dtype", [np.float16, "f16", "uint64", np.dtype(">u8"), bool])
def test_types_that_are_read_as_another(dtype):
    x = np.arange(60).reshape(20, 3).astype(np.float16 if dtype == "f16" else dtype)
    with Stream("max(samples)", dtype=dtype, samples=3) as stream:
        with pytest.raises(TypeError, match="only arrays"):
            stream.push(x.tobytes())
        found = through(stream, np.split(x, 4))[""]
    assert_array_equal(found, sweepmill.run("max(samples)", x), strict=True)
    with pytest.raises(ValueError, match="header"):
        Stream("x", dtype=dtype, samples=3, header=2)


def test_the_nodata_of_half_floats_is_rounded_as_they_are():
    with Stream("mean", dtype="f16", samples=3, nodata=-9999) as stream:
        stream.push(np.array([1, -9999, 3], "f2"))
        assert stream.snapshot().values == 2
