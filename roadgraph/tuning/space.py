"""The nine XGBoost settings that are searched, and their place in the unit cube where the search works."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Params = Mapping[str, float]

# XGBoost's own defaults.
UNTUNED: Params = {
    "max_depth": 6,
    "gamma": 0.0,
    "min_child_weight": 1.0,
    "subsample": 1.0,
    "colsample_bytree": 1.0,
    "reg_alpha": 0.0,
    "reg_lambda": 1.0,
    "learning_rate": 0.3,
    "n_estimators": 100,
}

# Slower learning on random subsets, which is seldom far from the best.
STEADY: Params = {
    **UNTUNED,
    "min_child_weight": 10.0,
    "subsample": 0.8,
    "colsample_bytree": 0.7,
    "reg_lambda": 5.0,
    "learning_rate": 0.08,
    "n_estimators": 300,
}


class Range(NamedTuple):
    low: float
    high: float
    spacing: Literal["whole", "linear", "log", "near_zero"]

    def value(self, position: float) -> float:
        if self.spacing == "log":
            return self.low * (self.high / self.low) ** position
        value = self.low + (self.high - self.low) * (position**4 if self.spacing == "near_zero" else position)
        return round(value) if self.spacing == "whole" else value

    def position(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if self.spacing == "log":
            return math.log(value / self.low) / math.log(self.high / self.low)
        share = (value - self.low) / (self.high - self.low)
        return share**0.25 if self.spacing == "near_zero" else share


class Space:
    def __init__(self, max_trees: int) -> None:
        self.ranges = {
            "max_depth": Range(3, 10, "whole"),
            "gamma": Range(0, 1, "near_zero"),
            "min_child_weight": Range(1, 200, "log"),
            "subsample": Range(0.5, 1, "linear"),
            "colsample_bytree": Range(0.3, 1, "linear"),
            "reg_alpha": Range(0, 10, "near_zero"),
            "reg_lambda": Range(0.1, 100, "log"),
            "learning_rate": Range(0.03, 0.3, "log"),
            "n_estimators": Range(max_trees // 2, max_trees, "whole"),
        }

    def params(self, point: Sequence[float]) -> Params:
        return {name: span.value(float(at)) for (name, span), at in zip(self.ranges.items(), point, strict=True)}

    def point(self, params: Params) -> list[float]:
        return [span.position(params[name]) for name, span in self.ranges.items()]


def with_trees(params: Params, trees: float) -> Params:
    return {**params, "n_estimators": int(trees)}
