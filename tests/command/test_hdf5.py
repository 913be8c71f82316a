import subprocess
import sys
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
    reads_as(np.eye(3, dtype="u1"), save(np.eye(3, dtype=bool)))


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
    assert "read the dataset /run/values, one of 2" in reads_as(np.eye(2), "a.h5")
    reads_as(np.arange(2.0), "a.h5", "--dataset", "time")
    fails(1, ["a.h5", "labels", "types"], "sum", "a.h5", "--dataset", "labels")
    fails(2, ["no dataset /no/where", "/run/values"], "sum", "a.h5", "--dataset", "/no/where")
    with h5py.File("a.h5", "a") as file:
        file["other"] = np.ones((4, 5), "u2")
    fails(2, ["--dataset", "/other  u16 4 x 5", "/run/values  f64 2 x 2"], "sum", "a.h5")
    assert "/other  u16 4 x 5" in command("info", "a.h5").stdout


def save_all(name="a.h5", **datasets):
    with h5py.File(name, "w") as file:
        file.update(datasets)
    return name


@pytest.mark.parametrize(
    ("data", "listed"),
    [
        (np.full(1000, 7.0), "/data  f64 1000"),
        (np.full((2, 2), 7, "u8"), "/data  u64 2 x 2"),
        (np.ones(1000, "f4,i4,i4"), "/data  (other type) 1000"),
        (h5py.ExternalLink("b.h5", "linked"), "/data  f64 9 x 9, in another file"),
    ],
)
def test_a_small_table_is_not_read_in_place_of_the_data(fails, data, listed):
    save_all("b.h5", linked=np.eye(9))
    fails(2, ["--dataset", listed, "/table"], "sum", save_all(data=data, table=np.eye(2)))


def test_single_values_and_coordinates_are_no_candidates(reads_as):
    signal = np.arange(9.0)
    assert reads_as(np.eye(1), save_all(gain=np.eye(1))) == ""
    save_all(gain=np.eye(1), rate=5, signal=signal, time=-signal, x=-signal, edges=np.ones((9, 2)))
    with h5py.File("a.h5", "a") as file:
        file["time"].make_scale()
        file["time"].attrs["bounds"] = np.bytes_("edges")
        file["signal"].attrs["coordinates"] = "time x"
    assert "/signal" in reads_as(signal, "a.h5")
    with h5py.File(save_all(**{"scan/counts": signal, "scan/angle": -signal}), "a") as file:
        file["scan"].attrs["axes"] = ["angle"]
    assert "/scan/counts" in reads_as(signal, "a.h5")


def test_datasets_of_other_names_need_join(reads_as, fails):
    names = save_all(volts=np.eye(2)), save_all("b.h5", amps=np.eye(2))
    fails(1, ["b.h5", "/amps", "/volts", "--join"], "sum", *names)
    reads_as(np.tile(np.eye(2), (2, 1)), *names, "--join")


def test_a_link_to_another_file_is_not_taken_for_its_namesake(reads_as):
    Path(save(np.eye(4), chunks=(2, 2))).rename("b.h5")
    with h5py.File(save(np.zeros((4, 4))), "a") as file:
        file["linked"] = h5py.ExternalLink("b.h5", "/run/values")
    reads_as(np.eye(4), "a.h5", "--dataset", "linked")


@pytest.mark.parametrize("libver", ["earliest", "v110"])
@pytest.mark.parametrize(
    ("options", "written", "cause"),
    [
        ({}, None, "its values were never written"),
        ({"chunks": (2, 3)}, None, "chunk at [0, 0] was never"),
        ({"chunks": (2, 3), "compression": "gzip"}, np.s_[:4], "chunk at [4, 0] was never"),
        ({"chunks": (2, 3), "maxshape": (5, None)}, np.s_[:, :6], "chunk at [0, 6] was never"),
    ],
)
def test_values_that_were_never_written(command, reads_as, fails, libver, options, written, cause):
    with h5py.File("a.h5", "w", libver=(libver, "v110")) as file:
        values = file.create_dataset("values", (5, 7), "f8", **options)
        if written:
            values[written] = 1
    fails(1, ["a.h5", cause], "mean", "a.h5")
    assert cause in command("info", "a.h5").stdout
    with h5py.File("a.h5", "a", libver=(libver, "v110")) as file:
        file["values"][...] = 0
    reads_as(np.zeros((5, 7)), "a.h5")


def save_virtual(*sources, name="v.h5", rows=4):
    layout = h5py.VirtualLayout((rows, 4), "f8")
    for i, (path, dataset) in enumerate(sources):
        layout[2 * i : 2 * i + 2] = h5py.VirtualSource(path, dataset, (4, 4))[2 * i : 2 * i + 2]
    with h5py.File(name, "a") as file:
        file.create_virtual_dataset("whole", layout)
    return name


def test_virtual_sources_are_sought_where_hdf5_seeks_them(reads_as, monkeypatch):
    Path("run/far").mkdir(parents=True)
    save_all("run/near.h5", raw=np.eye(4))
    save_all("run/v.h5", raw=np.eye(4))
    save_virtual((".", "raw"), ("/moved/away/near.h5", "raw"), name="run/v.h5")
    assert reads_as(np.eye(4), "run/v.h5", "--dataset", "whole") == ""
    Path("run/near.h5").rename("run/far/near.h5")
    for prefix in ["nowhere:run/far", "${ORIGIN}/far"]:
        monkeypatch.setenv("HDF5_VDS_PREFIX", prefix)
        reads_as(np.eye(4), "run/v.h5", "--dataset", "whole")


@pytest.mark.parametrize(
    ("second", "rows", "cause"),
    [
        (("gone.h5", "raw"), 4, "its source raw in gone.h5 is missing"),
        (("a.h5", "gone"), 4, "its source gone in a.h5 is missing"),
        (("a.h5", "short"), 4, "short in a.h5: it is smaller"),
        (("a.h5", "half"), 4, "half in a.h5: its chunk at [2, 0] was never written"),
        (("a.h5", "raw"), 5, "4 of its values have no source"),
        ((".", "whole"), 4, "circle"),
    ],
)
def test_a_virtual_dataset_with_a_hole(fails, second, rows, cause):
    with h5py.File(save_all(raw=np.eye(4), short=np.ones((2, 4))), "a") as file:
        file.create_dataset("half", (4, 4), "f8", chunks=(2, 4))[:2] = 1
    fails(1, ["v.h5", cause], "mean", save_virtual(("a.h5", "half"), second, rows=rows))


def test_a_virtual_dataset_over_numbered_files(reads_as, fails):
    unlimited = h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((0, 2), (unlimited, 2))
    space.select_hyperslab((0, 0), (unlimited, 1), (2, 1), (2, 2))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"part%b.h5", b"raw", h5py.h5s.create_simple((2, 2)))
    with h5py.File("v.h5", "w") as file:
        h5py.h5d.create(file.id, b"whole", h5py.h5t.NATIVE_DOUBLE, space, dcpl=creation)
    for i in range(3):
        save_all(f"part{i}.h5", raw=np.eye(2))
    reads_as(np.tile(np.eye(2), (3, 1)), "v.h5")
    Path("part1.h5").unlink()
    fails(1, ["v.h5", "sources is missing"], "mean", "v.h5")


WRITER = """
import sys, h5py, numpy
file = h5py.File("a.h5", "w", libver=("v110", "v110"))
values = file.create_dataset("values", data=numpy.eye(3), maxshape=(None, 3), chunks=(2, 3))
if sys.argv[1] == "SWMR":
    file.swmr_mode = True
file.flush()
print(flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("mode", ["SWMR", "plain"])
def test_a_file_that_is_being_written(reads_as, fails, mode):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, mode], **pipes) as writer:
        writer.stdout.readline()
        if mode == "SWMR":
            assert "its writer has not closed it" in reads_as(np.eye(3), "a.h5")
            fails(1, ["in a.h5: its writer"], "sum", save_virtual(("a.h5", "values"), rows=2))
        else:
            fails(1, ["a.h5", "a program is writing it without SWMR"], "sum", "a.h5")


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
