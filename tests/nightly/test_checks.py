import numpy as np
import pytest

from roadgraph.config.nightly import NightlySettings
from roadgraph.pipeline.checks import run_checks
from roadgraph.pipeline.embedding import stored
from roadgraph.pipeline.store.files import Origin, StageOutput, Writer


def night(stage, facts, series="same"):
    return {stage: StageOutput("", {}, facts, origin=Origin(series=series))}


def failed(before, now):
    return [check.setting for check in run_checks(before, now, NightlySettings()) if not check.passed]


@pytest.mark.parametrize(
    ("stage", "fact", "before", "fine", "bad", "setting"),
    [
        ("routes", "match_rate", 0.99, 0.95, 0.7, "max_match_drop"),
        ("eta", "test_mape", 0.12, 0.15, 0.25, "max_error_ratio"),
        ("removal", "average_precision", 0.9, 0.8, 0.4, "max_error_ratio"),
    ],
)
def test_only_a_large_loss_under_equal_settings_fails_a_night(stage, fact, before, fine, bad, setting):
    published = night(stage, {fact: before})
    assert failed(published, night(stage, {fact: fine})) == []
    assert failed(published, night(stage, {fact: bad})) == [setting]
    assert failed(published, night(stage, {fact: bad}, series="other settings")) == []


@pytest.mark.parametrize(("noise", "expected"), [(0.1, []), (3, ["min_cosine"])])
def test_vectors_that_drift_fail_a_night(tmp_path, monkeypatch, noise, expected):
    out = Writer(str(tmp_path), "network")
    out.arrays("network", {"key": np.arange(200, dtype=np.uint64)})
    network = {"network": StageOutput(out.root, out.files)}
    start, drift = np.random.default_rng(0).normal(size=(2, 200, 16))
    monkeypatch.setattr(stored, "load_vectors", lambda output: start + output.facts["noise"] * drift)
    assert failed(network | night("embed", {"noise": 0}), network | night("embed", {"noise": noise})) == expected
