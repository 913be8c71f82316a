"""SEG-Y, MAT, NPZ, SigMF archives, LabVIEW text, and formats that are only named."""

import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import segyio
from made_files import lvm, segy
from scipy.io import loadmat, savemat

GRID = np.arange(24.0).reshape(8, 3)
reads = pytest.mark.reads


@reads("SEG-Y")
@pytest.mark.parametrize("endian", ["big", "little"])
def test_segy_as_segyio_reads_it(reads_as, noise, endian):
    types = {1: "f4", 2: "i4", 3: "i2", 5: "f4", 6: "f8", 8: "i1", 10: "u4", 11: "u2", 16: "u1"}
    for code, dtype in types.items():
        spec = segyio.spec()
        spec.format, spec.samples, spec.tracecount = code, np.arange(30) * 2.0, 7
        spec.endian, spec.ext_headers = endian, code % 2
        with segyio.create("a.sgy", spec) as file:
            file.trace = noise(dtype, 7, 30).copy()
        with segyio.open("a.sgy", ignore_geometry=True, endian=endian) as file:
            traces = file.trace.raw[:]
        assert "--transpose" in reads_as(traces, "a.sgy")
        if code < 3:
            assert "--transpose" not in reads_as(traces.T, "a.sgy", "--transpose")


@reads("SEG-Y")
def test_segy_headers(reads_as, command, fails, noise):
    traces, file = noise(">i2", 5, 70000), Path("a.dat")
    revised = {3501: ("B", 2), 3269: ("I", 70000), 3273: ("d", 62.5), 3529: ("i", 1)}
    file.write_bytes(segy(traces, 3, revised, {109: ("h", -50), 215: ("h", -10)}) + bytes(3200))
    reads_as(traces, file)
    assert "samples from -0.005 s, in steps of 6.25e-05 s" in command("info", file).stdout
    traces = traces[:, :50]
    file.write_bytes(segy(traces, 3)[:-9])
    assert "cut short" in reads_as(traces[:4], file)
    file.write_bytes(segy(traces, 3) + segy(noise(">i2", 9, 60), 3)[3600:])
    fails(1, ["not all of 50 samples"], "sum", file)
    file.write_bytes(segy(traces, 3, (), {117: ("H", 1000)}))
    fails(2, ["two sample intervals", "--step"], "movmean(4ms, samples)", file)
    file.write_bytes(segy(traces, 7))
    fails(1, ["format 7"], "sum", file)


@reads("MAT")
@pytest.mark.parametrize("compressed", [False, True])
def test_mat_as_scipy_reads_it(reads_as, noise, compressed):
    arrays = {dtype: noise(dtype, 5, 4) for dtype in ["u1", "i2", "u4", "i8", "f4", "c8", "c16"]}
    arrays |= {"row": noise("f8", 9), "column": noise("f8", 9, 1), "cube": noise("f8", 2, 3, 4)}
    arrays |= {"mask": GRID > 5, "long": noise("c8", 700, 300)}
    savemat(
        "a.mat", arrays | {"run": {"name": "x", "inner": {"v": GRID}}}, do_compression=compressed
    )
    shown = loadmat("a.mat")
    for name in arrays:
        reads_as(shown[name], "a.mat", "--dataset", name, "--memory", "2M")
    reads_as(GRID, "a.mat", "--dataset", "run/inner/v")
    reads_as(GRID.T, "a.mat", "--dataset", "run/inner/v", "--transpose")


@reads("MAT")
def test_mat_choices_and_damage(reads_as, fails, noise):
    savemat("a.mat", {"t": np.arange(8.0), "x": GRID, "fs": 48000.0, "who": "me", "none": []})
    assert "read the array x" in reads_as(GRID, "a.mat")
    Path("a.mat").write_bytes(Path("a.mat").read_bytes()[:300])
    fails(1, ["cut off"], "sum", "a.mat")
    savemat("a.mat", {"gain": np.ones(2), "trials": np.array([GRID, "a", 1], object)})
    fails(2, ["--dataset", "trials"], "sum", "a.mat")
    fails(1, ["cell"], "sum", "a.mat", "--dataset", "trials")
    savemat("a.mat", {"x": GRID}, format="4")
    fails(1, ["version 5"], "sum", "a.mat")
    savemat("a.mat", {"x": noise("f8", 100, 100)}, do_compression=True)
    content = bytearray(Path("a.mat").read_bytes())
    content[40000] ^= 4
    Path("a.mat").write_bytes(content)
    fails(1, ["damaged"], "sum", "a.mat")


@reads("HDF5")
def test_mat_of_version_7_3_has_matlabs_shape(reads_as, noise):
    cube = noise("f4", 2, 3, 4)
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        others = {"t": np.ones((4, 1)), "name": np.ones((99, 2), "u2"), "#refs#/a": np.ones((9, 9))}
        for name, values in (others | {"x": cube.T}).items():
            file[name] = values
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if name == "name" else "single")
    reads_as(cube, "a.mat")
    reads_as(np.ones((1, 4)), "a.mat", "--dataset", "t")


@reads("NPZ")
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(reads_as, fails, noise, save):
    values = noise(">i2", 900, 700)
    save("a.npz", t=np.arange(900), x=values, fs=3.0, names=["a", "b"])
    assert "read the array x" in reads_as(values, "a.npz")
    reads_as(np.arange(900), "a.npz", "--dataset", "t")
    save("a.npz", x=np.asfortranarray(GRID, "f2"), Δ=GRID)
    fails(2, ["--dataset", "x  f16 8 x 3"], "sum", "a.npz")
    reads_as(GRID.astype("f4"), "a.npz", "--dataset", "x")
    save("a.npz", np.zeros((3, 0)))
    fails(1, ["no samples"], "sum", "a.npz", "--transpose")
    save("a.npz", values)
    content = bytearray(Path("a.npz").read_bytes())
    content[-1000] ^= 1
    for damaged in content, content[:-1000]:
        Path("a.npz").write_bytes(damaged)
        fails(1, ["damaged"], "sum", "a.npz")


@reads("SigMF-archive")
def test_sigmf_archives(reads_as, fails, noise, command):
    pairs = noise("<i4", 2, 50, 2)
    description = {"global": {"core:datatype": "ci32_le", "core:sample_rate": 2e6}}

    def pack(*names):
        with tarfile.open("a.sigmf", "w") as archive:
            for name, values in zip(names, pairs, strict=False):
                values.tofile("sigmf-data")
                Path("sigmf-meta").write_text(json.dumps(description))
                for ending in "sigmf-data", "sigmf-meta":
                    archive.add(ending, f"{name}/{name}.{ending}")

    pack("Köln")
    reads_as(pairs[0] @ [[1], [1j]], "a.sigmf")
    assert "steps of 5e-07 s" in command("info", "a.sigmf").stdout
    pack("one", "two")
    fails(2, ["--dataset", "two"], "sum", "a.sigmf")
    reads_as(
        (pairs[1] @ [1, 1j]).reshape(5, 1, 10), "a.sigmf", "--dataset", "two", "--samples", "10"
    )


@reads("LVM")
@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
def test_labview_text(reads_as, command, x_columns):
    segments = [(2, GRID[:5]), (2.005, GRID[5:])]
    for name, text in [
        ("a.lvm", lvm(segments, x_columns, ",")),
        ("a.txt", lvm(segments, x_columns).replace(".", ",")),
    ]:
        Path(name).write_text(text)
        reads_as(GRID, name)
    reads_as(GRID[:, [2, 0]], name, "--columns", "c,1")
    assert "from 2 s, in steps of 0.001 s\n  values in Volts" in command("info", name).stdout


@reads("LVM")
def test_labview_text_that_is_no_even_run(fails):
    file = Path("a.lvm")
    file.write_text(lvm([(0, GRID), (5, GRID)]))
    fails(2, ["segments", "--step"], "movmean(2ms, records)", file)
    file.write_text(lvm([(0, GRID)]) + lvm([(0, GRID)], names="acb"))
    fails(1, ["other channels"], "sum", file)
    file.write_text(lvm([(0, GRID)]).replace("7.000000", "ERR"))
    fails(1, ["line 16, column 3", "ERR"], "sum", file)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.nc", b"CDF\1", "netCDF-3"),
        ("IU.ANMO.2010.058", b"000001D ANMO", "miniSEED"),
        ("a.mseed", b"", "miniSEED"),
        ("a.dat", b"\x55\x3a\1\0", "SEG-2"),
        ("a.tdms_index", b"TDSh", "index of a TDMS"),
        ("a.csv.gz", b"\x1f\x8b\x08", "unpack"),
        ("a.png", b"\x89PNG\r\n", "TIFF"),
    ],
)
def test_a_format_that_is_not_read_is_named(command, name, content, named):
    Path(name).write_bytes(content + bytes(64))
    said = command("run", "sum", name, status=1).stderr
    assert named in said
    assert "--type" not in said


def test_a_folder_means_its_files_in_natural_order(reads_as, fails, command):
    folder = Path("run")
    (folder / "plots").mkdir(parents=True)
    fails(1, ["no file"], "sum", folder)
    for value, name in enumerate(["a2", "A03", "a10", "a10b", "b1"]):
        np.save(folder / name, [[value]])
    for name in "README.txt", ".hidden", "a2.json":
        (folder / name).write_text("x")
    assert "5 files, from a2.npy to b1.npy" in reads_as(np.arange(5)[:, None], folder)
    assert command("info", folder).stdout.count("NPY") == 5
    fails(2, ["also an input"], "sum", folder, "-o", "run/a10.npy", "--force")
    (folder / "notes.txt").write_text("1")
    fails(2, ["several kinds", "run/*.npy"], "sum", folder)
