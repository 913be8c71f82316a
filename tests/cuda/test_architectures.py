"""The real NVRTC compiles the kernels for the oldest GPU, the tuned one and the newest."""

import pytest

# Between them these use every kernel file, slide and sink.
PIPELINES = {
    "accumulate(4) | abs | movmean(32, samples) | max(samples)": "i16",
    "power | movsum(16, records)": "ci16",
    "{ a: argmax(records), b: std, c: histogram(40, -5, 9) }": "f64",
    "baseline(0, 16) | accumulate(4) | { spectrum: sum(records), events: peaks(60) }": "i12p",
    "peaks(9, 3, records)": "f32",
    "crossing(3)": "u8",
    "variety(1) | majority(5) | transpose": "u8",
    "gaussian(2, records) | gaussian(1, samples) | std(samples)": "i16",
    "resize(16, 64, lanczos) | cycle(5)": "f32",
    "transpose | movmean(9, samples)": "i16",
}
SHARED_BYTES = {75: 64 << 10, 90: 227 << 10, 120: 99 << 10}


@pytest.mark.usefixtures("real_nvrtc")
@pytest.mark.parametrize("architecture", SHARED_BYTES)
@pytest.mark.parametrize("text", PIPELINES)
def test_kernels_compile_without_warnings(standin, cli, tmp_path, text, architecture):
    (tmp_path / "in.dat").write_bytes(bytes(64 * 3000 * 24))
    done = standin(
        *(cli, "explain", text, "in.dat", "--type", PIPELINES[text], "--samples", 3000),
        *("--device", "cuda"),
        nvrtc=architecture,
        cwd=tmp_path,
        SWEEPMILL_DUMP=tmp_path,
        STANDIN_SHARED_BYTES=SHARED_BYTES[architecture],
    )
    assert done.returncode == 0, done.stderr
    reports = [path.read_text() for path in tmp_path.glob("*.log")]
    assert reports and not [report for report in reports if "warning" in report]


@pytest.mark.usefixtures("real_nvrtc")
@pytest.mark.parametrize(("records", "way"), [(10**5, "a warp for each"), (10**8, "a strip")])
def test_many_short_records_are_decimated_in_strips(standin, cli, tmp_path, records, way):
    with (tmp_path / "in.dat").open("wb") as file:
        file.truncate(records * 16)
    words = "decimate(40, records)", "in.dat", "--type", "u8", "--samples", 16, "--device", "cuda"
    assert way in standin(cli, "explain", *words, nvrtc=90, cwd=tmp_path).stdout


@pytest.mark.usefixtures("real_nvrtc")
def test_a_filter_of_alternating_channels_reads_each_value_once(standin, cli, tmp_path):
    (tmp_path / "in.dat").write_bytes(bytes(16 * 8 * 3000))
    words = "decimate(8, samples)", "in.dat", "--type", "u8", "--channels", 8, "--samples", 3000
    done = standin(cli, "explain", *words, "--device", "cuda", nvrtc=90, cwd=tmp_path)
    assert "filter in shared memory" in done.stdout
