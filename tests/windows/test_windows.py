"""What is particular to Windows, under Wine. `tools/test windows` prepares this."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/windows"
WINE = ROOT / "tests/windows/wine"
# Every byte, among them the line ends and Ctrl-Z that a text stream would change.
VALUES = np.arange(1024).astype("u1").reshape(8, 128)
RAW = ["--type", "u8", "--samples", "128"]


@pytest.fixture(scope="module")
def cli():
    return ROOT / "tests/windows/sweepmill"


def as_on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


def headers_of(path):
    return subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", path], text=True)


def test_the_dll_exports_the_header_and_nothing_else():
    header = (ROOT / "include/sweepmill.h").read_text()
    declared = set(re.findall(r"^SWM_API [^(]*\b(swm_\w+)\(", header, re.MULTILINE))
    names = headers_of(BUILD / "sweepmill.dll").split("[Ordinal/Name Pointer] Table")[1]
    assert declared == set(re.findall(r"\[ *\d+\] (\S+)", names.split("\n\n")[0]))


@pytest.mark.parametrize("name", ["sweepmill.dll", "sweepmill.exe", "python/_core.pyd"])
def test_only_the_libraries_of_windows_are_needed(name):
    needed = set(re.findall(r"dll name: ([a-z0-9]+)", headers_of(BUILD / name).lower()))
    own = {
        "api",
        "advapi32",
        "bcrypt",
        "gdi32",
        "kernel32",
        "msimg32",
        "msvcrt",
        "shlwapi",
        "user32",
    }
    assert "kernel32" in needed and needed <= own | {"python3"}


def test_a_program_links_in_the_manner_of_msvc(tmp_path):
    (tmp_path / "program.c").write_text("""
        #include <sweepmill.h>
        int start(void) { return swm_type_bits(SWM_I16) + (swm_version()[0] == SWM_VERSION[0]); }
    """)
    flags = "--target=x86_64-pc-windows-msvc -ffreestanding -nostdlib -fuse-ld=lld -Werror"
    words = ["clang", *flags.split(), "-Wl,-entry:start,-subsystem:console", f"-I{ROOT}/include"]
    words += ["program.c", BUILD / "sweepmill.lib", "-o", "program.exe"]
    subprocess.run(words, cwd=tmp_path, check=True)
    shutil.copy(BUILD / "sweepmill.dll", tmp_path)
    assert subprocess.run([WINE, tmp_path / "program.exe"], check=False).returncode == 17


def test_pipes_are_binary(command):
    done = command("run", "cast(u8)", "-", *RAW, "-o", "-.raw", input=VALUES.tobytes(), text=False)
    assert done.stdout == VALUES.tobytes()


@pytest.mark.parametrize("folder", ["Messung ü 测量", "/".join(["long" * 20] * 4)])
def test_paths_of_any_letters_and_length(command, tmp_path, folder):
    place = tmp_path / folder
    place.mkdir(parents=True)
    np.save(place / "é.npy", VALUES)
    command(
        "run", "max(samples)", as_on_windows(place / "é.npy"), "-o", as_on_windows(place / "Ω.npy")
    )
    assert np.array_equal(np.load(place / "Ω.npy"), VALUES.max(1))
    assert sorted(path.name for path in place.iterdir()) == ["é.npy", "Ω.npy"]
    assert "测量.npy" in command("info", "测量.npy", status=1).stderr


def test_wildcards_name_inputs_and_leave_the_pipeline_alone(command, tmp_path):
    (tmp_path / "day 1").mkdir()
    for name, part in ("b2.NPY", VALUES[4:]), ("a1.npy", VALUES[:4]), ("a1.npyx", VALUES):
        with (tmp_path / "day 1" / name).open("wb") as file:
            np.save(file, part)
    (tmp_path / "xy2").touch()
    command("run", "x*2", "day ?\\*.npy", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), 2.0 * VALUES)
    assert "*.dat" in command("run", "sum", "*.dat", *RAW, status=1).stderr


def test_only_force_replaces_a_file_and_never_the_input(command, tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    (tmp_path / "out.npy").write_text("old")
    assert "--force" in command("run", "max(samples)", "in.npy", "-o", "out.npy", status=2).stderr
    command("run", "max(samples)", "in.npy", "-o", "out.npy", "--force")
    assert np.array_equal(np.load(tmp_path / "out.npy"), VALUES.max(1))
    command("run", "max(samples)", "in.npy", "-o", ".\\IN.NPY", "--force", status=2)
    assert np.array_equal(np.load(tmp_path / "in.npy"), VALUES)


def test_outputs_that_differ_only_in_case_are_one_file(command, tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    outputs = "-o", "a=out.npy", "-o", "b=OUT.npy", "--force"
    command("run", "{ a: max(samples), b: min(samples) }", "in.npy", *outputs, status=2)


def test_a_large_file_is_mapped_from_any_offset(command, tmp_path):
    values = np.random.default_rng(1).integers(0, 256, (300_000, 128), "u1")
    (tmp_path / "in.dat").write_bytes(bytes(70_001) + values.tobytes())
    command("run", "sum(records)", "in.dat", *RAW, "--offset", 70_001, "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), values.sum(0))


def test_places_past_4_gibibytes(command, tmp_path):
    with (tmp_path / "in.dat").open("wb") as file:
        file.seek(5 << 30)
        file.write(VALUES.tobytes())
    command("run", "max(samples)", "in.dat", *RAW, "--offset", 5 << 30, "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), VALUES.max(1))


SLOW_WRITER = """
import _winapi, msvcrt, subprocess, sys
with subprocess.Popen(sys.argv[1:], 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
    for value in 7, 9:
        process.stdin.write(bytes([value]) * 128)
        print(process.stdout.read(1)[0])
        _winapi.WriteFile(msvcrt.get_osfhandle(process.stdin.fileno()), b"")
"""


def test_a_slow_pipe_gives_results_at_once_and_outlasts_an_empty_write():
    """Only a program for Windows can make one of its pipes."""
    words = [WINE, ROOT / "build/windows-python/python.exe", "-c", SLOW_WRITER]
    words += [
        as_on_windows(BUILD / "sweepmill.exe"),
        "run",
        "max(samples)",
        "-",
        *RAW,
        "-o",
        "-.raw",
    ]
    done = subprocess.run(words, input=b"", capture_output=True, timeout=60, check=True)
    assert done.stdout.split() == [b"7", b"9"]


def interrupt(cli, folder, *words, **streams):
    """Presses Ctrl-C once the output has been begun, and gives the exit status."""
    words = [cli, "run", *words, "-o", "out.npy", "--device", "cpu"]
    process = subprocess.Popen(words, cwd=folder, **streams)
    try:
        while not any(draft.stat().st_size for draft in folder.glob(".sweepmill*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        return process.wait(60)
    finally:
        process.kill()


def test_ctrl_c_ends_a_stream_and_keeps_its_results(cli, tmp_path):
    with subprocess.Popen(["yes", "a" * 127], stdout=subprocess.PIPE) as endless:
        assert interrupt(cli, tmp_path, "max(records)", "-", *RAW, stdin=endless.stdout) == 0
    assert np.load(tmp_path / "out.npy").tobytes() == b"a" * 127 + b"\n"


def test_ctrl_c_leaves_no_unfinished_file(cli, tmp_path):
    with (tmp_path / "in.dat").open("wb") as file:
        file.truncate(200 << 30)
    assert interrupt(cli, tmp_path, "max(records)", "in.dat", *RAW) != 0
    assert [path.name for path in tmp_path.iterdir()] == ["in.dat"]


@pytest.fixture
def devices(tmp_path):
    """Puts stand-ins at the given paths, and lists the devices from Python/Scripts."""

    def run(*paths, **variables):
        for path in paths:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILD / "tests/windows/libstand_in_cuda.dll", tmp_path / path)
        (tmp_path / "Python/Scripts").mkdir(parents=True, exist_ok=True)
        program = shutil.copy(BUILD / "sweepmill.exe", tmp_path / "Python/Scripts")
        given = {
            name: as_on_windows(tmp_path / value) if isinstance(value, str) else str(value)
            for name, value in variables.items()
        }
        words = [WINE, program, "devices"]
        return subprocess.run(
            words, env=os.environ | given, cwd=tmp_path, check=True, capture_output=True, text=True
        )

    return run


DRIVER = "Python/Scripts/nvcuda.dll"


def test_without_a_driver_the_cpu_is_left(devices):
    listed = devices("nvcuda.dll", "nvrtc64_120_0.dll")
    assert "nvcuda.dll" in listed.stdout and "cpu" in listed.stdout
    assert "stand-in" not in listed.stderr, "a library was loaded from the working folder"


@pytest.mark.parametrize(
    ("folder", "major", "variables"),
    [
        ("Python/Lib/site-packages/nvidia/cuda_nvrtc/bin", 12, {}),
        ("Python/Lib/site-packages/nvidia/cu13/bin/x86_64", 13, {}),
        ("Python/Scripts", 12, {}),
        ("CUDA ü/v12.4/bin", 12, {"CUDA_PATH": "CUDA ü/v12.4"}),
        ("CUDA/v13.4/bin/x64", 13, {"CUDA_PATH": "CUDA/v13.4"}),
        ("conda/Library/bin", 12, {"CONDA_PREFIX": "conda"}),
        ("env/Lib/site-packages/nvidia/cuda_nvrtc/bin", 12, {"VIRTUAL_ENV": "env"}),
    ],
)
def test_nvrtc_is_found_with_its_builtins(devices, folder, major, variables):
    nvrtc, builtins = f"{folder}/nvrtc64_{major}0_0.dll", f"{folder}/nvrtc-builtins64_{major}4.dll"
    versions = {"STAND_IN_DRIVER": 13000, "STAND_IN_NVRTC": 1000 * major + 40}
    listed = devices(DRIVER, nvrtc, builtins, **versions, **variables)
    assert "Stand-in" in listed.stdout
    assert re.search(rf"NVRTC: {major}\.4, .*/{re.escape(nvrtc)}\n", listed.stdout)
    assert listed.stderr.count("a stand-in was loaded") == 3


def test_an_nvrtc_too_new_for_the_driver_is_passed_over(devices):
    listed = devices(DRIVER, "CUDA/bin/x64/nvrtc64_130_0.dll", CUDA_PATH="CUDA").stdout
    assert "NVRTC: not found" in listed and "CUDA/bin/nvrtc64_120_0.dll" in listed


def test_variables_name_the_libraries_and_the_cache(devices):
    chosen = {"SWEEPMILL_CUDA_DRIVER": "a/driver.dll", "SWEEPMILL_NVRTC": "b/compiler.dll"}
    listed = devices(*chosen.values(), **chosen).stdout
    assert "Stand-in" in listed and "/b/compiler.dll" in listed
    assert "/AppData/Local/sweepmill/cache" in listed
    assert "/кэш\n" in devices(**chosen, SWEEPMILL_CACHE="кэш").stdout
