"""The checks before publishing: tonight's stages against the published ones that had the same settings and seed."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from roadgraph.config.nightly import NightlySettings
from roadgraph.pipeline.fingerprint import content
from roadgraph.pipeline.store.files import StageOutput

# The facts that are compared, by stage.
VOLUMES = {"network": "segments", "routes": "volume"}
ERRORS = {"eta": "test_mape", "forecast": "backtest_wape"}
SCORES = {"removal": "average_precision"}
DRIFT_SAMPLE = 20_000


class Check(NamedTuple):
    stage: str
    measure: str
    before: float
    now: float
    limit: float
    setting: str
    passed: bool

    def __str__(self) -> str:
        before, now, limit = (f"{value:,.0f}" if value >= 1000 else f"{value:.3g}" for value in self[2:5])
        return f"{self.stage}: {self.measure} went from {before} to {now}, past {limit} (nightly.{self.setting})"


def run_checks(
    published: Mapping[str, StageOutput], tonight: Mapping[str, StageOutput], settings: NightlySettings
) -> list[Check]:
    checks: list[Check] = []
    for name, now in tonight.items():
        before = published.get(name)
        if before and before.origin.series == now.origin.series and content(before) != content(now):
            checks += _compare(name, before, now, settings)
            if name == "embed":
                cosine = _median_cosine(published, tonight)
                checks += _at_least(name, "the vectors' median cosine", 1, cosine, settings.min_cosine, "min_cosine")
    return checks


def _compare(stage: str, before: StageOutput, now: StageOutput, settings: NightlySettings) -> Iterator[Check]:
    def both(fact: str | None) -> Iterator[tuple[str, float, Any]]:
        if fact and before.facts.get(fact) is not None:
            yield fact, before.facts[fact], now.facts.get(fact)

    sizes = [
        (f"bytes of {name}", size, now.origin.input_bytes[name]) for name, size in before.origin.input_bytes.items()
    ]
    for measure, old, new in list(both(VOLUMES.get(stage))) or sizes:
        yield from _at_least(stage, measure, old, new, old * settings.min_volume, "min_volume")
    for measure, old, new in both("match_rate"):
        yield from _at_least(stage, measure, old, new, old - settings.max_match_drop, "max_match_drop")
    for measure, old, new in both(SCORES.get(stage)):
        yield from _at_least(stage, measure, old, new, old / settings.max_error_ratio, "max_error_ratio")
    for measure, old, new in both(ERRORS.get(stage)):
        if new is not None:
            limit = max(old * settings.max_error_ratio, old + 0.01)  # an error near zero may double by chance
            yield Check(stage, measure, old, new, limit, "max_error_ratio", new <= limit)


def _at_least(stage: str, measure: str, before: float, now: float | None, limit: float, setting: str) -> list[Check]:
    return [] if now is None else [Check(stage, measure, before, now, limit, setting, now >= limit)]


def _median_cosine(published: Mapping[str, StageOutput], tonight: Mapping[str, StageOutput]) -> float | None:
    """Over a sample of the segments that both nights have, chosen by their keys. No shared segment counts as 0."""
    import numpy as np

    from roadgraph.nightly.drift import centred_cosines
    from roadgraph.pipeline.embedding.stored import load_vectors

    if "network" not in published:
        return None
    nights = (published, tonight)
    keys = [night["network"].arrays("network", ["key"])["key"] for night in nights]
    stride = np.uint64(1 + len(keys[1]) // DRIFT_SAMPLE)
    sampled = [np.flatnonzero(key % stride == 0) for key in keys]
    _, *shared = np.intersect1d(keys[0][sampled[0]], keys[1][sampled[1]], return_indices=True)
    if not len(shared[0]):
        return 0.0
    vectors = [load_vectors(night["embed"])[rows[at]] for night, rows, at in zip(nights, sampled, shared, strict=True)]
    return float(np.median(centred_cosines(*vectors)))
