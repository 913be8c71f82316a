"""bench/search.py draws valid jobs, and its model and report are right. No test needs a speed."""

import importlib
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

H100 = 3020e9, 33.5e12, 16.7e12


@pytest.fixture
def search(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "bench")
    names = "drawing", "inputs", "jobs", "model", "report"
    return SimpleNamespace(**{name: importlib.import_module(f"searching.{name}") for name in names})


def test_a_seed_fixes_the_jobs(search):
    first, again, other = (
        [search.drawing.draw(seed, i, 1 << 27) for i in range(20)] for seed in (1, 1, 2)
    )
    assert first == again
    assert not set(first) & set(other)


def test_jobs_of_every_kind_are_drawn_and_can_be_planned(search):
    kinds = set()
    for index in range(300):
        job, neighbour = search.drawing.draw(0, index, 1 << 22)
        changes = sum(a != b for a, b in zip(job.steps, neighbour.steps, strict=True))
        assert changes + (job.samples != neighbour.samples) == 1
        kinds |= {step.kind for step in job.steps}
        for each in job, neighbour:
            output = search.inputs.JobPipeline(each, "cpu").plan(-1).outputs[0]
            if each.steps[-1].kind in search.drawing.LINKS:
                assert output.lengths == tuple(search.model.Flow(each).lengths.values())
    assert kinds == set(search.model.KINDS)


@pytest.mark.parametrize("layout", [{}, {"channels": 3}, {"channels": 2, "alternates": True}])
def test_pairs_of_integers_are_read_as_they_lie(search, layout):
    step = search.jobs.Step("pointwise", option="power")
    job = search.jobs.Job((step,), "ci8", 5, 7, header=3, **layout)
    inputs = search.inputs.Inputs(importlib.import_module("comparison.devices").Cpu(512), [job])
    x = inputs.of(job)[1]
    parts = np.lib.stride_tricks.as_strided(x, (*x.shape, 2), (*x.strides, 1)).astype(float)
    assert parts.std() > 50
    assert np.array_equal(search.inputs.JobPipeline(job, "cpu")(x), (parts**2).sum(-1))


@pytest.mark.parametrize(
    ("step", "element", "samples", "output_bytes", "target", "share"),
    [
        (("reduction", "samples", 0, "max"), "i16", 45000, 0, 0.95, 0.95),
        (("fir", "samples", 64, "zero"), "f32", 44000, 4, 0.5, 0.5),
        (("fir", "samples", 255, "zero"), "f32", 44000, 4, 0.18, 0.52),
        (("fir", "samples", 1024, "zero"), "f32", 44000, 4, 0.045, 0.52),
        (("decimate", "samples", 10), "i16", 44000, 0.4, 0.35, 0.35),
        (("variety", "", 3), "u8", 16384, 1, 0.15, 0.38),
        (("variety", "", 7), "u8", 16384, 1, 0.07, 0.38),
        (("histogram", "", 65536), "i16", 4096, 0, 0.12, 0.35),
        (("movmedian", "samples", 31, "zero"), "f32", 4096, 4, 0.15, 0.27),
        (("butterworth", "records", 4, "bandpass(0.01, 0.15"), "f32", 4096, 4, 0.7, 0.7),
        (("fft",), "cf32", 4096, 8, 0.9, 0.9),
        (("fft",), "cf32", 65536, 8, 0.42, 0.84),
        (("fft",), "cf32", 4099, 8, 0.07, 0.22),
    ],
)
def test_a_target_as_a_share_of_the_model(
    search, step, element, samples, output_bytes, target, share
):
    job = search.jobs.Job((search.jobs.Step(*step),), element, 4096, samples)
    values, rates = job.records * samples, search.model.Rates(*H100)
    seconds = values * (job.value_bytes + output_bytes) / (target * rates.copy)
    model = max(search.model.Flow(job).seconds(values * output_bytes, rates))
    assert model / seconds == pytest.approx(share, abs=0.01)


def test_the_report_finds_cliffs_and_counts_failures(search, tmp_path):
    def result(job, is_neighbour, size, **outcome):
        names = {"pipeline": f"movsum({size})", "input": "u8", "vectors": {}, "kinds": ["movsum"]}
        model = {"bytes_seconds": 1, "arithmetic_seconds": 0.5}
        return {"job": job, "is_neighbour": is_neighbour} | names | model | outcome

    lines = [
        {"hardware": "a device", "jobs": 4, "copy": 1, "f32": 1, "f64": 1},
        result(0, False, 8, seconds=2),
        result(0, True, 9, seconds=5),
        result(1, False, 16, seconds=4),
        result(1, True, 17, seconds=2.1),
        result(2, False, 32, failure="it crashed"),
    ]
    (tmp_path / "raw").write_text("\n".join(map(json.dumps, lines)))
    text = search.report.describe(tmp_path / "raw", 1)
    assert "| `movsum(16)` | u8 | 4000.00 | bytes | 25.0% |\n\n" in text
    assert "| `movsum(9)` | u8 | `movsum(8)` | 2.5 | 1.0 |" in text
    assert "3 of 4 jobs: median 25.0% of the model, worst 0.0%, 1 under 20%." in text
    assert "1 cliff, 1 failure." in text
