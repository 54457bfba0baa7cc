"""One trial: grow trees until the validation loss stops falling, or cannot reach the best one so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xgboost

from roadgraph.tuning.space import Params
from roadgraph.tuning.training import Objective, Samples, binned, booster_settings

HIGHER_IS_BETTER = ("auc", "aucpr", "map", "ndcg", "pre")
TREES_PER_CHECK = 5
TREES_FOR_SLOPE = 20


class Outcome(NamedTuple):
    loss: float
    """The lowest on the validation rows. A score such as AUC is negated."""
    trees: int
    """How many gave that loss."""


class Problem:
    """Training and validation rows, binned once for all the trials that a process runs."""

    def __init__(self, train: Samples, valid: Samples, objective: Objective, seed: int, patience: int) -> None:
        self.objective, self.seed, self.patience = objective, seed, patience
        self.train = binned(train, objective, threads=1)
        self.valid = xgboost.DMatrix(
            valid.features, valid.target, weight=valid.weight, base_margin=valid.margin, nthread=1
        )

    def attempt(self, params: Params, loss_to_beat: float) -> Outcome:
        settings = booster_settings(self.objective, params, self.seed) | {"nthread": 1}
        model = xgboost.Booster(settings, [self.train, self.valid])
        sign = -1 if self.objective["eval_metric"].partition("@")[0] in HIGHER_IS_BETTER else 1
        limit, best, curve = int(params["n_estimators"]), Outcome(np.inf, 1), []
        for trees in range(1, limit + 1):
            model.update(self.train, trees - 1)
            if trees % TREES_PER_CHECK and 1 < trees < limit:
                continue
            loss = sign * float(model.eval(self.valid).rpartition(":")[2])
            if loss < best.loss:
                best = Outcome(loss, trees)
            curve.append(best.loss)
            if trees - best.trees >= self.patience or _best_hope(curve, trees, params) > loss_to_beat:
                break
        return best


def _best_hope(curve: Sequence[float], trees: int, params: Params) -> float:
    """Extend the curve's last slope for twice the trees so far. Learning curves flatten, so this flatters a trial."""
    checks = TREES_FOR_SLOPE // TREES_PER_CHECK
    if len(curve) <= checks:
        return -np.inf
    slope = (curve[-1 - checks] - curve[-1]) / TREES_FOR_SLOPE
    return curve[-1] - slope * min(params["n_estimators"] - trees, 2 * trees)
