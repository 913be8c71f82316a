from pathlib import Path

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.reads("HDF5")


def save(values, **options):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("run/values", data=values, **options)
    return "a.h5"


@pytest.mark.parametrize("dtype", ["u1", ">i2", "u4", "i8", ">f4", "f8", "c8", ">c16"])
def test_types(reads_as, noise, dtype):
    values = noise(dtype, 20, 30)
    reads_as(values, save(values))


def test_types_that_become_others(reads_as, noise):
    values = noise("i2", 5, 6, 2)
    reads_as(
        values.astype("f4").view("c8")[..., 0],
        save(values.view([("I", "i2"), ("Q", "i2")])[..., 0]),
    )
    reads_as(np.eye(3, dtype="f4"), save(np.eye(3, dtype="f2")))
    reads_as(np.eye(3, dtype="i1"), save(np.eye(3, dtype=bool)))


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((999,), (64,)),
        ((700, 2100), (64, 100)),
        ((700, 2100), (700, 2100)),
        ((50, 3, 70), (7, 2, 9)),
    ],
)
def test_compressed_chunks(reads_as, noise, shape, chunks):
    values = noise("i2", *shape) >> 12
    save(values, chunks=chunks, compression="gzip", compression_opts=1, shuffle=True)
    reads_as(values, "a.h5", "--memory", "8M")
    reads_as(values.T, "a.h5", "--memory", "8M", "--transpose")


def test_choosing_a_dataset(command, reads_as, fails):
    with h5py.File(save(np.eye(2)), "a") as file:
        file["time"] = np.arange(2.0)
        file["labels"] = np.array([[b"a", b"b"]])
        file["link"] = h5py.SoftLink("/run/values")
    reads_as(np.eye(2), "a.h5")
    reads_as(np.arange(2.0), "a.h5", "--dataset", "time")
    fails(1, ["a.h5", "labels", "types"], "sum", "a.h5", "--dataset", "labels")
    fails(2, ["no dataset /no/where", "/run/values"], "sum", "a.h5", "--dataset", "/no/where")
    with h5py.File("a.h5", "a") as file:
        file["other"] = np.ones((4, 5), "u2")
    fails(2, ["--dataset", "/other  u16 4 x 5", "/run/values  f64 2 x 2"], "sum", "a.h5")
    assert "/other  u16 4 x 5" in command("info", "a.h5").stdout


def test_a_link_to_another_file_is_not_taken_for_its_namesake(reads_as):
    Path(save(np.eye(4), chunks=(2, 2))).rename("b.h5")
    with h5py.File(save(np.zeros((4, 4))), "a") as file:
        file["linked"] = h5py.ExternalLink("b.h5", "/run/values")
    reads_as(np.eye(4), "a.h5", "--dataset", "linked")


def test_a_virtual_dataset_is_read_with_a_note(command, reads_as):
    layout = h5py.VirtualLayout((4, 4), "f8")
    layout[:] = h5py.VirtualSource(save(np.eye(4)), "run/values", (4, 4))
    with h5py.File("b.h5", "w") as file:
        file.create_virtual_dataset("whole", layout)
    reads_as(np.eye(4), "b.h5")
    assert "fill value" in command("run", "sum", "b.h5").stderr


def test_a_missing_filter_is_named(fails, monkeypatch, tmp_path):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(tmp_path))
    fails(1, ["a.h5", "lzf"], "sum", save(np.zeros((50, 50)), compression="lzf"))


def test_damage_is_named(fails, noise):
    content = Path(save(noise("f4", 200, 200), fletcher32=True)).read_bytes()
    for damaged in [content[:50000], content[:50000] + bytes(9) + content[50009:], b"text"]:
        Path("a.h5").write_bytes(damaged)
        fails(1, ["a.h5: HDF5 failed: "], "abs", "a.h5", "-o", "out.h5")


@pytest.mark.parametrize(
    ("dtype", "shape"), [("u1", (9,)), ("c8", (4, 5)), ("i8", (3, 2, 40000)), ("f4", (0, 3))]
)
def test_h5py_reads_what_is_written(write, noise, dtype, shape):
    values = noise(dtype, *shape)
    write(values, "out.h5")
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["data"][...], values, strict=True)


def test_several_outputs_in_one_file(command, noise):
    values = noise("u1", 3000, 500)
    text = "{ total: sum, pairs: accumulate(2), events: peaks(255) }  # café"
    options = ["-", "--type", "u8", "--samples", "500", "-o", "all.h5"]
    command("run", text, *options, input=values.tobytes(), text=False)
    with h5py.File("all.h5") as file:
        assert file.attrs["pipeline"] == text
        assert file["total"][()] == values.sum()
        assert np.array_equal(file["pairs"], values.reshape(-1, 2, 500).sum(1))
        assert file["events"].attrs["columns"][3] == "width"
        assert file["events"][:, 3].sum() == (values == 255).sum()


def test_hdf5_into_a_pipe(write):
    Path("out.h5").write_bytes(write(np.eye(2), "-.h5", "{ a: sum, b: max }", text=False).stdout)
    with h5py.File("out.h5") as file:
        assert (file["a"][()], file["b"][()]) == (2, 1)
