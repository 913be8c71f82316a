"""The examples, the code in the manual, and the installed command."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import sweepmill

ROOT = Path(__file__).resolve().parents[2]


def output_of(*words):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_range_doppler(device):
    options = ["--cupy"] if device == "cuda" and pytest.importorskip("cupy") else []
    found = output_of(sys.executable, ROOT / "examples/range_doppler.py", *options)
    assert re.findall(r"range bin (\d+), Doppler bin (\d+)", found) == [
        ("100", "20"),
        ("300", "90"),
    ]


def test_acquisition(device):
    found = output_of(
        sys.executable, ROOT / "examples/acquisition.py", "--buffers", 12, "--device", device
    )
    assert "704 records in, 64 lost" in found
    assert "176 peaks" in found
    assert "highest at sample 1500" in found


def test_live_view(monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setenv("MPLBACKEND", "agg")
    found = output_of(sys.executable, ROOT / "examples/live_view.py", "--seconds", 0.2)
    assert re.search(r"tone is at (30[01]|-20\d) kHz", found)


def test_hdf5_archive(tmp_path, rng):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("distributed")
    x = rng.integers(-999, 999, (130, 40), "i2")
    x[::7, 3] = x[:, 5] = -1000
    (tmp_path / "archive").mkdir()
    for number, part in enumerate(np.split(x, [50, 57])):
        with h5py.File(tmp_path / f"archive/{number}.h5", "w") as file:
            file["raw/data"] = part
            file["raw/data"].attrs.update(_FillValue=np.int16(-1000), scale_factor=0.5)
    example = ROOT / "examples/hdf5_archive.py"
    text = "{ power: power | accumulate(10, mean), loudest: max(records) }"
    words = example, text, tmp_path / "archive", "raw/data", tmp_path / "out"
    assert "loudest: missing values are nan" in output_of(sys.executable, *words)
    values = np.ma.masked_equal(x, -1000) * 0.5
    expected = {"power": (values**2).reshape(13, 10, 40).mean(1), "loudest": values.max(0)}
    for name, one in expected.items():
        np.testing.assert_allclose(np.load(tmp_path / f"out/{name}.npy"), one.filled(np.nan), 1e-5)


@pytest.mark.filterwarnings("ignore::sweepmill.DataWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_code_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    names = {}
    for block in blocks:
        if "torch" not in block:
            exec(block, names)
    assert names["y"].shape == (500, 4500)


def test_the_package_installs_the_command():
    (command,) = (file.locate() for file in metadata.files("sweepmill") if file.name == "sweepmill")
    assert sweepmill.__version__ in output_of(command, "--version")
