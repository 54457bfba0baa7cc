"""The trees that correct the history's estimate, and the interval around their answer."""

from typing import NamedTuple

import numpy as np
import xgboost

from roadgraph.arrays import BoolArray, Float32Array, Float64Array
from roadgraph.eta.features import HISTORY
from roadgraph.tuning.space import STEADY, Params
from roadgraph.tuning.training import Samples, fit, predict

OBJECTIVE = {"objective": "reg:pseudohubererror", "huber_slope": 0.15, "eval_metric": "mae", "base_score": 0.0}
OBJECTIVE |= {"max_bin": 256}
SPREAD_OBJECTIVE = {"objective": "reg:gamma", "eval_metric": "gamma-deviance"}
SPREAD_PARAMS = {**STEADY, "max_depth": 3, "min_child_weight": 100, "learning_rate": 0.2, "n_estimators": 30}
SPREAD_ROWS = 30_000


class Trees(NamedTuple):
    centre: xgboost.Booster
    """Gives the logarithm of a trip's duration over the history's estimate."""
    spread: xgboost.Booster
    """Gives the usual size of that logarithm's error."""
    reach: Float64Array
    """How many spreads from the centre the estimate, the lower bound and the upper bound lie."""

    def estimate(self, features: Float32Array) -> Float64Array:
        """Return each trip's duration, lower bound and upper bound, in seconds."""
        centre, spread = (predict(model, features)[:, None] for model in (self.centre, self.spread))
        return features[:, [HISTORY]].astype(np.float64) * np.exp(centre + spread * self.reach)


def samples_of(features: Float32Array, duration_s: Float64Array) -> Samples:
    """A median that weighs each outcome by 1 / duration has the least percentage error."""
    ratio = duration_s / features[:, HISTORY]
    return Samples(features, np.log(ratio).astype(np.float32), (1 / ratio).clip(max=2).astype(np.float32))


def steady_params(rows: int) -> Params:
    """Settings that serve without a search. Few trips bear only small trees."""
    depth = int(np.clip(np.log2(rows) - 9, 2, 6))
    trees = int(np.clip(np.sqrt(rows) * 1.5, 40, 300))
    return {**STEADY, "max_depth": depth, "n_estimators": trees, "learning_rate": 0.05, "colsample_bytree": 0.5}


def fit_trees(samples: Samples, held_back: BoolArray, params: Params, interval: float, seed: int) -> Trees:
    """The trees never see the rows `held_back`, whose errors then set the interval's width."""
    train, check = samples.take(~held_back), samples.take(held_back)
    centre = fit(train, OBJECTIVE, params, seed)
    some = train.at_most(SPREAD_ROWS, seed)
    sizes = abs(some.target - predict(centre, some.features)) + 0.005
    spread = fit(Samples(some.features, sizes), SPREAD_OBJECTIVE, SPREAD_PARAMS, seed)
    errors = (check.target - predict(centre, check.features)) / predict(spread, check.features)
    lower, upper = np.quantile(errors, [(1 - interval) / 2, (1 + interval) / 2], method="weibull")
    return Trees(centre, spread, np.array([0, min(lower, 0), max(upper, 0)]))
