"""The paper's long-range test. It is a backtest: new edges and edge counts come from the real future."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from roadgraph.arrays import Float32Array
from roadgraph.removal.features import feature_set, paper_features
from roadgraph.removal.paper import MAX_PER_CLASS, PARAMS, fit_period, lesson_before
from roadgraph.removal.series import Series, Snapshot
from roadgraph.tuning.training import Samples, fit, predict

Estimate = Callable[[Snapshot], Float32Array]

MODELS = ("indices", "weight", "weight_with_model", "random")


def roll_forward(series: Series, start: int, horizon: int, seed: int) -> Iterator[dict[str, Any]]:
    """Roll each of `MODELS` forward from `start`, up to the horizon or a missing period, and score every step."""
    lesson = lesson_before(series, start)
    by_indices, by_weight = (fit_period(series, lesson, name, seed) for name in ("indices", "weight"))

    def index_risk(edges: Snapshot) -> Float32Array:
        return predict(by_indices, feature_set(paper_features(edges, series.directed), "indices"))

    def weight_risk(edges: Snapshot) -> Float32Array:
        return predict(by_weight, edges.weight[:, None])

    def same_weight(edges: Snapshot) -> Float32Array:
        return edges.weight

    models = (
        (index_risk, same_weight),
        (weight_risk, same_weight),
        (weight_risk, _weight_model(series, lesson, seed)),
        (lambda edges: np.zeros_like(edges.weight), same_weight),
    )
    labels = series.timeline.labels
    for name, (risk, next_weight) in zip(MODELS, models, strict=True):
        edges = series.snapshot(start)
        for period in range(start, start + horizon):
            real = series.shifted(period, 1)
            if real is None:
                break
            order = np.lexsort((series.draws(edges, seed, start, period), risk(edges)))
            added = real.take(series.snapshot(period).weight_of(real.pair) == 0)
            edges = advance(edges._replace(weight=next_weight(edges)).take(order), added, len(real.pair))
            step = {"start": labels[start], "period": labels[period + 1], "step": period + 1 - start}
            yield step | {"model": name, "jaccard": jaccard(edges, real)}


def advance(safest_first: Snapshot, added: Snapshot, size: int) -> Snapshot:
    """Return `size` edges: all of `added`, and the safest of the others."""
    kept = safest_first.take(~np.isin(safest_first.pair, added.pair)).take(slice(size - len(added.pair)))
    edges = Snapshot._make(np.concatenate((getattr(kept, name), getattr(added, name))) for name in Snapshot._fields)
    return edges.take(np.argsort(edges.pair))


def jaccard(predicted: Snapshot, real: Snapshot) -> float:
    shared = np.count_nonzero(real.weight_of(predicted.pair))
    return float(shared / (len(predicted.pair) + len(real.pair) - shared))


def _weight_model(series: Series, lesson: int, seed: int) -> Estimate:
    """Regress the next weight of a kept edge on its present one."""
    edges = series.snapshot(lesson)
    following = series.snapshot(lesson + 1).weight_of(edges.pair)
    # Trees learn the ratio: a step function for the weight itself would draw all weights to a few values.
    kept = Samples(edges.weight[:, None], following / edges.weight).take(following > 0).at_most(MAX_PER_CLASS, seed)
    model = fit(kept._replace(target=np.log(kept.target)), {"objective": "reg:squarederror"}, PARAMS, seed)
    return lambda edges: np.clip(edges.weight * np.exp(predict(model, edges.weight[:, None])), 1e-15, 1e15)
