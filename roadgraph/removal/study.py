"""The paper's tests of one period: four feature sets, a null model, feature distributions and SHAP rankings."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import xgboost
from scipy.stats import ks_2samp

from roadgraph.arrays import BoolArray, Float32Array, Float64Array
from roadgraph.removal.features import FEATURE_SETS, PAPER_FEATURES, feature_set, paper_features
from roadgraph.removal.paper import fit_balanced, has_both_classes
from roadgraph.removal.scores import decision_scores, ranking_scores
from roadgraph.removal.series import Series
from roadgraph.tuning.training import predict

Row = dict[str, Any]
Models = Mapping[tuple[str, str], xgboost.Booster]
"""One for each feature set, with `true` and with `shuffled` labels."""

TRAIN_SHARE = 0.7
ALPHA = 0.05
MAX_EDGES = 200_000
MAX_EXPLAINED = 1000


class Period(NamedTuple):
    features: Float32Array
    removed: BoolArray
    draw: Float64Array
    train: BoolArray
    """The same share of the removed edges and of the kept ones."""

    def training_edges(self) -> tuple[Float32Array, BoolArray, Float64Array]:
        return self.features[self.train], self.removed[self.train], self.draw[self.train]


def load_period(series: Series, period: int, seed: int) -> Period:
    edges = series.snapshot(period)
    draw = series.draws(edges, seed, period)
    rows = np.flatnonzero(draw < MAX_EDGES / len(draw))
    removed, draw = series.removed(period)[rows], draw[rows]
    train = np.zeros(len(rows), np.bool_)
    for group in np.flatnonzero(removed), np.flatnonzero(~removed):
        train[group[np.argsort(draw[group])[: round(TRAIN_SHARE * len(group))]]] = True
    return Period(paper_features(edges, series.directed, rows), removed, draw, train)


def fit_models(period: Period, seed: int) -> Models:
    """Train on the period's training edges. There are no models where it lost no edge, or all."""
    features, removed, draw = period.training_edges()
    if not has_both_classes(removed):
        return {}
    labels = {"true": removed, "shuffled": np.random.default_rng(seed).permutation(removed)}
    return {
        (name, kind): fit_balanced(feature_set(features, name), labels[kind], draw, seed)
        for name in FEATURE_SETS
        for kind in labels
    }


def score_models(models: Models, features: Float32Array, removed: BoolArray) -> Iterator[Row]:
    for (name, labels), model in models.items():
        risk = predict(model, feature_set(features, name))
        yield (
            {"features": name, "labels": labels} | decision_scores(removed, risk > 0.5) | ranking_scores(removed, risk)
        )


def distribution_tests(period: Period) -> Iterator[Row]:
    """Compare each feature between removed and kept edges, with Bonferroni's correction for their number."""
    if has_both_classes(period.removed):
        for name, values in zip(PAPER_FEATURES, period.features.T, strict=True):
            test = ks_2samp(values[period.removed], values[~period.removed], method="asymp")
            differs = bool(test.pvalue < ALPHA / len(PAPER_FEATURES))
            yield {"feature": name, "statistic": float(test.statistic), "p_value": test.pvalue, "differs": differs}


def shap_rankings(models: Models, period: Period) -> Iterator[Row]:
    """Rank each model's features by their mean absolute SHAP value on the held-out edges."""
    held_out = np.flatnonzero(~period.train)
    explained = period.features[held_out[np.argsort(period.draw[held_out])][:: len(held_out) // MAX_EXPLAINED + 1]]
    for (name, labels), model in models.items():
        if labels == "true" and len(FEATURE_SETS[name]) > 1 and len(explained):
            values = feature_set(explained, name)
            shap = model.predict(xgboost.DMatrix(values), pred_contribs=True)[:, :-1]
            size = np.abs(shap).mean(axis=0)
            direction = np.sign(np.where(values > np.median(values, axis=0), shap - shap.mean(axis=0), 0).sum(axis=0))
            for rank, column in enumerate(np.argsort(-size, kind="stable"), 1):
                ranked = {"rank": rank, "mean_abs_shap": float(size[column]), "direction": int(direction[column])}
                yield {"features": name, "feature": FEATURE_SETS[name][column]} | ranked
