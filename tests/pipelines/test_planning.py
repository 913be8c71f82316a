"""The ways to write one pipeline, and the passes that pipelines become."""

import re

import numpy as np
import oracle
import pytest

PASSES = {
    "accumulate(2) | cast(f32)": 1,
    "power | movsum(16, records)": 1,
    "accumulate(4) | abs | movmean(32, samples) | max(samples)": 1,
    "{ a: max(records), b: max(samples) }": 1,
    "movmean(5, records) | movmean(5, samples)": 1,
    "baseline(0, 16) | accumulate(4) | threshold(40) | { s: sum(records), p: peaks(60) }": 3,
    "{ s: sum(records), p: above(9) | peaks(1) }": 2,
    "accumulate(2) | { p: peaks(60), h: peaks(60) | histogram(9, 0, 9, of=width) }": 4,
    "baseline(0, 9) | crop(20, 50, samples) | crop(3, 30, records) | variety | db | mean": 2,
    "subtract(@v) | accumulate(3) | multiply(@v) | crop(7, 50, samples) | std(records)": 1,
    "multiply(@v) | crop(5, 60, samples) | baseline(9, 30) | crop(3, 8, samples) | cycle(3)": 2,
    "crop(5, 60, records) | crop(50, 99, records) | accumulate(33, tail=keep)": 1,
    "transpose | crop(2, 50, records) | crop(1, 9, samples) | movmax(3, records) | abs": 1,
    "accumulate(2) | { a: abs | { b: sum, c: db | max }, d: histogram(4, 0, 9), e: real }": 1,
    "accumulate(2) | { only: movsum(3, samples) }": 1,
    "abs | { a: movsum(3, samples), b: movsum(3, records) }": 2,
    "accumulate(2) | { a: movsum(3, samples), b: movsum(3, records), c: max }": 3,
    "{ a: sum, b: min, c: max, d: mean, e: std, f: argmax }": 1,
    "{ a: sum, b: min, c: max, d: mean, e: std, f: argmax, g: argmin }": 2,
    "accumulate(2) | { a: sum, b: min, c: max, d: mean, e: std, f: argmax, g: argmin }": 2,
    "{ a: max(samples) | accumulate(2), b: sum(records) }": 2,
    "baseline(0, 9) | baseline(9, 20)": 3,
    "accumulate(2) | baseline(0, 9)": 3,
    "accumulate(2) | crop(1, 9, records)": 2,
    "accumulate(2) | accumulate(33)": 2,
    "movmean(34, records) | movmean(5, samples)": 2,
    "movsum(30, samples, step=2)": 2,
    "resize(9, 9)": 2,
    "scale(2, 1) | transpose | abs": 1,
    "above(3) | transpose": 2,
    "multiply(@v) | transpose": 2,
    "crop(0, 9, samples) | transpose | transpose": 3,
    "(x * 2 + 1) / (abs + 3) - x * x / 7 + exp * (x < 0) > 1": 1,
    "x * (shift(1, records) | conj) | phase": 1,
    "x - movmean(51, samples, reflect)": 1,
    "power | x > 8 * movmean(33, samples, wrap) | sum(samples)": 1,
    "x - movmean(9, records, reflect) | abs | max(records)": 1,
    "diff(samples) | diff(records) | clip(-9, 9) | std": 1,
    "histogram2(x, shift(1, samples), 8, -99, 99)": 1,
    "movmax(3, samples, zero) | x * x + x": 1,
    "movmax(3, samples, zero) * movmax(3, samples, zero)": 1,
    "movmax(3, samples, zero) - movmin(3, samples, zero)": 2,
    "accumulate(2) | x * variety | sum": 2,
    "x - mean(records)": 2,
    "crossing(50)": 2,
    "gaussian(1, samples) | max(samples)": 1,
    "gaussian(1, samples) | mean(records)": 1,
    "movsum(5, samples) | histogram(9, 0, 99)": 1,
    "movsum(5, samples) | accumulate(4)": 1,
    "movmax(5, samples) | abs | accumulate(3, mean, keep)": 1,
    "decimate(2, samples) | accumulate(33)": 1,
    "resize(samples=9) | cycle(3)": 1,
    "shift(1.5, samples) | cycle(3)": 1,
    "scale(2) | rfft(samples, window=hann) | power | mean(records)": 1,
    "rfft(samples) | power | accumulate(40, mean)": 1,
    "fft(samples) | multiply(@v) | ifft(samples) | abs | max(samples)": 1,
    "hilbert(samples) | abs": 1,
    "psd(16, samples) | mean(records)": 1,
    "psd(16, records) | mean(records)": 1,
    "interp([0, 2.5, 70]) | mix(0.1, samples) | abs": 1,
    "fft(samples, 61) | abs": 1,
    "{ a: sum(records), b: x - shift(1, records) }": 1,
    "{ a: sum(records), b: x - shift(-1, records) }": 2,
    "abs | " * 30 + "abs": 1,
    "abs | " * 30 + "baseline(0, 9) | abs": 3,
    "abs | " * 19 + "{ a: min, b: max, c: argmax }": 1,
    "abs | " * 12 + "{ a: min, b: max, c: argmax, d: power | max }": 2,
    "abs | " * 19 + "{ a: " + "abs | " * 9 + "sum, b: " + "abs | " * 8 + "max }": 2,
}


@pytest.mark.parametrize(("text", "passes"), PASSES.items(), ids=lambda text: str(text)[-70:])
def test_passes(text, passes, rng, check, command):
    values = rng.integers(-99, 99, (70, 64), "i2")
    check(text, values, {"v": rng.integers(-9, 9, 64, "i1")}, ways=[("--chunk", 9)])
    assert f"passes: {passes}\n" in command("explain", text, "in.npy", "--array", "v=v.npy").stdout


@pytest.mark.parametrize(("filter", "on_gpu"), [("linear", 1), ("cubic", 2), ("lanczos", 2)])
def test_only_a_gpu_keeps_wide_filters_apart(filter, on_gpu, rng, check, command, device):
    text = f"resize(20, 300, {filter})"
    check(text, rng.random((90, 9000), "f4"))
    passes = on_gpu if device == "cuda" else 1
    assert f"passes: {passes}\n" in command("explain", text, "in.npy").stdout


@pytest.mark.parametrize("text", ["x - mean(samples)", "x / max(samples) | x - std(samples)"])
def test_only_a_gpu_reduces_a_record_within_its_pass(text, rng, check, command, device):
    check(text, rng.random((5, 3000), "f4"))
    passes = 1 if device == "cuda" else 1 + text.count("samples")
    assert f"passes: {passes}\n" in command("explain", text, "in.npy").stdout


def test_only_a_gpu_follows_a_window_of_over_17_records(rng, check, command, device):
    text = "movmean(18, records) | movmean(5, samples)"
    check(text, rng.integers(-99, 99, (70, 64), "i2"), ways=[("--chunk", 9)])
    assert f"passes: {1 if device == 'cuda' else 2}\n" in command("explain", text, "in.npy").stdout


def test_values_between_passes_are_widened_by_their_reader(rng, check, command):
    text = "movmax(5, records, nearest) | cast(f32) | lowpass(0.1, samples)"
    check(text, rng.integers(0, 99, (100, 50), "u1"))
    assert "writes 5 kB to buffer" in command("explain", text, "in.npy").stdout


def test_explain_tells_what_is_held(command, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((100, 50), "i2"))
    assert "10 kB of the input, held whole" in command("explain", "x - max", "in.npy").stdout
    assert "held" not in command("explain", "x - movmax(9, records, zero)", "in.npy").stdout


@pytest.mark.parametrize("text", ["fft(samples, 16381)", "psd(32768, samples)"])
def test_unfused_transforms_may_be_too_long_to_share_a_pass(text, rng, check, command):
    check(text, rng.random((1, 32768), "f4"), ways=[("--unfused",)])
    assert "passes: 2\n" in command("explain", text, "in.npy", "--unfused").stdout


def test_unfused_is_a_pass_for_each_stage(command):
    text = "accumulate(4) | abs | { a: movmean(3, samples) | max(samples), b: sum }"
    done = command("explain", text, "-", "--type", "i16", "--samples", 64, "--unfused", input="")
    assert "passes: 5\n" in done.stdout


def test_explain_tells_shapes_and_bytes(command, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((100, 3, 50), "i2"))
    said = command("explain", "accumulate(4 # four\n) | { cut: max(samples) }", "in.npy").stdout
    assert re.search(r"accumulate\(4\) +i32 +25 records x 3 channels x 50 samples\n", said)
    assert re.search(r"max\(samples\) +i32 +25 records x 3 channels\n", said)
    assert "reads 30 kB of the input" in said
    assert "writes 300 B to output cut" in said


@pytest.mark.parametrize(
    "text",
    [
        "movsum(3,samples,zero,2)|abs",
        "movsum(step=2, edge=zero, axis=samples, n=3) | abs()",
        "\ufeff# window\r\n\tmovsum ( +3 , samples , # µ ] | {\n zero , 2.0 , )\n|abs # end",
        "movsum(0x3, samples, zero, step=2e0) | abs",
        "fir([1, 1., 10e-1,], samples, zero, 2) | abs",
    ],
)
def test_ways_to_write_one_pipeline(text, rng, result):
    values = rng.integers(-99, 99, (4, 9), "i2")
    want = oracle.run("movsum(3, samples, zero, 2) | abs", values)
    np.testing.assert_array_equal(result(text, values), want, strict=True)


def test_the_limits_can_be_reached(rng, check):
    leaves = ", ".join(f"o{i}: {'abs | ' * 7}crop({i}, 40, samples)" for i in range(32))
    check("{ inner: " * 7 + "{" + leaves + "}" * 8, rng.integers(-9, 9, (3, 40), "i2"))


@pytest.mark.parametrize(
    "text",
    [
        "x" + " + x" * 256,
        "(1 + " * 32 + "x" + ")" * 32,
        " + ".join(
            f"shift({by}, {axis})" for by in range(-9, 9) for axis in ("records", "samples")
        ),
        " + ".join(f"movmax({n}, records, mirror)" for n in range(2, 14)),
        "diff(samples) | " * 20 + "diff(records)",
    ],
    ids=["signs", "brackets", "inputs", "windows", "differences"],
)
def test_formulas_larger_than_a_pass(text, rng, check):
    check(text, rng.integers(-9, 9, (30, 40), "i2"), ways=[(), ("--chunk", 1)])


def test_the_stages_are_the_oracles(command):
    listed = re.findall(r"^\s*(\w+)", command("stages").stdout, re.MULTILINE)
    assert set(oracle.STAGES) <= set(listed)
