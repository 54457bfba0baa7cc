"""The paper's classifier: shallow boosted trees, trained on one period with as many kept edges as removed ones."""

import numpy as np
import xgboost

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int64Array
from roadgraph.errors import InputError
from roadgraph.removal.features import feature_set, paper_features
from roadgraph.removal.series import Series
from roadgraph.tuning.space import UNTUNED
from roadgraph.tuning.training import Samples, fit

PARAMS = {**UNTUNED, "max_depth": 3}
OBJECTIVE = {"objective": "binary:logistic", "base_score": 0.5, "max_bin": 256}
MAX_PER_CLASS = 100_000


def has_both_classes(removed: BoolArray) -> bool:
    return bool(removed.any() and not removed.all())


def under_sample(removed: BoolArray, draws: Float64Array, most: int = MAX_PER_CLASS) -> Int64Array:
    """Return the rows of the smaller class, and as many of the larger: those with the lowest draws."""
    classes = np.flatnonzero(removed), np.flatnonzero(~removed)
    count = min(*map(len, classes), most)
    return np.sort(np.concatenate([rows[np.argsort(draws[rows], kind="stable")[:count]] for rows in classes]))


def fit_balanced(features: Float32Array, removed: BoolArray, draws: Float64Array, seed: int) -> xgboost.Booster:
    """Train the paper's model. Its probabilities are those of a world in which half of the edges go."""
    return fit(Samples(features, removed).take(under_sample(removed, draws)), OBJECTIVE, PARAMS, seed)


def log_odds(removed: BoolArray) -> float:
    """Return what to add to a balanced model's margins to undo the under-sampling."""
    return float(np.log(removed.sum() / (~removed).sum()))


def lesson_before(series: Series, period: int) -> int:
    """Return the latest period whose removals were known by `period`, and which had some."""
    for earlier in reversed(series.timeline.labelled):
        if earlier < period and has_both_classes(series.removed(earlier)):
            return earlier
    raise InputError(f"No edge was removed up to {series.timeline.labels[period]}, so there is nothing to learn from.")


def fit_period(series: Series, period: int, features: str, seed: int) -> xgboost.Booster:
    edges = series.snapshot(period)
    known = feature_set(paper_features(edges, series.directed), features)
    return fit_balanced(known, series.removed(period), series.draws(edges, seed, period), seed)
