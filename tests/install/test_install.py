"""Programs outside the checkout build and run against what `make install` installs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CONSUMER = Path(__file__).with_name("consumer.c")
SUMS = "4 6 12 14\n"


def output_of(*words, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output([str(word) for word in words], env=environment, text=True)


@pytest.fixture(scope="module")
def prefix(cli, tmp_path_factory):
    """An installation, moved after it was made."""
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", cli.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (path,) = prefix.rglob("libsweepmill.so")
    return path


@pytest.mark.parametrize(
    ("compiler", "linking"),
    [("cc -std=c99", "--libs"), ("c++ -std=c++11 -x c++", "--libs"), ("cc", "--static")],
)
def test_pkg_config(library, tmp_path, compiler, linking):
    query = ["pkg-config", "--cflags", "--libs", linking, "sweepmill"]
    flags = output_of(*query, PKG_CONFIG_PATH=library.parent / "pkgconfig")
    if linking == "--static":
        flags = flags.replace("-lsweepmill", "-l:libsweepmill.a")
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    source = shutil.copy(CONSUMER, tmp_path)
    output_of(*compiler.split(), *strict, source, "-o", tmp_path / "program", *flags.split())
    assert output_of(tmp_path / "program", LD_LIBRARY_PATH=library.parent) == SUMS


def test_find_package(prefix, tmp_path):
    shutil.copy(CONSUMER, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.18)
        project(consumer C)
        find_package(sweepmill 0.1.0 REQUIRED)
        foreach(kind sweepmill static)
          add_executable(${kind} consumer.c)
          target_link_libraries(${kind} sweepmill::${kind})
        endforeach()
    """)
    build = tmp_path / "build"
    output_of("cmake", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", build)
    assert [output_of(build / "sweepmill"), output_of(build / "static")] == [SUMS, SUMS]


def test_the_library_exports_the_header_and_nothing_else(prefix, library):
    header = (prefix / "include/sweepmill.h").read_text()
    declared = set(re.findall(r"^SWM_API [^(]*\b(swm_\w+)\(", header, re.MULTILINE))
    assert declared == set(output_of("nm", "-Dj", "--defined-only", library).split())


def test_the_static_library_keeps_to_its_prefix(library):
    names = output_of("nm", "-gj", "--defined-only", library.with_suffix(".a")).split()
    assert names and [name for name in names if not name.startswith("swm_")] == []


def test_the_soname_has_a_version_and_only_libc_is_needed(library):
    section = output_of("readelf", "-d", library)
    assert "soname: [libsweepmill.so.0]" in section
    needed = set(re.findall(r"Shared library: \[(\w+)", section))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld"}


def test_the_command_and_its_manual_are_installed(prefix):
    assert output_of(prefix / "bin/sweepmill", "--version").startswith("sweepmill ")
    assert ".TH SWEEPMILL" in (prefix / "share/man/man1/sweepmill.1").read_text().upper()
