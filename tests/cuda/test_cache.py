"""The disk cache saves compiling, and no trouble with it changes a result."""

from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def compilations(probe, tmp_path):
    """Runs a kernel, checks its result, and gives the number of compilations."""

    def run(factor=2, cache=tmp_path, **variables):
        done = probe(f"*word *= {factor};", cache=cache, **variables)
        assert (done.words, done.stderr) == ([factor * i for i in range(128)], "")
        return done.counts["compilations"]

    return run


def entries(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_a_second_process_hits(compilations):
    assert [compilations(), compilations()] == [1, 0]


def test_the_key_covers_source_and_architecture(compilations):
    assert [compilations(), compilations(3), compilations(STANDIN_ARCHITECTURE=75)] == [1, 1, 1]


def test_a_damaged_entry_is_compiled_again_and_mended(compilations, tmp_path):
    compilations()
    (entry,) = entries(tmp_path)
    sound = entry.read_bytes()
    flipped = bytearray(sound)
    flipped[len(sound) // 2] ^= 1
    for damaged in b"", sound[:16], sound[:-1], sound + b"\0", flipped:
        entry.write_bytes(damaged)
        assert [compilations(), compilations()] == [1, 0]


def test_an_entry_under_anothers_name_is_not_used(compilations, tmp_path):
    compilations(2)
    (first,) = entries(tmp_path)
    compilations(3)
    (second,) = set(entries(tmp_path)) - {first}
    first.replace(second)
    assert compilations(3) == 1


def test_an_entry_that_the_driver_refuses_is_compiled_again(compilations):
    assert [compilations(), compilations(STANDIN_FAIL="cuModuleLoadData:1")] == [1, 1]


def test_a_read_only_cache_is_still_read(compilations, tmp_path):
    compilations()
    (entry,) = entries(tmp_path)
    entry.parent.chmod(0o500)
    try:
        assert [compilations(), compilations(3)] == [0, 1]
    finally:
        entry.parent.chmod(0o700)


def test_a_cache_that_cannot_be_made_is_done_without(compilations, tmp_path):
    (tmp_path / "file").touch()
    assert [compilations(cache=tmp_path / "file" / "cache") for _ in range(2)] == [1, 1]


def test_processes_share_one_cache(compilations, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(compilations, [2] * 4)) >= 1
    assert len(entries(tmp_path)) == 1
    assert compilations() == 0
