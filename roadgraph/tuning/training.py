"""Fit one XGBoost model, and use it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray

from roadgraph.arrays import Float32Array
from roadgraph.tuning.space import Params

Objective = Mapping[str, Any]
"""XGBoost settings that are not searched: `objective`, one `eval_metric`, and any others."""

DEFAULT_BINS = 64
ROWS_FOR_BINS = 25_000
ROWS_WORTH_THREADS = 20_000


class Samples(NamedTuple):
    """Rows to learn from, in an order that does not depend on the input's. A missing feature is NaN."""

    features: Float32Array
    target: NDArray[Any]
    weight: NDArray[Any] | None = None
    margin: NDArray[Any] | None = None
    """A first guess in the objective's link scale, which the trees correct."""

    def take(self, rows: Any) -> Samples:
        return Samples(*(None if column is None else column[rows] for column in self))  # type: ignore[arg-type]

    def at_most(self, count: int, seed: int) -> Samples:
        if len(self.target) <= count:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self.target), count, replace=False)))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: column for name, column in self._asdict().items() if column is not None}


def fit(samples: Samples, objective: Objective, params: Params, seed: int) -> xgboost.Booster:
    """Train with the threads that this process may use: one in a Spark task. Their number changes no result."""
    threads = 0 if len(samples.target) >= ROWS_WORTH_THREADS else 1
    settings = booster_settings(objective, params, seed) | {"nthread": threads}
    return xgboost.train(settings, binned(samples, objective, threads), int(params["n_estimators"]))


def predict(model: xgboost.Booster, features: Float32Array, margin: NDArray[Any] | None = None) -> Float32Array:
    if not len(features):
        return np.empty(0, np.float32)
    return model.inplace_predict(features, base_margin=margin)


def model_bytes(model: xgboost.Booster) -> bytes:
    """Return the model in XGBoost's own binary JSON format (`.ubj`)."""
    return bytes(model.save_raw("ubj"))


def load_model(content: bytes) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(content))


def gain_shares(model: xgboost.Booster) -> NDArray[np.float64]:
    """Return each feature's share of the loss that the model's splits removed."""
    gains = np.zeros(model.num_features())
    for name, gain in model.get_score(importance_type="total_gain").items():
        gains[int(name.removeprefix("f"))] = gain
    return gains / (gains.sum() or 1)


def booster_settings(objective: Objective, params: Params, seed: int) -> dict[str, Any]:
    searched = {name: value for name, value in params.items() if name != "n_estimators"}
    return {"tree_method": "hist", "max_bin": DEFAULT_BINS, "seed": seed, **searched, **objective}


def binned(samples: Samples, objective: Objective, threads: int) -> xgboost.QuantileDMatrix:
    """Finding the bins costs as much as fifty trees, so they come from a sample of the rows, without weights."""
    options = {"max_bin": objective.get("max_bin", DEFAULT_BINS), "nthread": threads}
    if len(samples.target) > 2 * ROWS_FOR_BINS:
        # Each feature's extremes keep a rare flag from falling into the common value's bin.
        extremes = [reduce(samples.features, axis=0) for reduce in (np.fmin.reduce, np.fmax.reduce)]
        some = np.vstack([samples.at_most(ROWS_FOR_BINS, 0).features, *extremes])
        options["ref"] = xgboost.QuantileDMatrix(some, **options)
    matrix = xgboost.QuantileDMatrix(samples.features, samples.target, base_margin=samples.margin, **options)
    if samples.weight is not None:
        matrix.set_weight(samples.weight / samples.weight.mean())  # so that `min_child_weight` counts rows
    return matrix
