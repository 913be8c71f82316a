"""PyTorch, CuPy, JAX and other producers, on the device under test. Missing ones are skipped."""

import ctypes
import os
from types import SimpleNamespace

import numpy as np
import pytest
import sweepmill
from numpy.testing import assert_array_equal
from sweepmill import _core, _tasks
from sweepmill._missing import AS_DECLARED
from sweepmill._types import dense_layout

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

PAIRS = "accumulate(2)"
SPIN_CYCLES = 500_000_000
"""About a quarter of a second: far longer than the calls that are queued behind it."""


def pairs(x):
    return x[::2].astype("i4") + x[1::2]


def need_gpu(device):
    if device != "cuda":
        pytest.skip("needs a GPU")


def load_torch(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return SimpleNamespace(
        module=torch,
        array=lambda x: torch.tensor(x, device=device),
        numpy=lambda y: y.cpu().numpy(),
        new_stream=torch.cuda.Stream,
        on=torch.cuda.stream,
        spin=lambda: torch.cuda._sleep(SPIN_CYCLES),
        is_done=lambda stream: stream.query(),
        synchronize=torch.cuda.synchronize,
    )


def load_cupy(device):
    need_gpu(device)
    cupy = pytest.importorskip("cupy")
    source = f"""extern "C" __global__ void spin() {{
        for (long long start = clock64(); clock64() - start < {SPIN_CYCLES};) {{}} }}"""
    kernel = cupy.RawKernel(source, "spin")
    return SimpleNamespace(
        module=cupy,
        array=cupy.array,
        numpy=cupy.asnumpy,
        new_stream=lambda: cupy.cuda.Stream(non_blocking=True),
        on=lambda stream: stream,
        spin=lambda: kernel((1,), (1,), ()),
        is_done=lambda stream: stream.done,
        synchronize=cupy.cuda.runtime.deviceSynchronize,
    )


def load_jax(device):
    jax = pytest.importorskip("jax")
    where = jax.devices(device)[0]
    return SimpleNamespace(module=jax, array=lambda x: jax.device_put(x, where), numpy=np.asarray)


LOADERS = {"torch": load_torch, "cupy": load_cupy, "jax": load_jax}


@pytest.fixture(params=LOADERS)
def library(request, device):
    return LOADERS[request.param](device)


@pytest.fixture(params=["torch", "cupy"])
def mutable(request, device):
    return LOADERS[request.param](device)


@pytest.fixture
def streamed(mutable, device):
    need_gpu(device)
    return mutable


@pytest.fixture
def torch(device):
    return load_torch(device).module


def test_the_result_is_the_same_kind_of_array_on_the_same_device(library, records):
    x = library.array(records)
    y = sweepmill.run(PAIRS, x)
    assert (type(y), y.device) == (type(x), x.device)
    assert_array_equal(library.numpy(y), pairs(records), strict=True)


def test_branches_with_64_bits_no_dimensions_and_a_table(library, records, agree):
    text = "{ total: sum, table: peaks(900), none: peaks(2000) }"
    results = sweepmill.run(text, library.array(records))
    agree({name: library.numpy(y) for name, y in results.items()}, text, records)


def test_an_empty_array(library):
    y = sweepmill.run(PAIRS, library.array(np.zeros((0, 50), "i2")))
    assert tuple(y.shape) == (0, 50)


@pytest.mark.parametrize(("dtype", "read_as"), [("f2", "f4"), ("?", "u1")])
def test_types_that_are_read_as_another(dtype, read_as, library, records):
    x = records.astype(dtype)
    y = sweepmill.run("max(samples)", library.array(x))
    assert_array_equal(library.numpy(y), x.max(1).astype(read_as), strict=True)


def test_a_vector_of_the_library(library, records):
    y = sweepmill.subtract(library.array(records), library.array(records[0]))
    assert_array_equal(library.numpy(y), records - records[0])


def test_strides(mutable, records):
    y = sweepmill.run(PAIRS, mutable.array(records)[3:, 1:41:2].T)
    assert_array_equal(mutable.numpy(y), pairs(records[3:, 1:41:2].T))


def test_negative_strides(records, device):
    cupy = load_cupy(device)
    y = sweepmill.run(PAIRS, cupy.array(records)[::-1, ::-1])
    assert_array_equal(cupy.numpy(y), pairs(records[::-1, ::-1]))


def test_out(mutable, records):
    dense, turned = (mutable.array(np.zeros(shape, "i4")) for shape in [(12, 50), (50, 12)])
    for out in (dense, turned.T):
        assert sweepmill.run(PAIRS, mutable.array(records), out=out) is out
        assert_array_equal(mutable.numpy(out), pairs(records))


def test_jax_arrays_are_not_overwritten(records, device):
    jax = load_jax(device)
    with pytest.raises(TypeError, match="cannot write"):
        sweepmill.run(PAIRS, jax.array(records), out=jax.array(np.zeros((12, 50), "i4")))


def test_jax_work_that_is_still_queued_is_waited_for(device):
    jax = load_jax(device)
    side = 4096 if device == "cuda" else 256
    x = jax.array(np.full((side, side), 1 / side, "f4"))
    sweepmill.run("min", x)
    y = x * 2
    for _ in range(20):
        y = y @ x
    assert float(sweepmill.run("min", y)) == 2 / side


def test_torch_conjugates_and_gradients(torch, device):
    x = torch.tensor([1 + 2j, 3 - 4j], device=device, requires_grad=True)
    assert sweepmill.imag(x.conj()).tolist() == [-2, 4]


def test_pinned_tensors_go_through_the_gpu(torch, device, records):
    need_gpu(device)
    y = sweepmill.run(PAIRS, torch.tensor(records).pin_memory(), device="cuda")
    assert_array_equal(y.numpy(), pairs(records))


def held_back(library, records, work):
    """Calls `work` on an input that a stream of its own only fills after a long spin.

    The first round compiles kernels and fills the allocators' pools, which may synchronise.
    """
    source, side = library.array(records), library.new_stream()
    for _ in range(2):
        x = library.array(np.zeros_like(records))
        library.synchronize()
        with library.on(side):
            library.spin()
            x[...] = source
        y = work(x, side)
        was_early = not library.is_done(side)
        library.synchronize()
        result = library.numpy(y)
        y[...] = 0
        del y
    return result, was_early


def test_work_is_queued_on_the_current_stream_without_waiting(streamed, records):
    def work(x, side):
        with streamed.on(side):
            return sweepmill.run(PAIRS, x) + 1

    result, was_early = held_back(streamed, records, work)
    assert_array_equal(result, pairs(records) + 1)
    assert was_early


def test_the_current_stream_follows_a_named_one(streamed, records):
    result, was_early = held_back(
        streamed, records, lambda x, side: sweepmill.run(PAIRS, x, stream=side) + 1
    )
    assert_array_equal(result, pairs(records) + 1)
    assert was_early


def test_a_named_stream_follows_the_current_one(streamed, records):
    other = streamed.new_stream()

    def work(x, side):
        with streamed.on(side):
            return sweepmill.run(PAIRS, x, stream=other) + 1

    assert_array_equal(held_back(streamed, records, work)[0], pairs(records) + 1)


def test_a_reduction_gives_the_same_bits_on_every_stream_in_every_run(streamed, rng):
    """On the default stream the pass's last block merges the parts, and elsewhere a kernel does."""
    inputs = [streamed.array(x) for x in rng.standard_normal((3, 3_000_001), np.float32)]
    side = streamed.new_stream()
    streamed.synchronize()
    here, there = [], []
    for x in inputs * 200:
        here.append(sweepmill.run("sum", x))
        with streamed.on(side):
            there.append(sweepmill.run("sum", x))
    streamed.synchronize()
    assert [float(y) for y in here] == [float(y) for y in there[:3]] * 200
    assert [float(y) for y in there] == [float(y) for y in there[:3]] * 200


def test_a_stream_takes_and_gives_gpu_arrays_in_order(streamed, records):
    with sweepmill.Stream(PAIRS, dtype="i16", samples=50, place="device") as stream:
        out = streamed.array(np.zeros((12, 50), "i4"))

        def work(x, side):
            with streamed.on(side):
                stream.push(x)
                stream.wait("idle")
                return stream.read(out=out).values + 1

        assert_array_equal(held_back(streamed, records, work)[0], pairs(records) + 1)


@pytest.mark.parametrize("chunks", ["host", "cupy"])
def test_a_dask_part_runs_on_the_gpu(chunks, records, device):
    """Without Dask, which a GPU machine may not have."""
    need_gpu(device)
    array, numpy = (
        (np.array, np.array)
        if chunks == "host"
        else (load_cupy(device).array, load_cupy(device).numpy)
    )
    text = "movsum(3, samples, mirror) | { rows: abs, top: argmax }"
    request = (text, "cuda", None, None, AS_DECLARED, (), ())
    work = _tasks.Pass(request, dense_layout(records.dtype, records.shape), 0)
    chunk = array(records[4:20, None, 9:])
    everything = tuple(slice(0, length) for length in chunk.shape)
    rows, cells = _tasks.run_part(work, ((4, 20), (0, 1), (10, 50)), [[((), everything)]], chunk)
    top = numpy(_tasks.finish(work, 1, (1, 1, 1), chunk[:0], cells)).item()
    sums = sweepmill.movsum(records, 3, 1, "mirror", device="cpu")
    assert_array_equal(numpy(rows)[:, 0], abs(sums[4:20, 10:]))
    assert sums.flat[top] == sums[4:20, 10:].max()


class Producer:
    """An array of a library that Sweepmill has never heard of."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    __dlpack__ = None


def test_any_producer_on_the_host(records):
    records.flags.writeable = False
    assert_array_equal(sweepmill.run(PAIRS, Producer(records[::-1])), pairs(records[::-1]))


class Copier:
    """A producer that exports only copies, and says so."""

    def __init__(self, array):
        if np.lib.NumpyVersion(np.__version__) < "2.1.0":
            pytest.skip("NumPy has no DLPack 1")
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options, copy=True)


class AssignableCopier(Copier):
    def __setitem__(self, index, values):
        self.array[index] = values


def test_an_out_that_exports_a_copy_is_assigned_to(records):
    out = AssignableCopier(np.zeros((12, 50), "i4"))
    assert sweepmill.run(PAIRS, Copier(records), out=out) is out
    assert_array_equal(out.array, pairs(records))


def test_an_out_that_cannot_be_reached_is_refused_and_nothing_is_lost(records):
    zeros = np.zeros((12, 50), "i4")
    with pytest.raises(TypeError, match="exports a copy"):
        sweepmill.run(PAIRS, records, out=Copier(zeros))
    with sweepmill.Stream(PAIRS, dtype="i16", samples=50) as stream:
        stream.push(Copier(records))
        stream.wait("idle")
        with pytest.raises(TypeError, match="exports a copy"):
            stream.read(out=AssignableCopier(zeros))
        assert_array_equal(stream.read().values, pairs(records))


def to_gpu(records):
    """Streams carry our own arrays there and back, so that needs no other library."""
    x = sweepmill._libraries.DLPackArray(_core.allocate(0, records.nbytes), 0, records.shape, 3)
    with sweepmill.Stream("cast(i16)", dtype="i16", samples=50, device="cuda") as upload:
        upload.push(records)
        upload.wait("idle")
        assert upload.read(out=x).values.shape == records.shape
    return x


def to_host(y):
    with sweepmill.Stream("cast(i32)", dtype="i32", samples=50, place="device") as download:
        download.push(y)
        download.wait("idle")
        return download.read().values


def test_our_own_gpu_arrays(records, device):
    need_gpu(device)
    assert_array_equal(to_host(sweepmill.run(PAIRS, to_gpu(records))), pairs(records))


class Managed:
    """Calls a GPU array managed memory, of a device that is not its own."""

    DEVICE = (13, 99)

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.DEVICE

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        after_data = tensor + ctypes.sizeof(ctypes.c_void_p)
        (ctypes.c_int32 * 2).from_address(after_data)[:] = self.DEVICE
        return capsule


def test_the_driver_says_which_gpu_holds_managed_memory(records, device):
    need_gpu(device)
    y = sweepmill.run(PAIRS, Managed(to_gpu(records)))
    assert y.__dlpack_device__() == (2, 0)
    assert_array_equal(to_host(y), pairs(records))


def test_managed_memory_of_the_last_gpu(records, device):
    cupy = load_cupy(device).module
    with cupy.cuda.Device(cupy.cuda.runtime.getDeviceCount() - 1):
        x = cupy.ndarray(records.shape, records.dtype, cupy.cuda.malloc_managed(records.nbytes))
        x.set(records)
    y = sweepmill.run(PAIRS, x)
    assert y.device == x.device
    assert_array_equal(y.get(), pairs(records))


def test_our_capsules_are_what_numpy_expects():
    memory = _core.allocate(-1, 24)
    np.frombuffer(memory, "i4")[:] = range(6)
    exporter = SimpleNamespace(
        __dlpack__=lambda **_: memory.export(5, 2, 3), __dlpack_device__=lambda: (1, 0)
    )
    assert np.from_dlpack(exporter).tolist() == [[0, 1, 2], [3, 4, 5]]
